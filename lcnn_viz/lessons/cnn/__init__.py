"""What Forward, Backward and Train share."""
