"""ZooMS: names an animal from the peptide masses of its collagen."""
