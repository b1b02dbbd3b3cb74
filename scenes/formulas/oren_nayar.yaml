# Oren and Nayar's rough matte surface (1994) on the right, beside a Lambertian one. Lit from near the camera, it looks flat, as the full moon does.
camera: {position: [0, 1.5, 5], look_at: [0, 0.55, 0], fov: 20}
image: {width: 640, height: 360}
materials:
  clay:
    type: formula
    parameters: {kd: [0.75, 0.42, 0.28], sigma: 0.6}  # sigma is the spread of the facets' slopes, in radians
    f: |
      A = 1 - 0.5 * sigma**2 / (sigma**2 + 0.33)
      B = 0.45 * sigma**2 / (sigma**2 + 0.09)
      alpha = max(theta_l, theta_v)
      beta = min(theta_l, theta_v)
      kd / pi * (A + B * max(0, cos(phi_l - phi_v)) * sin(alpha) * tan(beta))
  smooth: {type: lambertian, diffuse: [0.75, 0.42, 0.28]}
lights:
  - {name: key, type: disk, position: [-1, 2.6, 6], look_at: [0, 0.5, 0], radius: 0.7, intensity: 120}
objects:
  - {type: plane, material: {type: lambertian, diffuse: 0.3}}
  - {type: sphere, position: [-0.7, 0.6, 0], radius: 0.6, material: smooth}
  - {type: sphere, position: [0.7, 0.6, 0], radius: 0.6, material: clay}
