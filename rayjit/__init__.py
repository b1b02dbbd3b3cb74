"""The kernel language that `brdf` and `raytracer` share, and the numba back end that compiles it.

Kernels are annotated Python functions. Importing them imports no numba: an `@entry` is compiled the first time that it
is called, and later processes load the cached machine code. docs/kernels.md describes the language.
"""
