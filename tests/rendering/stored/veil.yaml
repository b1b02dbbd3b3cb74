# The scene of veil-2.checkpoint, which was stored in format version 2. Neither it nor its files may change.
image: {width: 12, height: 9}
camera: {position: [0, 4, 3], look_at: [0, 0, 0]}
lights: [{type: point, position: [2, 0.6, 0], intensity: 5}]
objects: [{type: plane}, {type: mesh, file: veil.obj}]
