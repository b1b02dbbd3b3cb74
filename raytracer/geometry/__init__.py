"""Shapes, the BVH over them, and the rays that search it."""
