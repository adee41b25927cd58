"""The Volumes lesson."""
