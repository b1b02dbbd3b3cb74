"""Materials, and the light that leaves them under physical and classic lighting."""
