"""Channels: the convolution as labs have it, with groups, padding modes and its transpose."""
