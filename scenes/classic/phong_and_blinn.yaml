# The angle from N to H is about half that from R to V, so Blinn needs about four times Phong's exponent.
lighting: classic
camera: {type: orthographic, position: [0, 0, 6], look_at: [0, 0, 0], height: 2.4}
image: {width: 900, height: 300, background: [0.1, 0.11, 0.14]}
render: {shadows: false}
ambient: 0.2
materials:
  phong 15: &amber {type: phong, diffuse: [0.6, 0.28, 0.04], specular: 0.65, exponent: 15}
  blinn 15: {<<: *amber, type: blinn}
  blinn 60: {<<: *amber, type: blinn, exponent: 60}
lights:
  - {type: directional, direction: [0.6, -0.7, -1]}
objects:
  - {type: sphere, position: [-2.4, 0, 0], material: phong 15}
  - {type: sphere, position: [0, 0, 0], material: blinn 15}
  - {type: sphere, position: [2.4, 0, 0], material: blinn 60}
