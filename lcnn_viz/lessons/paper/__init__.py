"""The paper lesson."""
