"""Lights, and the points that they fall on."""
