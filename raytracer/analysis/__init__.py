"""Measuring and checking the renderer, against float64 references that share no lighting code with it."""
