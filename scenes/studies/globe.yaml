# A globe and a glowing box over a matte floor. The globe equals its point source at every size; the box does not.
#   raytracer converge scenes/studies/globe.yaml --light globe
#   raytracer converge scenes/studies/globe.yaml --light lantern
camera: {position: [0, 1.8, 5], look_at: [0, 0.7, 0]}
image: {width: 640, height: 400}
lights:
  - {name: globe, type: sphere, position: [-1, 1.5, 0], radius: 0.3, intensity: 3}
  - {name: lantern, type: volume, shape: box, position: [1, 1.5, 0], size: [0.4, 0.8, 0.4], intensity: 3}
objects:
  - {name: floor, type: plane}
sensors:
  - {name: floor, from: [-1.5, 0, 0], to: [1.5, 0, 0.5], count: 5}
