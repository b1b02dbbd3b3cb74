camera: {position: [0, 1, 1.9], look_at: [0, 0.6, 0]}
image: {width: 12, height: 9}
render: {bounces: 2}
lights:
  - {type: disk, position: [0.3, 1.9, 0], radius: 0.4}
objects:
  - {type: box, position: [0, 1, 0], size: [2, 2, 4]}
  - {type: sphere, position: [0, 0.4, 0], radius: 0.4}
