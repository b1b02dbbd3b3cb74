# Caustics of one point light: a ring's cardioid, a ball's focus, a tumbler of water, and a frosted marble.
camera: {position: [0.02, 0.5, 0.42], look_at: [0.02, 0, -0.01], fov: 24}
image: {width: 800, height: 450, tonemap: filmic}
render: {samples: 128}
materials:
  cloth: {type: lambertian, diffuse: [0.5, 0.47, 0.42]}
  gold: {type: mirror, specular: [1, 0.78, 0.36]}
  glass: {type: glass, ior: 1.5}
  air: {type: glass, ior: 1}
  water: {type: glass, ior: 1.33, tint: [0.75, 0.92, 0.98]}
lights:
  - {name: lamp, type: point, position: [-0.95, 0.52, 0.1], intensity: 2.8, color: [1, 0.95, 0.86]}
  - {name: sky, type: environment, radiance: 0.05, color: [0.7, 0.82, 1]}
objects:
  - {type: plane, material: cloth}
  - {name: ring, type: mesh, file: ../assets/ring.obj, position: [-0.12, 0, 0.045], scale: 0.062, material: gold}
  - {name: ball, type: sphere, position: [0.045, 0.028, 0.065], radius: 0.028, material: glass}
  - {name: marble, type: sphere, position: [-0.16, 0.02, -0.09], radius: 0.02, material: {type: glass, roughness: 0.3, tint: [0.95, 0.6, 0.5]}}
  # Where solids of glass overlap, the smallest fills the space. So these three are a glass, its hollow, and the water in that.
  - {name: tumbler, type: cylinder, from: [0.02, 0, -0.065], to: [0.02, 0.08, -0.065], radius: 0.034, material: glass}
  - {name: hollow, type: cylinder, from: [0.02, 0.01, -0.065], to: [0.02, 0.08, -0.065], radius: 0.031, material: air}
  - {name: water, type: cylinder, from: [0.02, 0.01, -0.065], to: [0.02, 0.055, -0.065], radius: 0.031, material: water}
