"""Numbers in [0, 1), the maps that turn them into points, and the images that kernels look up."""
