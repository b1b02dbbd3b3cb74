"""The built-in lights, one to a module: each one's keys, its body and its kernels. Scenes find them here."""
