"""The Start lesson."""
