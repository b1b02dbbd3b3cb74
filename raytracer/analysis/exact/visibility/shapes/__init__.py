"""The shapes that are not made of triangles."""
