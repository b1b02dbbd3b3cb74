"""The triangles of a model, part by part."""

from raytracer.analysis.reference.shape import SHAPE_REFERENCES, Piece, TriangulatedReference


@SHAPE_REFERENCES.register("mesh")
class MeshReference(TriangulatedReference):
    def pieces(self) -> list[Piece]:
        parts = self.scene.files.model(self.thing).parts
        return [Piece(part.mesh.vertices[part.mesh.faces], self.matrix @ part.matrix, part) for part in parts]
