"""What a surface is like at a point: its normals, its textures and its BRDF."""
