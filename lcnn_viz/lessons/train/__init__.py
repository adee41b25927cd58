"""The Train lesson."""
