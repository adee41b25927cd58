"""The parts that scenes share: grids, graphs, sums, and one view per kind of layer."""
