# Cook and Torrance's microfacets (1982), with Beckmann's distribution, Schlick's Fresnel term and a matte quarter. A checker sets the roughness `m` on the right.
camera: {position: [0, 1.5, 5], look_at: [0, 0.55, 0], fov: 20}
image: {width: 640, height: 360, tonemap: filmic}
materials:
  copper: &copper
    type: formula
    parameters: {F0: [0.95, 0.64, 0.54], m: 0.25}
    f: |
      c = dot(N, H)
      D = exp((c**2 - 1) / (m * c)**2) / (pi * m**2 * c**4)
      G = min(1, 2 * c * min(dot(N, V), dot(N, L)) / dot(V, H))
      F = F0 + (1 - F0) * (1 - dot(V, H))**5
      0.25 * F0 / pi + 0.75 * D * G * F / (4 * dot(N, L) * dot(N, V))
lights:
  - {name: key, type: rectangle, position: [-2.5, 3.5, 3.5], look_at: [0, 0.5, 0], size: [1.5, 1.5], intensity: 50}
  - {name: room, type: environment, file: ../assets/sky.hdr, radiance: 0.5}
objects:
  - {type: plane, material: {type: lambertian, diffuse: 0.3}}
  - {type: sphere, position: [-0.7, 0.6, 0], radius: 0.6, material: copper}
  - type: sphere
    position: [0.7, 0.6, 0]
    radius: 0.6
    material:
      <<: *copper
      parameters: {F0: [0.95, 0.64, 0.54], m: {checker: [0.08, 0.4], scale: [6, 3]}}
