"""The Windows lesson."""
