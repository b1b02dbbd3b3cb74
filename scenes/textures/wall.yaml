# Three flat panels under grazing light: plain, with a normal map, and with a bump map of the same relief.
camera: {position: [0, 0.62, 4.6], look_at: [0, 0.56, 0], fov: 18}
image: {width: 900, height: 360, tonemap: filmic}
ambient: [0.06, 0.07, 0.1]
materials:
  plain: &bricks {type: lambertian, diffuse: {texture: ../assets/bricks.jpg}}
  normals: {<<: *bricks, normal_map: ../assets/bricks_normal.jpg}
  bumps: {<<: *bricks, bump_map: ../assets/bricks_height.png}
lights:
  - &lamp {type: spot, position: [-1.6, 1.75, 0.5], direction: [0.4, -1.1, -0.5], angle: 42, inner_angle: 15, intensity: 11, color: [1, 0.9, 0.75]}
  - {<<: *lamp, position: [-0.4, 1.75, 0.5]}
  - {<<: *lamp, position: [0.8, 1.75, 0.5]}
objects:
  - {type: plane, material: {type: lambertian, diffuse: 0.15}}
  - &panel {type: rectangle, position: [-1.2, 0.57, 0], normal: [0, 0, 1], size: 1.14, material: plain}
  - {<<: *panel, position: [0, 0.57, 0], material: normals}
  - {<<: *panel, position: [1.2, 0.57, 0], material: bumps}
