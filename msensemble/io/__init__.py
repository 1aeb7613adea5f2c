"""Files, and the one reader and one writer of tables."""
