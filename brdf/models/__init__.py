"""The built-in BRDFs, one to a module, and what some of them share. The renderer finds them here by itself."""
