"""The scene format: typed, immutable, and checked with line numbers. Nothing here runs a kernel."""
