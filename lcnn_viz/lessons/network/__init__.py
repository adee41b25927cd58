"""The Partial network lesson."""
