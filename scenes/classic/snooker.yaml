# A red ball with a white highlight: the diffuse and specular colours are independent.
# Add --layers terms for the ambient, diffuse, specular and emissive terms as separate images.
lighting: classic
camera: {position: [0, 1.5, 4.2], look_at: [0.1, 0.42, 0], fov: 22}
image: {width: 640, height: 480}
ambient: 0.28
lights:
  - {type: point, position: [-2.5, 4, 3], intensity: 0.9}
objects:
  - {name: baize, type: plane, material: {type: lambertian, diffuse: [0.04, 0.48, 0.22]}}
  - name: ball
    type: sphere
    position: [0, 0.5, 0]
    radius: 0.5
    material: {type: phong, diffuse: [0.8, 0.04, 0.04], specular: 1, exponent: 40}
