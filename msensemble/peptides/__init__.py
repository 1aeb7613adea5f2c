"""Sequences, digestion, intensity tables and the peak intensity predictor."""
