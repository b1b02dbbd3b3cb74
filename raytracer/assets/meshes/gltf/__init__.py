"""glTF 2.0, as .gltf or .glb."""

from pathlib import Path

from raytracer.assets.meshes.gltf.document import Document
from raytracer.assets.meshes.gltf.fixtures import lens_of, scene_camera, scene_light
from raytracer.assets.meshes.gltf.materials import Materials
from raytracer.assets.meshes.gltf.nodes import NodeTree
from raytracer.assets.meshes.gltf.parts import COLLAPSED, PartReader
from raytracer.assets.meshes.gltf.support import check_support
from raytracer.assets.model import Model
from raytracer.assets.reading import BadFile

_LIGHTS = "KHR_lights_punctual"


def read_gltf(path: Path, materials: bool) -> Model:
    document = Document(path)
    check_support(document)
    document.admit_images()
    tree = NodeTree(document.root)
    parts = PartReader(document, tree, Materials(document) if materials else None).parts()
    if not parts:
        raise BadFile("has no faces in its scene")

    cameras, lenses, lights = [], [], []
    for index in tree.in_scene_with("camera"):
        if not tree.is_collapsed[index]:
            camera = tree.node(index).follow("camera", "cameras")
            cameras.append(scene_camera(camera, tree.matrices[index]))
            lenses.append(lens_of(camera))
    for index in tree.shown_with("extensions"):
        if "light" in (lamp := tree.node(index).extension(_LIGHTS)) and not tree.is_collapsed[index]:
            light = document.root.extension(_LIGHTS).at("lights", lamp.whole("light"), lamp.place)
            lights.append(scene_light(light, tree.matrices[index]))
    if any(tree.is_collapsed[index] and "skin" not in tree.contents[index] for index in tree.in_scene):
        document.warn(COLLAPSED)
    return Model(tuple(parts), tuple(cameras), tuple(lights), tuple(document.warnings), lenses=tuple(lenses))
