# Ward's anisotropic highlight (1992). `ax` is the roughness along each object's north, and `ay` that across it.
camera: {position: [0, 1.5, 5], look_at: [0, 0.55, 0], fov: 20}
image: {width: 640, height: 360, tonemap: filmic}
materials:
  brushed:
    type: formula
    parameters: {kd: [0.1, 0.13, 0.2], ks: 0.35, ax: 0.06, ay: 0.3}
    f: |
      slope = (dot(H, X) / ax)**2 + (dot(H, Y) / ay)**2
      kd / pi + ks * exp(-slope / dot(H, N)**2) / (4 * pi * ax * ay * sqrt(dot(N, L) * dot(N, V)))
lights:
  - {name: key, type: rectangle, position: [-2.5, 3.5, 3.5], look_at: [0, 0.5, 0], size: [1, 1], intensity: 70}
  - {name: room, type: environment, radiance: 0.25}
objects:
  - {type: plane, material: {type: lambertian, diffuse: 0.3}}
  - {type: sphere, position: [-0.7, 0.6, 0], radius: 0.6, material: brushed}
  - {type: sphere, position: [0.7, 0.6, 0], radius: 0.6, material: brushed, north: [0, 1, 0]}
