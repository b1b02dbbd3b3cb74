"""A described material's BRDF."""

import brdf
from brdf.lanes import Reflectivity
from raytracer.scene import colours, materials
from raytracer.scene.loading import Scene
from raytracer.scene.palette import Palette


def factor_of(paint: colours.Paint) -> colours.Colour:
    """The colour by which a paint's texture, if it has one, is multiplied."""
    if isinstance(paint, colours.Texture):
        return paint.color
    return (1, 1, 1) if isinstance(paint, colours.Checker) or paint == colours.VERTEX_COLOURS else paint


def brdf_of(scene: Scene, material: materials.Material, palette: Palette | None = None) -> brdf.Brdf:
    """Without its textures.

    A mirror or a glass has no BRDF to evaluate, and comes back as the carrier of its colour.
    """
    reader = palette or Palette(scene)

    def colour(paint: colours.Paint) -> Reflectivity:
        return reader.reflectance(factor_of(paint))

    if isinstance(material, materials.Tabulated):
        return scene.files.table(material)
    if isinstance(material, materials.Lambertian):
        return brdf.Lambertian(colour(material.diffuse))
    if isinstance(material, materials.Mirror):
        return brdf.Phong(diffuse=0, specular=colour(material.specular))
    if isinstance(material, materials.Glass):
        return brdf.Lambertian(colour(material.tint))
    if isinstance(material, materials.Ggx):
        base = None if material.base_color is None else colour(material.base_color)
        return brdf.Ggx(
            colour(material.diffuse), colour(material.specular), material.roughness, base, material.metallic
        )
    weight = material.specular_weight
    model = brdf.Phong if material.type == "phong" else brdf.Blinn
    curve = dict(weight) if isinstance(weight, tuple) else weight
    return model(colour(material.diffuse), colour(material.specular), material.exponent, curve)
