"""What a batch tells of itself: its mass error and its background."""
