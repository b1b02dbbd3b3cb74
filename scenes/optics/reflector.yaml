# An LED shines up into a faceted reflector, which throws its beam on a desk. No light comes straight from the LED.
#   raytracer render scenes/optics/reflector.yaml
#   raytracer measure scenes/optics/reflector.yaml --error 2%
camera: {position: [0.42, 0.3, 0.95], look_at: [0, 0.25, 0], fov: 36}
image: {width: 600, height: 450, exposure: -11, tonemap: filmic}
render: {samples: 64}
lights:
  - {name: led, type: disk, position: [0, 0.5, 0], direction: [0, 1, 0], radius: 0.004, power: 500}
  - {name: room, type: environment, radiance: 300}
objects:
  - {name: reflector, type: mesh, file: ../assets/reflector.obj, position: [0, 0.5, 0], shading: flat, material: {type: mirror, specular: 0.88}}
  - {name: desk, type: rectangle, size: [3, 1.2], material: {type: lambertian, diffuse: [0.5, 0.42, 0.33]}}
  - {name: wall, type: rectangle, position: [0, 0.5, -0.3], normal: [0, 0, 1], size: [3, 1], material: {type: lambertian, diffuse: [0.45, 0.58, 0.68]}}
  - {name: stem, type: cylinder, from: [0, 0.519, 0], to: [0, 1, 0], radius: 0.005, material: {type: lambertian, diffuse: 0.1}}
  - {name: ball, type: sphere, position: [-0.09, 0.025, 0.05], radius: 0.025, material: {type: ggx, diffuse: [0.1, 0.25, 0.6], roughness: 0.3}}
sensors:
  - {name: beam, type: grid, position: [0, 0, 0], size: [0.36, 0.36], count: [11, 11]}
