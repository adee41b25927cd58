"""The Backward lesson."""
