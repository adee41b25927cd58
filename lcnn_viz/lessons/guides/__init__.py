"""Guided lessons. Each is one Markdown file, whose steps open the other lessons' links."""
