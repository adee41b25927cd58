"""The Exercises lesson."""
