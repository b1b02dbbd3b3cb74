class BrdfError(ValueError):
    """A BRDF, a spectrum or a file of either cannot be used. The message says where and why."""
