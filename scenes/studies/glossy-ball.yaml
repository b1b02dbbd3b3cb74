# A ball on a varnished floor under a round lamp: highlights and a curved shadow, all with exact answers.
#   raytracer converge scenes/studies/glossy-ball.yaml
#   raytracer study scenes/studies/glossy-ball.yaml --vary materials.snooker.exponent=20,400 \
#       --vary lights.lamp.radius=0.1,0.4,0.8
camera: {position: [0, 1.7, 4], look_at: [0.2, 0.3, 0], fov: 35}
image: {width: 640, height: 400}
materials:
  varnish: {type: blinn, diffuse: [0.45, 0.33, 0.2], specular: 0.03, exponent: 200}
  snooker: {type: phong, diffuse: [0.6, 0.03, 0.03], specular: 0.08, exponent: 120}
lights:
  - {name: lamp, type: disk, position: [-2, 2.6, -0.5], look_at: [0, 0, 0], radius: 0.4, intensity: 36}
objects:
  - {name: floor, type: plane, material: varnish}
  - {name: ball, type: sphere, position: [0, 0.45, 0], radius: 0.45, material: snooker}
