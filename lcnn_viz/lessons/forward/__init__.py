"""The Forward lesson."""
