"""The float64 reference of each built-in light, in a file named after its `type`."""
