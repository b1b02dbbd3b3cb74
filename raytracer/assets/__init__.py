"""Readers and writers for the files that a scene names: meshes, images and luminaires. Plain numpy, no kernels."""
