"""The Linear index lesson."""
