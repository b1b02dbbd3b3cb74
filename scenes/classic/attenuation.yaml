# Balls 1, 2, … 7 m to the right of a lamp. Try each law, as with --set lights.lamp.falloff=inverse_square:
#   none    {range: 8}    {constant: 0.5, linear: 0.5}    inverse_square
lighting: classic
camera: {type: orthographic, position: [-2, 0, 6], look_at: [3.3, 0, 0], height: 0.8}
image: {width: 900, height: 108, background: [0.1, 0.11, 0.14]}
render: {shadows: false}  # or each ball would shade the next
ambient: 0.06
materials:
  amber: {type: phong, diffuse: [1, 0.72, 0.3], specular: 0.4, exponent: 20}
lights:
  - {name: lamp, type: point, position: [0, 0.2, 0.7], falloff: {range: 8}}
objects:
  - &ball {type: sphere, position: [1, 0, 0], radius: 0.33, material: amber}
  - {<<: *ball, position: [2, 0, 0]}
  - {<<: *ball, position: [3, 0, 0]}
  - {<<: *ball, position: [4, 0, 0]}
  - {<<: *ball, position: [5, 0, 0]}
  - {<<: *ball, position: [6, 0, 0]}
  - {<<: *ball, position: [7, 0, 0]}
