# The scene of ball.checkpoint, which was stored in format version 1. Neither file may change.
image: {width: 8, height: 6}
lights: [{type: disk, position: [1, 3, 1], intensity: 30}]
objects: [{type: plane}, {type: sphere, position: [0, 0.5, 0], radius: 0.5}]
