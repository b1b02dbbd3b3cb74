# The Cornell box, from the geometry and spectra measured by Cornell University's Program of Computer Graphics.
# The real box is not quite square. Its spectra make this a spectral render.
unit: mm
camera: {position: [278, 273, -800], look_at: [278, 273, 0], fov: 39.3077}
image: {width: 512, height: 512}
render: {bounces: unlimited, samples: 256}
materials:
  white: {type: lambertian, diffuse: {spectrum: assets/cornell_paints.csv, column: white}}
  red: {type: lambertian, diffuse: {spectrum: assets/cornell_paints.csv, column: red}}
  green: {type: lambertian, diffuse: {spectrum: assets/cornell_paints.csv, column: green}}
  lamp:  # the measured spectrum has no unit, so its luminance is chosen to suit the exposure
    type: lambertian
    diffuse: 0.78
    emissive: {spectrum: {400: 0, 500: 8, 600: 15.6, 700: 18.4}, luminance: 20}
objects:
  - {name: lamp, type: rectangle, position: [278, 548.8, 279.5], normal: [0, -1, 0], size: [130, 105], material: lamp}
  - name: floor
    type: mesh
    material: white
    vertices: [[552.8, 0, 0], [0, 0, 0], [0, 0, 559.2], [549.6, 0, 559.2]]
    faces: [[0, 1, 2, 3]]
  - name: ceiling
    type: mesh
    material: white
    vertices: [[556, 548.8, 0], [556, 548.8, 559.2], [0, 548.8, 559.2], [0, 548.8, 0]]
    faces: [[0, 1, 2, 3]]
  - name: back wall
    type: mesh
    material: white
    vertices: [[549.6, 0, 559.2], [0, 0, 559.2], [0, 548.8, 559.2], [556, 548.8, 559.2]]
    faces: [[0, 1, 2, 3]]
  - name: green wall
    type: mesh
    material: green
    vertices: [[0, 0, 559.2], [0, 0, 0], [0, 548.8, 0], [0, 548.8, 559.2]]
    faces: [[0, 1, 2, 3]]
  - name: red wall
    type: mesh
    material: red
    vertices: [[552.8, 0, 0], [549.6, 0, 559.2], [556, 548.8, 559.2], [556, 548.8, 0]]
    faces: [[0, 1, 2, 3]]
  - name: short block
    type: mesh
    material: white
    vertices: [[130, 165, 65], [82, 165, 225], [240, 165, 272], [290, 165, 114],
               [130, 0, 65], [82, 0, 225], [240, 0, 272], [290, 0, 114]]
    faces: [[0, 1, 2, 3], [4, 5, 1, 0], [5, 6, 2, 1], [6, 7, 3, 2], [7, 4, 0, 3]]
  - name: tall block
    type: mesh
    material: white
    vertices: [[423, 330, 247], [265, 330, 296], [314, 330, 456], [472, 330, 406],
               [423, 0, 247], [265, 0, 296], [314, 0, 456], [472, 0, 406]]
    faces: [[0, 1, 2, 3], [4, 5, 1, 0], [5, 6, 2, 1], [6, 7, 3, 2], [7, 4, 0, 3]]
