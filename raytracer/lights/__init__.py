"""Every light is a set of point sources: shape × emission pattern × falloff."""
