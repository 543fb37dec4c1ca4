"""Kernel functions, and distance and neighbour queries in their feature spaces."""
