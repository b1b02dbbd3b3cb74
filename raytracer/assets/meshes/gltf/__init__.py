"""glTF 2.0, as .gltf or .glb."""

from pathlib import Path

from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.entries import Entry
from raytracer.assets.meshes.gltf.materials import Materials, uv_set
from raytracer.assets.meshes.gltf.nodes import is_collapsed, placed_nodes, scene_camera, scene_light
from raytracer.assets.meshes.gltf.primitives import read_primitive
from raytracer.assets.model import FileMaterial, Mesh, Model, Part
from raytracer.assets.reading import BadFile, quoted

MOST_PARTS = 1_000_000
EXTENSIONS = (
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_transmission",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)


def read_gltf(path: Path, materials: bool) -> Model:
    document = Document(path)
    root = document.root
    _check_support(document)
    nodes = list(placed_nodes(root))
    count = sum(len(node.follow("mesh", "meshes").items("primitives")) for node, _ in nodes if "mesh" in node)
    if count > MOST_PARTS:
        raise BadFile(f"places {count:,} parts; the limit is {MOST_PARTS:,}")

    library = Materials(document) if materials else None
    meshes: dict[str, list[tuple[Mesh, FileMaterial | None]]] = {}
    parts, cameras, lights = [], [], []
    for node, matrix in nodes:
        if is_collapsed(matrix):
            document.warn("nodes with a scale of zero are left out")
            continue
        if "mesh" in node:
            mesh = node.follow("mesh", "meshes")
            if mesh.place not in meshes:
                meshes[mesh.place] = _read_mesh(document, mesh, library)
            name = node.text("name", mesh.text("name", node.place))
            parts += [Part(name, shape, matrix, material) for shape, material in meshes[mesh.place]]
        if "skin" in node:
            document.warn("skins are ignored: meshes keep their rest pose")
        if "camera" in node:
            cameras.append(scene_camera(node.follow("camera", "cameras"), matrix))
        if "light" in (lamp := node.extension("KHR_lights_punctual")):
            light = root.extension("KHR_lights_punctual").at("lights", lamp.whole("light"), lamp.place)
            lights.append(scene_light(light, matrix))
    if not parts:
        raise BadFile("has no faces in its scene")
    return Model(tuple(parts), tuple(cameras), tuple(lights), tuple(document.warnings))


def _check_support(document: Document) -> None:
    root = document.root
    version = root.child("asset").text("version")
    if version.partition(".")[0] != "2":
        raise BadFile(f"is glTF version {quoted(version)}; only version 2 is read")

    def unknown(key: str) -> str:
        return ", ".join(str(name)[:80] for name in root.items(key)[:100] if name not in EXTENSIONS)

    if needed := unknown("extensionsRequired"):
        raise BadFile(f"needs {needed}, which is not supported; export it again without that extension")
    if optional := unknown("extensionsUsed"):
        document.warn(f"ignoring {optional}")
    if root.items("animations"):
        document.warn("animations are ignored")


def _read_mesh(document: Document, mesh: Entry, library: Materials | None) -> list[tuple[Mesh, FileMaterial | None]]:
    shapes = []
    for primitive in mesh.children("primitives"):
        material = primitive.follow("material", "materials") if library and "material" in primitive else None
        if shape := read_primitive(document, primitive, uv_set(material) if material else 0):
            shapes.append((shape, library.get(material) if library and material else None))
    return shapes
