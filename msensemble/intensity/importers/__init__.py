"""Reads the peptide tables of other programs."""
