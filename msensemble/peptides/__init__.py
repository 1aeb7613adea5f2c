"""Peptide chemistry, notation, protein databases and digestion."""
