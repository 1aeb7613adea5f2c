"""Estimators and their training. Nothing here knows of peptides or spectra."""
