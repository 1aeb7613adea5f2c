"""Which organism a FASTA header names, and how organisms are related."""
