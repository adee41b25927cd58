"""What the lessons on one convolution share."""
