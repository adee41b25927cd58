"""The Picture lesson."""
