"""The index, shortlist, scores and decoys. A search gives `Evidence`."""
