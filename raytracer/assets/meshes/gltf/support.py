"""Which versions and extensions of glTF are read."""

from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.reading import BadFile, quoted

_READ = (
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
)
# The default scene, standing still, looks the same without these.
_HARMLESS = (
    "KHR_animation_pointer",
    "KHR_materials_variants",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_lod",
)
# Each adds to a material that can be drawn without it, even where the file requires it.
_FINISHES = (
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
)


def check_support(document: Document) -> None:
    root = document.root
    version = root.child("asset").text("version")
    if version.partition(".")[0] != "2":
        raise BadFile(f"is glTF version {quoted(version)}; only version 2 is read")
    if (least := root.child("asset").text("minVersion", "2.0")) != "2.0":
        raise BadFile(f"needs glTF version {quoted(least)}; only version 2.0 is read")

    required = root.items("extensionsRequired")[:100]
    if needed := _names(required, _READ + _HARMLESS + _FINISHES):
        raise BadFile(f"needs {needed}, which is not supported; export it again without that extension")
    if optional := _names(root.items("extensionsUsed")[:100] + required, _READ + _HARMLESS):
        document.warn(f"ignoring {optional}")
    if root.items("animations"):
        document.warn("animations are ignored, so it stands in its default pose")


def _names(extensions: list[object], known: tuple[str, ...]) -> str:
    return ", ".join(dict.fromkeys(str(name)[:80] for name in extensions if name not in known))
