class KernelError(Exception):
    """A kernel cannot be compiled, or went wrong as it ran. The message says where."""
