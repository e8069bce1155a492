"""What a result means to a reader."""
