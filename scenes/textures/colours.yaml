# Three ways to vary a colour: an image, a checker and a mesh's vertex colours.
camera: {position: [0, 1.8, 5.4], look_at: [0, 0.48, 0], fov: 20}
image: {width: 900, height: 420, tonemap: filmic}
materials:
  boards: {type: lambertian, diffuse: {texture: ../assets/planks.jpg, scale: 0.6}}  # one repeat in 1/0.6 m
  bricks: {type: lambertian, diffuse: {texture: ../assets/bricks.jpg, scale: 0.75}}
  checker: {type: blinn, diffuse: {checker: [0.8, "#1d4e89"], scale: [6, 3]}, specular: 0.04, exponent: 300}
  rainbow: {type: blinn, diffuse: vertex_colors, specular: 0.04, exponent: 300}
lights:
  - {type: rectangle, position: [-3, 4, 3.5], look_at: [0, 0, 0], size: [1.6, 1.6], intensity: 85}
  - {type: environment, radiance: 0.2, color: [0.8, 0.9, 1]}
objects:
  - {type: plane, material: boards}
  - {type: box, position: [-1.3, 0.38, 0], size: 0.76, rotate: [0, 38, 0], material: bricks}
  - {type: sphere, position: [0, 0.46, 0], radius: 0.46, rotate: [15, 0, -20], material: checker}
  - {type: mesh, file: ../assets/knot.ply, position: [1.3, 0, 0], material: rainbow}
