# One coarse sphere, three times: lit once a face, at the vertices, and at every hit.
lighting: classic
camera: {type: orthographic, position: [0, 1.2, 6], look_at: [0, 0, 0], height: 2.4}
image: {width: 900, height: 300, background: [0.1, 0.11, 0.14]}
render: {shadows: false}  # as in OpenGL
ambient: 0.18
materials:
  blue: {type: phong, diffuse: [0.15, 0.45, 0.85], specular: 0.9, exponent: 30}
lights:
  - {type: directional, direction: [0.8, -1, -1]}
objects:
  - &ball {type: sphere, tessellation: [20, 10], material: blue, position: [-2.4, 0, 0], shading: flat}
  - {<<: *ball, position: [0, 0, 0], shading: gouraud}
  - {<<: *ball, position: [2.4, 0, 0], shading: phong}
