# One of every kind of thing, for tests to damage. They write the files that it names.
unit: m
camera: {position: [0, 2, 5], look_at: [0, 0.5, 0], up: [0, 1, 0], fov: 40, aperture: 0.01, focus_distance: 5}
image: {width: 8, height: 6, background: 0.1, exposure: 0, tonemap: filmic}
lighting: physical
ambient: [0.01, 0.02, 0.03]
render: {bounces: 1, seed: 3, sampler: sobol, light_sampling: auto, spectral: auto, shadows: true, light_samples: 2}
materials:
  floor: {type: lambertian, diffuse: {checker: [0.2, "#c0c0c0"], scale: 2, offset: [0.1, 0]}}
  wood: {type: phong, diffuse: {texture: wood.png, scale: [1, 2], wrap: mirror}, specular: 0.1, exponent: 30}
  gloss: {type: blinn, diffuse: {spectrum: {400: 0.1, 700: 0.6}}, exponent: 200, specular_weight: {0: 0.3, 90: 1}}
  metal: {type: ggx, base_color: [0.9, 0.6, 0.2], metallic: 1, roughness: 0.3, bump_map: {file: wood.png, strength: 1}}
  paint: {type: tabulated, file: paint.npz}
  glass: {type: glass, ior: 1.5, tint: 0.9}
  lamp: {type: lambertian, emissive: [2, 2, 1]}
lights:
  - {type: point, position: [2, 3, 0], intensity: 3, falloff: {constant: 1, linear: 0.1, quadratic: 1}}
  - {type: point, position: [2, 3, 1], ies: lamp.ies, power: 10}
  - {type: spot, position: [0, 3, 1], direction: [0, -1, 0], angle: 40, inner_angle: 20, exponent: 2, radius: 0.1}
  - {type: rectangle, position: [-1, 3, 1], look_at: [0, 0, 0], size: [1, 0.5], radiance: 5, scale: 1}
  - {type: disk, position: [1, 3, -1], radius: 0.4, power: 8, pattern: {0: 1, 60: 0}, color: {blackbody: 3000}}
  - {type: polygon, vertices: [[0, 3, 0], [1, 3, 0], [1, 3, 1], [0, 3, 1]], intensity: 2, emission: uniform}
  - {type: sphere, position: [-2, 1.5, 0], radius: 0.2, intensity: 2, falloff: {range: 10}}
  - {type: tube, from: [-1, 2, -1], to: [1, 2, -1], radius: 0.02, intensity: 2}
  - {type: line, from: [-1, 2, 2], to: [1, 2, 2], intensity: 1, points: 3}
  - {type: volume, shape: box, position: [2, 1, -1], size: [0.3, 0.3, 0.3], intensity: 1}
  - {type: directional, direction: [1, -2, 0], irradiance: 0.3, angular_diameter: 2}
  - {type: environment, file: wood.png, radiance: 0.1, rotate_y: 30}
objects:
  - {type: plane, position: [0, 0, 0], normal: [0, 1, 0], material: floor}
  - {name: ball, type: sphere, position: [0, 0.5, 0], radius: 0.5, material: gloss, north: [1, 0, 0]}
  - {type: sphere, position: [0.8, 0.3, 1.5], radius: 0.3, material: glass, tessellation: [8, 4]}
  - {type: box, position: [1.5, 0.4, 0], size: [0.8, 0.8, 0.8], rotate: [0, 30, 0], material: wood}
  - {type: cylinder, from: [-1.5, 0, 0], to: [-1.5, 1, 0], radius: 0.3, material: metal}
  - {type: disk, position: [0, 1.5, -2], normal: [0, 0, 1], radius: 0.5, material: lamp}
  - {type: rectangle, position: [-2, 1, -2], normal: [1, 0, 1], size: [1, 2], material: {type: mirror, specular: 0.9}}
  - {type: mesh, file: wedge.obj, scale: 0.5, material: paint, transform: [{scale: [1, 2, 1]}, {rotate_y: 20}, {translate: [-1, 0, 1]}]}
  - {type: mesh, vertices: [[0, 0, -1], [2, 0, -1], [1, 2, -1]], faces: [[0, 1, 2]], uvs: [[0, 0], [1, 0], [0, 1]]}
sensors:
  - {name: spot, position: [0, 0, 1], normal: [0, 1, 0]}
  - {from: [-1, 0, 1], to: [1, 0, 1], count: 3}
  - {position: [0, 0, 0], size: [1, 1], count: [2, 2]}
