"""The built-in objects, one to a module: each one's keys, its mesh and its kernels. Scenes find them here."""
