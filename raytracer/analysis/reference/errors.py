"""How a reference declines to answer."""

from raytracer.errors import InputError


class NoReference(InputError):
    """No exact answer applies here. The message says why, as a clause."""
