"""A pass through any network: its levels of neurons, their explanations, and two diagrams."""
