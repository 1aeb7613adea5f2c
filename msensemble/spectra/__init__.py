"""Reading, peak picking and calibration."""
