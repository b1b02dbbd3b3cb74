# Glass, a mirror and rough metals, through a lens that is focused on the glass ball.
# The bright spot in its shadow is a caustic. The bounces are for the metals, which show only their surroundings.
camera: {position: [0, 1.75, 5.3], look_at: [0, 0.42, 0], fov: 22, aperture: 0.06, focus_distance: 4.9}
image: {width: 800, height: 450, tonemap: filmic}
render: {bounces: 3, samples: 256}
materials:
  tiles: {type: lambertian, diffuse: {checker: [[0.42, 0.42, 0.42], [0.12, 0.14, 0.17]], scale: 1.1}}
  gold: {type: ggx, base_color: [1, 0.71, 0.29], metallic: 1, roughness: 0.28}
  copper: {type: ggx, base_color: [0.95, 0.5, 0.36], metallic: 1, roughness: 0.42}
lights:
  - {name: key, type: rectangle, position: [-2.6, 3.2, -0.4], look_at: [0, 0.3, 0.4], size: [2.8, 2.8], intensity: 48, color: [1, 0.93, 0.82]}
  - {name: fill, type: rectangle, position: [3.5, 2.5, 3.5], look_at: [0, 0.3, 0], size: [2.5, 3.5], intensity: 16, color: [0.75, 0.87, 1]}
  - {name: sky, type: environment, radiance: 0.25, color: [0.7, 0.82, 1]}
objects:
  - {type: plane, rotate: [0, 35, 0], material: tiles}
  - {name: glass, type: sphere, position: [-0.15, 0.42, 0.7], radius: 0.42, material: {type: glass, ior: 1.5}}
  - {name: mirror, type: sphere, position: [-1.3, 0.55, -0.8], radius: 0.55, material: {type: mirror, specular: 0.9}}
  - {name: knot, type: mesh, file: assets/knot.ply, position: [0.95, 0, -0.2], scale: 1.15, rotate: [0, -20, 0], material: gold}
  - {name: copper, type: sphere, position: [-1, 0.2, 1], radius: 0.2, material: copper}
  - {name: marble, type: sphere, position: [0.75, 0.15, 1.3], radius: 0.15, material: {type: glass, tint: [0.45, 0.85, 0.95]}}
