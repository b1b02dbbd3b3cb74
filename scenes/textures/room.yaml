# A matte room to bake. `raytracer bake` keeps its light, bounces included, in a map for each object;
# the scene that it writes then renders without a shadow ray.
camera: {position: [1.5, 1.45, 2.3], look_at: [-0.45, 0.95, -1], fov: 46}
image: {width: 640, height: 420, tonemap: filmic}
render: {bounces: 3}
materials:
  plaster: {type: lambertian, diffuse: 0.7}
  boards: {type: lambertian, diffuse: {texture: ../assets/planks.jpg, scale: 3}}
  bricks: {type: lambertian, diffuse: {texture: ../assets/bricks.jpg, scale: [4, 2.08]}}
lights:
  - {name: ceiling, type: rectangle, position: [0.4, 2.6, 0], size: [0.9, 0.9], intensity: 10, color: [0.9, 0.95, 1]}
  - {name: globe, type: sphere, position: [-1.5, 1.5, 0.1], radius: 0.14, intensity: 0.9, color: [1, 0.68, 0.36]}
objects:
  - {name: walls, type: box, position: [0, 1.25, 0.4], size: [4, 2.7, 4.2], material: plaster}
  - {name: floor, type: rectangle, position: [0, 0, 0.4], size: [4, 4.2], material: boards}
  - {name: bricks, type: rectangle, position: [0, 1.3, -1.65], normal: [0, 0, 1], size: [4, 2.6], material: bricks}
  - {name: plinth, type: box, position: [-0.4, 0.3, -0.7], size: [0.95, 0.6, 0.6], rotate: [0, 12, 0], material: plaster}
  - {name: knot, type: mesh, file: ../assets/knot.ply, position: [-0.4, 0.6, -0.7], scale: 0.85, rotate: [0, 20, 0], material: {type: lambertian, diffuse: [0.05, 0.42, 0.45]}}
  - {name: stand, type: cylinder, from: [-1.5, 0, 0.1], to: [-1.5, 1.3, 0.1], radius: 0.02, material: {type: lambertian, diffuse: 0.1}}
  - {name: stool, type: cylinder, from: [0.85, 0, -0.8], to: [0.85, 0.42, -0.8], radius: 0.3, material: {type: lambertian, diffuse: [0.75, 0.45, 0.06]}}
  - {name: ball, type: sphere, position: [-0.55, 0.2, 0.15], radius: 0.2, material: {type: lambertian, diffuse: [0.65, 0.08, 0.05]}}
