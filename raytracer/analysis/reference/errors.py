"""How a reference declines to answer."""


class NoReference(Exception):
    """No exact answer applies here. The message says why, as a clause."""
