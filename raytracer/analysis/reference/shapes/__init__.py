"""The float64 reference of each built-in object, in a file named after its `type`."""
