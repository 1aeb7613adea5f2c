"""The predictor of peak intensities: its training and files, and what is built on it."""
