"""Triangles from a file or from the scene. The keys are in `scene.objects`, since loading reads the file."""

from dataclasses import replace

import numpy as np

from raytracer.assets import model
from raytracer.assets.meshes.normals import with_smooth_normals
from raytracer.geometry.sections import Drawn, Piece
from raytracer.memos import kept_with_first_argument
from raytracer.scene import objects
from raytracer.scene.files import Files, mesh_bounds
from raytracer.scene.materials import BaseMaterial
from raytracer.scene.objects import OBJECTS

CREASE = 40  # in degrees: a sharper edge stays sharp


@OBJECTS.register("mesh")
class Mesh(objects.Mesh, Drawn):
    """Faces from a file, or written in place."""

    def pieces(self, owner: int, material: BaseMaterial | None, files: Files) -> list[Piece]:
        pieces = []
        matrix = self.matrix
        first = 0
        for part in files.model(self).parts:
            mesh = part.mesh
            is_smooth = self.shading != "flat"
            if is_smooth and (mesh.normals is None or not mesh.normals.any()):
                # Asked for by name, smooth shading rounds off creases too. Zero normals are a file's way to say "flat".
                is_smooth = mesh.normals is None or self.shading is not None
                mesh = _smoothed(mesh, 180 if self.shading else CREASE) if is_smooth else mesh
            if np.linalg.det(part.matrix):
                placed = matrix @ part.matrix, mesh_bounds(mesh), material or part.material
                pieces.append(Piece(owner, *placed, mesh=mesh, is_smooth=is_smooth, first_triangle=first, part=part))
            first += len(mesh.faces)
        return pieces


@kept_with_first_argument
def _smoothed(mesh: model.Mesh, crease: float) -> model.Mesh:
    return with_smooth_normals(replace(mesh, normals=None), crease)
