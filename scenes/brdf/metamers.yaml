# The same two paints in two booths. They match in daylight (left) and part under a fluorescent lamp (right).
camera: {position: [0, 1.3, 6], look_at: [0, 0.62, 0], fov: 22}
image: {width: 960, height: 480}
render: {bounces: 2, samples: 128}
materials:
  smooth: {type: tabulated, file: smooth_paint.npz}
  wavy: {type: tabulated, file: wavy_paint.npz}
  booth: {type: lambertian, diffuse: 0.45}
lights:
  - {name: daylight, type: rectangle, position: [-1.1, 2.1, 0.9], look_at: [-1.1, 0, 0], size: [1.2, 0.7], intensity: 11}
  - name: lamp
    type: rectangle
    position: [1.1, 2.1, 0.9]
    look_at: [1.1, 0, 0]
    size: [1.2, 0.7]
    intensity: 11
    color:  # three narrow bands, as from a triphosphor tube
      spectrum: {424: 0, 436: 1.15, 448: 0, 535: 0, 545: 1.7, 555: 0, 603: 0, 611: 1.5, 619: 0}
objects:
  - {name: floor, type: plane, material: booth}
  - {name: back, type: rectangle, position: [0, 1.5, -0.9], normal: [0, 0, 1], size: [8, 3], material: booth}
  - {name: divider, type: box, position: [0, 1.5, 0.6], size: [0.06, 3, 3], material: {type: lambertian, diffuse: 0.3}}
  - {type: sphere, position: [-1.55, 0.42, 0], radius: 0.42, material: smooth}
  - {type: sphere, position: [-0.65, 0.42, 0], radius: 0.42, material: wavy}
  - {type: sphere, position: [0.65, 0.42, 0], radius: 0.42, material: smooth}
  - {type: sphere, position: [1.55, 0.42, 0], radius: 0.42, material: wavy}
  - {type: rectangle, position: [-1.4, 1.25, -0.89], normal: [0, 0, 1], size: [0.6, 0.5], material: smooth}
  - {type: rectangle, position: [-0.8, 1.25, -0.89], normal: [0, 0, 1], size: [0.6, 0.5], material: wavy}
  - {type: rectangle, position: [0.8, 1.25, -0.89], normal: [0, 0, 1], size: [0.6, 0.5], material: smooth}
  - {type: rectangle, position: [1.4, 1.25, -0.89], normal: [0, 0, 1], size: [0.6, 0.5], material: wavy}
