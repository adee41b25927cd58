"""One visit: event in, view out. It knows no host, and keeps nothing between requests."""
