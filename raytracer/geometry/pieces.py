"""A scene's objects as pieces: one shape or mesh, of one material, placed once."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from raytracer.assets.meshes.normals import with_smooth_normals
from raytracer.assets.model import FileMaterial, Mesh
from raytracer.geometry import records
from raytracer.geometry.tessellation import DEFAULT_FACETS, unit_mesh
from raytracer.scene import frames, objects
from raytracer.scene.loading import Scene
from raytracer.scene.materials import Material

_QUADRICS = {"sphere": records.SPHERE, "disk": records.DISK, "cylinder": records.CYLINDER, "plane": records.PLANE}


@dataclass(frozen=True, eq=False)
class Piece:
    owner: int  # its object's index in the scene
    kind: int
    matrix: np.ndarray  # to the scene's coordinates
    local_bounds: np.ndarray  # (2, 3)
    material: Material | FileMaterial | None
    mesh: Mesh | None = None
    is_smooth: bool = False
    first_triangle: int = 0  # among those of its object
    is_rectangle: bool = False

    @property
    def corners(self) -> np.ndarray:
        """Of a box around it, in the scene's coordinates."""
        return frames.moved(self.matrix, box_corners(self.local_bounds))


def box_corners(bounds: np.ndarray) -> np.ndarray:
    return np.array(list(itertools.product(*bounds.T)))


def pieces_of(scene: Scene) -> list[Piece]:
    if "pieces" not in scene.prepared:
        described = enumerate(scene.description.objects)
        scene.prepared["pieces"] = [piece for index, thing in described for piece in _pieces(scene, index, thing)]
    return scene.prepared["pieces"]


def _pieces(scene: Scene, owner: int, thing: objects.Object) -> list[Piece]:
    material = scene.description.material_of(thing)
    if isinstance(thing, objects.Mesh):
        return _model_pieces(scene, owner, thing)
    bounds = np.array([[-1.0] * 3, [1.0] * 3])
    if thing.type in ("rectangle", "disk", "plane"):
        bounds[:, 2] = 0
    if isinstance(thing, objects.Plane):
        return [Piece(owner, records.PLANE, thing.matrix, bounds * 0, material)]
    if thing.type in _QUADRICS and not thing.tessellation and thing.shading in (None, "phong"):
        return [Piece(owner, _QUADRICS[thing.type], thing.matrix, bounds, material)]
    mesh = unit_mesh(thing.type, thing.tessellation or DEFAULT_FACETS[thing.type])
    is_smooth = mesh.normals is not None and thing.shading != "flat"
    return [Piece(owner, records.MESH, thing.matrix, bounds, material, mesh, is_smooth, 0, thing.type == "rectangle")]


def _model_pieces(scene: Scene, owner: int, thing: objects.Mesh) -> list[Piece]:
    pieces = []
    matrix = thing.matrix
    first = 0
    for part in scene.files.model(thing).parts:
        mesh = part.mesh
        is_smooth = thing.shading != "flat"
        if is_smooth and (mesh.normals is None or not mesh.normals.any()):
            # Asked for by name, smooth shading rounds off creases too. Zero normals are a file's way to say "flat".
            is_smooth = mesh.normals is None or thing.shading is not None
            mesh = _smoothed(scene, mesh, 180 if thing.shading else 40) if is_smooth else mesh
        if ("bounds", mesh) not in scene.shared:
            scene.shared["bounds", mesh] = np.array([[axis.min(), axis.max()] for axis in mesh.vertices.T], float).T
        material = scene.description.material_of(thing) or part.material
        if np.linalg.det(part.matrix):
            bounds = scene.shared["bounds", mesh]
            pieces.append(Piece(owner, records.MESH, matrix @ part.matrix, bounds, material, mesh, is_smooth, first))
        first += len(mesh.faces)
    return pieces


def _smoothed(scene: Scene, mesh: Mesh, crease: float) -> Mesh:
    if ("smooth", mesh, crease) not in scene.shared:
        scene.shared["smooth", mesh, crease] = with_smooth_normals(replace(mesh, normals=None), crease)
    return scene.shared["smooth", mesh, crease]
