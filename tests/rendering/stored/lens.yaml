# The scene of lens-2.checkpoint and lens-3.checkpoint, which are in those format versions. No file may change.
camera: {position: [0, 2, 3], look_at: [0, 0.3, 0]}
image: {width: 12, height: 9}
lights: [{type: point, position: [-1, 3, -1], intensity: 10}]
objects: [{type: plane}, {type: sphere, position: [0, 0.7, 0], radius: 0.5, material: {type: glass}}]
