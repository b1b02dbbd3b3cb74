# Soft shadows from direct light alone. Each is sharp where its object stands, and widens with distance.
# Try --set lights.key.scale=0 for the hard shadows of a point source as bright, or =3 for softer ones.
camera: {position: [2.9, 3.2, 5.6], look_at: [0.3, 0.38, -0.05], fov: 22}
image: {width: 800, height: 450, tonemap: filmic}
ambient: [0.035, 0.05, 0.085]
materials:
  floor: {type: lambertian, diffuse: 0.48}
  chalk: {type: lambertian, diffuse: [0.85, 0.8, 0.72]}
  teal: {type: blinn, diffuse: [0.02, 0.36, 0.4], specular: 0.05, exponent: 300}
  red: {type: blinn, diffuse: [0.62, 0.04, 0.025], specular: 0.05, exponent: 500}
  yellow: {type: blinn, diffuse: [0.85, 0.42, 0.03], specular: 0.04, exponent: 200}
lights:
  # Warm and low, for long shadows; a wide, cool panel fills them.
  - {name: key, type: rectangle, position: [-5.6, 4.6, 3.4], look_at: [0, 0, 0], size: [1.05, 1.05], intensity: 275, color: [1, 0.8, 0.56]}
  - {name: fill, type: disk, position: [5, 5.5, 2], look_at: [0, 0, 0], radius: 2.5, intensity: 44, color: [0.62, 0.78, 1]}
objects:
  - {type: plane, material: floor}
  - {name: knot, type: mesh, file: assets/knot.ply, position: [-0.1, 0, -0.1], scale: 1.35, rotate: [0, -5, 0], material: teal}
  - {name: ball, type: sphere, position: [1.55, 0.32, 0.2], radius: 0.32, material: red}
  - {name: bead, type: sphere, position: [0.8, 0.16, 0.95], radius: 0.16, material: yellow}
  - {type: cylinder, from: [-1.6, 0, 0.5], to: [-1.6, 1, 0.5], radius: 0.08, material: chalk}
  - {type: cylinder, from: [-0.85, 0, 0.95], to: [-0.85, 0.72, 0.95], radius: 0.08, material: chalk}
  - {type: cylinder, from: [-0.1, 0, 1.35], to: [-0.1, 0.45, 1.35], radius: 0.08, material: chalk}
