"""What a render finds out about a scene's lighting before it samples it. All of it only guides the samples."""
