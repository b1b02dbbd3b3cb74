# One spectral table. It is green where light and viewer stand together, and turns blue and violet as they part.
camera: {position: [0, 1.7, 5.4], look_at: [0, 0.55, 0], fov: 24}
image: {width: 960, height: 540}
render: {bounces: 1, samples: 128}
materials:
  paint: {type: tabulated, file: shifting_paint.npz}
lights:
  - {name: front, type: rectangle, position: [-2.5, 3, 4.5], look_at: [0, 0.5, 0], size: [1.2, 1.2], intensity: 30}
  - {name: side, type: rectangle, position: [4.2, 2, 0], look_at: [0, 0.5, 0], size: [1.2, 2.4], intensity: 36}
  - {name: behind, type: rectangle, position: [-1.5, 4, -2.6], look_at: [0, 0.5, 0], size: [3.5, 1.2], intensity: 40}
objects:
  - {type: plane, material: {type: lambertian, diffuse: 0.12}}
  - {type: sphere, position: [0, 0.7, 0], radius: 0.7, material: paint}
  - {type: sphere, position: [1.3, 0.36, 0.5], radius: 0.36, material: paint}
  - {type: cylinder, from: [-1.75, 0.26, -0.3], to: [-0.85, 0.26, 0.9], radius: 0.26, material: paint}
