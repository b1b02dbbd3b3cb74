"""Mesh files: OBJ, PLY, STL, glTF and GLB."""

from pathlib import Path

from raytracer.assets.model import Model
from raytracer.assets.reading import BadFile, naming

ENDINGS = (".obj", ".ply", ".stl", ".gltf", ".glb")


def load_model(path: Path, materials: bool = True) -> Model:
    """Read a mesh file. Without `materials`, no material library or texture is opened."""
    path = Path(path)
    with naming(path):
        match path.suffix.lower():
            case ".obj":
                from raytracer.assets.meshes.obj import read_obj

                return read_obj(path, materials)
            case ".ply":
                from raytracer.assets.meshes.ply import read_ply

                return read_ply(path, materials)
            case ".stl":
                from raytracer.assets.meshes.stl import read_stl

                return read_stl(path)
            case ".gltf" | ".glb":
                from raytracer.assets.meshes.gltf import read_gltf

                return read_gltf(path, materials)
        raise BadFile(f"not a known kind of mesh file; the endings are {', '.join(ENDINGS)}")
