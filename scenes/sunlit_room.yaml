# Sunlight through a window. The pane is `thin`, so shadow rays pass it. That is faster than solid glass.
# All but the bright patch is lit by bounces: compare --bounces 0.
camera: {position: [1.7, 1.35, 2.6], look_at: [-0.55, 1, -1], fov: 46}
image: {width: 800, height: 450, tonemap: filmic}
render: {bounces: 3, samples: 256}
materials:
  plaster: {type: lambertian, diffuse: 0.78}
  boards: {type: lambertian, diffuse: {texture: assets/planks.jpg, scale: 3}}
  frame: {type: lambertian, diffuse: 0.1}
lights:
  - {name: sun, type: directional, direction: [1, -0.62, -0.5], irradiance: 9, angular_diameter: 0.8, color: [1, 0.9, 0.74]}
  # A panel in the window stands for the sky. It is far less noisy than an environment that the walls mostly hide.
  - {name: sky, type: rectangle, position: [-2.16, 1.5, 0], direction: [1, 0, 0], size: [2, 1.6], radiance: 4.5, color: [0.85, 0.92, 1]}
objects:
  - {name: floor, type: rectangle, position: [0, 0, 0.6], size: [4.4, 4.8], material: boards}
  - {name: ceiling, type: rectangle, position: [0, 2.7, 0.6], size: [4.4, 4.8], material: plaster}
  - {name: far wall, type: rectangle, position: [0, 1.35, -1.8], normal: [0, 0, 1], size: [4.4, 2.7], material: plaster}
  - {name: near wall, type: rectangle, position: [0, 1.35, 3], normal: [0, 0, -1], size: [4.4, 2.7], material: plaster}
  - {name: right wall, type: rectangle, position: [2.2, 1.35, 0.6], normal: [-1, 0, 0], size: [4.8, 2.7], material: plaster}
  # The left wall, in four parts around the window.
  - {type: box, position: [-2.1, 0.35, 0], size: [0.2, 0.7, 2], material: plaster}
  - {type: box, position: [-2.1, 2.5, 0], size: [0.2, 0.4, 2], material: plaster}
  - {type: box, position: [-2.1, 1.35, -1.4], size: [0.2, 2.7, 0.8], material: plaster}
  - {type: box, position: [-2.1, 1.35, 2], size: [0.2, 2.7, 2], material: plaster}
  - {name: pane, type: rectangle, position: [-2.13, 1.5, 0], normal: [1, 0, 0], size: [2, 1.6], material: {type: glass, thin: true}}
  - {type: box, position: [-2.1, 1.5, -0.33], size: [0.04, 1.6, 0.04], material: frame}
  - {type: box, position: [-2.1, 1.5, 0.33], size: [0.04, 1.6, 0.04], material: frame}
  - {type: box, position: [-2.1, 1.7, 0], size: [0.03, 0.04, 2], material: frame}
  - {name: picture, type: rectangle, position: [0.3, 1.65, -1.78], normal: [0, 0, 1], size: [1.28, 0.72], material: {type: lambertian, diffuse: {texture: assets/television.png, color: 0.8}}}
  - {name: knot, type: mesh, file: assets/knot.ply, position: [-0.55, 0, -0.75], scale: 0.9, rotate: [0, 10, 0], material: {type: lambertian, diffuse: [0.05, 0.42, 0.45]}}
  - {name: stool, type: cylinder, from: [1.1, 0, -1.1], to: [1.1, 0.42, -1.1], radius: 0.3, material: {type: lambertian, diffuse: [0.7, 0.12, 0.06]}}
