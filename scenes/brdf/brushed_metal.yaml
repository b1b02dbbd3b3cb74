# One anisotropic table on every object. The grooves run along each object's north, and highlights spread across them.
camera: {position: [0, 1.9, 5.2], look_at: [0, 0.48, 0], fov: 23}
image: {width: 960, height: 540}
render: {bounces: 1, samples: 256}
materials:
  steel: {type: tabulated, file: brushed_steel.npz}
lights:
  - {name: key, type: rectangle, position: [-2.6, 3.4, 2.6], look_at: [0, 0.4, 0], size: [1.8, 1.8], intensity: 36, color: [1, 0.84, 0.62]}
  - {name: side, type: rectangle, position: [3.8, 2.2, 0.4], look_at: [0, 0.4, 0], size: [1.4, 2.2], intensity: 26, color: [0.4, 0.66, 1]}
  - {name: top, type: disk, position: [0, 4, -3], look_at: [0, 0, 0], radius: 1.1, intensity: 14}
objects:
  - {type: plane, material: {type: lambertian, diffuse: [0.11, 0.12, 0.14]}}
  - {name: brushed up and down, type: sphere, position: [-1.25, 0.55, 0], radius: 0.55, material: steel, north: [0, 1, 0]}
  - {name: brushed round, type: sphere, position: [0.05, 0.55, 0.3], radius: 0.55, material: steel}
  - {name: can, type: cylinder, from: [1.3, 0, 0], to: [1.3, 1, 0], radius: 0.42, material: steel}
