"""The direct light at one point, in float64."""
