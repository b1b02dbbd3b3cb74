"""One module a BRDF: its class, and its `aim`, `evaluate`, `sample` and `pdf` kernels."""
