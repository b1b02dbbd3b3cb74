"""Shapes, the tree over them, and the rays that search it."""
