# A floating plate under a square panel: the tutorial's scene.
#   raytracer study scenes/studies/penumbra.yaml --vary lights.key.scale=0,0.25,0.5,1,1.5,2.5
#   raytracer converge scenes/studies/penumbra.yaml
camera: {position: [0, 2.6, 4.4], look_at: [0, 0.3, 0], fov: 35}
image: {width: 640, height: 400}
lights:
  - {name: key, type: rectangle, position: [0, 3, 0], size: [1, 1], intensity: 20}
objects:
  - {name: floor, type: plane, material: {type: lambertian, diffuse: 0.7}}
  - name: plate
    type: rectangle
    position: [0, 1, 0]
    size: [0.8, 0.8]
    rotate: [0, 25, 0]
    material: {type: lambertian, diffuse: [0.35, 0.1, 0.05]}
