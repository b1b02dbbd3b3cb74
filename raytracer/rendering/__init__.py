"""From a checked scene to a picture: the camera, the pixel loop, the film and the work that fills it."""
