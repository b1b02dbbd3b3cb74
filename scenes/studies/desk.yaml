# How evenly do two ceiling panels light a desk with a shelf over it? Candela in, lux out.
#   raytracer measure scenes/studies/desk.yaml
#   raytracer measure scenes/studies/desk.yaml --set render.bounces=unlimited
camera: {position: [1.7, 1.7, 1.8], look_at: [0, 0.9, -1.4], fov: 50}
image: {width: 640, height: 400, exposure: auto}
materials:
  paint: {type: lambertian, diffuse: 0.6}
  wood: {type: lambertian, diffuse: [0.45, 0.3, 0.17]}
lights:
  - {name: left, type: rectangle, position: [-0.9, 2.7, -0.9], size: [0.6, 0.6], power: 3600}
  - {name: right, type: rectangle, position: [0.9, 2.7, -0.9], size: [0.6, 0.6], power: 3600}
objects:
  - {name: room, type: box, position: [0, 1.35, 0], size: [4, 2.7, 4], material: paint}
  - {name: desk, type: box, position: [0, 0.73, -1.6], size: [1.6, 0.04, 0.8], material: wood}
  - {name: shelf, type: box, position: [-0.3, 1.3, -1.8], size: [1, 0.03, 0.4], material: wood}
sensors:
  - {name: keyboard, position: [0, 0.75, -1.35]}
  - {name: face, position: [0, 1.2, -0.8], normal: [0, 0, 1]}
  - {name: desk, position: [0, 0.75, -1.6], size: [1.6, 0.8], count: [40, 20]}
  - {name: front-to-back, from: [-0.3, 0.75, -1.25], to: [-0.3, 0.75, -1.95], count: 8}
