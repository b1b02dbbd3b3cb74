# raytracer render own_kinds.yml --plugin velvet.py --plugin ring.py --plugin washer.py
camera: {position: [0, 1.9, 5], look_at: [0, 0.5, 0], fov: 22}
image: {width: 640, height: 360}
lights:
  - {name: halo, type: ring, position: [-0.3, 3, 1.2], radius: 0.45, intensity: 22}
  - {name: back, type: disk, position: [-3, 2, -3], look_at: [0, 0.5, 0], intensity: 20}
objects:
  - {type: plane, material: {type: lambertian, diffuse: 0.5}}
  - {type: sphere, position: [-0.8, 0.55, 0], radius: 0.55, material: {type: velvet, diffuse: [0.25, 0.02, 0.06], sheen: [0.5, 0.3, 0.35]}}
  - {type: washer, position: [0.75, 0.7, 0], normal: [-0.2, 1, 0.6], radius: 0.55, material: {type: phong, diffuse: [0.2, 0.4, 0.6]}}
