# Render this with `raytracer render FILE`, or add --watch to see each change as you save.
# +Y is up, lengths are metres and angles degrees. `raytracer check FILE` finds mistakes.

camera:
  position: [0, 1.6, 3.6]
  look_at: [0, 0.4, 0]
  fov: 35                      # vertical

image:
  width: 640
  height: 480
  exposure: 0                  # in stops, or auto

render:
  bounces: 0                   # direct light only; try 4

ambient: [0.03, 0.035, 0.05]   # unshadowed light on every surface

# A colour is a grey, [r, g, b] in linear sRGB, "#rrggbb" in quotes, or {blackbody: 3000}.
materials:
  floor: {type: lambertian, diffuse: 0.6}
  red: {type: blinn, diffuse: [0.6, 0.03, 0.03], specular: 0.05, exponent: 400}
  blue: {type: lambertian, diffuse: "#4a78b5"}

# Other types: point, spot, directional, disk, polygon, sphere, tube, line, volume, environment.
lights:
  - name: key
    type: rectangle
    position: [-1.8, 3, 1.6]
    look_at: [0, 0, 0]
    size: [1.2, 1.2]           # a larger light is as bright, with softer shadows
    intensity: 35              # candela, on its axis

# Other types: rectangle, disk, cylinder, and mesh with a `file` (OBJ, PLY, STL, glTF).
objects:
  - {type: plane, material: floor}
  - {type: sphere, position: [-0.45, 0.5, 0], radius: 0.5, material: red}
  - {type: box, position: [0.7, 0.3, 0.1], size: 0.6, rotate: [0, 30, 0], material: blue}

# `raytracer measure FILE` prints the illuminance at each of these.
sensors:
  - {name: front, position: [0, 0, 1], normal: [0, 1, 0]}
