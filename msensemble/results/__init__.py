"""The result of a search: its tables, their pooling, and their folder."""
