"""A pass through any network: its levels of neurons, a view for each kind of layer, and two diagrams."""
