"""The peptide index, matching and statistics."""
