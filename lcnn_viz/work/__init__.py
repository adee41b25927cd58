"""Work that visitors share: one cache, and long jobs."""
