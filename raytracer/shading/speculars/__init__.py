"""The kinds of `shading.specular`, one to a module."""
