# One anisotropic table on every object. The grooves run along each object's north, and highlights spread across them.
camera: {position: [0, 2.1, 5.2], look_at: [0, 0.42, 0], fov: 24}
image: {width: 960, height: 540}
render: {bounces: 3, samples: 128}
materials:
  steel: {type: tabulated, file: brushed_steel.npz}
lights:
  - {name: key, type: rectangle, position: [-2.6, 3.6, 2.4], look_at: [0, 0.4, 0], size: [1.2, 1.2], intensity: 20, color: [1, 0.86, 0.68]}
  - {name: rim, type: rectangle, position: [3.2, 2.2, -1.2], look_at: [0, 0.4, 0], size: [0.7, 1.6], intensity: 12, color: [0.5, 0.72, 1]}
  - {name: back, type: disk, position: [0.3, 2.9, -5], look_at: [0, 0, 0.8], radius: 0.4, intensity: 6}
  - {name: room, type: environment, radiance: 0.06}
objects:
  - {type: plane, material: {type: lambertian, diffuse: [0.1, 0.11, 0.13]}}
  - {name: brushed up and down, type: sphere, position: [-1.25, 0.55, 0], radius: 0.55, material: steel, north: [0, 1, 0]}
  - {name: brushed round, type: sphere, position: [0, 0.55, -0.3], radius: 0.55, material: steel}
  - {name: can, type: cylinder, from: [1.25, 0, 0], to: [1.25, 0.95, 0], radius: 0.45, material: steel}
  - {name: tile brushed along, type: box, position: [-0.5, 0.02, 1.1], size: [0.8, 0.04, 0.6], material: steel, north: [0, 0, 1]}
  - {name: tile brushed across, type: box, position: [0.5, 0.02, 1.1], size: [0.8, 0.04, 0.6], material: steel, north: [1, 0, 0]}
