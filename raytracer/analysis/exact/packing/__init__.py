"""A scene → the records of the exact picture's kernels."""
