"""Light maps: the diffuse light on each object, worked out once and kept as an image."""
