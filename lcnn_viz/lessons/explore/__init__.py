"""Explore: any CNN, from the whole network down to one product."""
