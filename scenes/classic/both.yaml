# One scene for both models: render it with --lighting both.
# `power` sets the physical strength. Classic lighting does not use it, says so, and takes an intensity of 1.
camera: {position: [0, 1.7, 4.4], look_at: [0, 0.45, 0], fov: 28}
image: {width: 480, height: 360}
ambient: 0.05
materials:
  floor: {type: lambertian, diffuse: {checker: [0.7, 0.45]}}
  red: {type: blinn, diffuse: [0.65, 0.08, 0.05], specular: 0.3, exponent: 120}
  teal: {type: blinn, diffuse: [0.05, 0.45, 0.5], specular: 0.3, exponent: 120}
lights:
  - {type: sphere, position: [-0.5, 1.7, 0.9], radius: 0.12, power: 90, visible: false}
objects:
  - {type: plane, material: floor}
  - {type: mesh, file: ../assets/knot.ply, position: [0.4, 0, -0.1], material: teal}
  - {type: sphere, position: [-0.7, 0.35, 0.2], radius: 0.35, material: red}
