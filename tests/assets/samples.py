"""Small files for the readers' tests, written without the product's help."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

CUBE_VERTICES = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
CUBE_QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
CUBE_TRIANGLES = [triangle for a, b, c, d in CUBE_QUADS for triangle in ([a, b, c], [a, c, d])]
CUBE_MIXED = CUBE_TRIANGLES[:4] + CUBE_QUADS[2:]


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def volume(mesh):
    """Positive when a closed mesh faces outwards."""
    return np.linalg.det(mesh.vertices[mesh.faces].astype(float)).sum() / 6


def obj_cube():
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in CUBE_VERTICES)
    return vertices + "".join("f " + " ".join(str(index + 1) for index in quad) + "\n" for quad in CUBE_QUADS)


def ply(encoding, polygons=CUBE_MIXED, vertices=CUBE_VERTICES, faces_first=False):
    """With normals equal to the positions, one colour, and a flag after each face's list."""
    order = ">" if "big" in encoding else "<"

    def row(layout, *values):
        if encoding == "ascii":
            return " ".join(map(str, values)).encode() + b"\n"
        return struct.pack(order + layout, *values)

    properties = [f"float {name}" for name in ("x", "y", "z", "nx", "ny", "nz", "s", "t")]
    properties += [f"uchar {name}" for name in ("red", "green", "blue")]
    elements = [
        (
            f"element vertex {len(vertices)}\n" + "".join(f"property {text}\n" for text in properties),
            b"".join(row("8f3B", *point, *point, *point[:2], 255, 51, 0) for point in vertices),
        ),
        (
            f"element face {len(polygons)}\nproperty list uchar int vertex_indices\nproperty short flag\n",
            b"".join(row(f"B{len(polygon)}ih", len(polygon), *polygon, 7) for polygon in polygons),
        ),
    ][:: -1 if faces_first else 1]
    header = f"ply\nformat {encoding} 1.0\ncomment a cube\n{elements[0][0]}{elements[1][0]}end_header\n"
    return header.encode() + elements[0][1] + elements[1][1]


def binary_stl(vertices=CUBE_VERTICES):
    facets = (struct.pack("<12fH", 0, 0, 0, *vertices[triangle].ravel(), 0) for triangle in CUBE_TRIANGLES)
    return b"solid cube".ljust(80) + struct.pack("<I", 12) + b"".join(facets)


def text_stl():
    loops = ("".join(f"   vertex {x} {y} {z}\n" for x, y, z in CUBE_VERTICES[triangle]) for triangle in CUBE_TRIANGLES)
    facets = "".join(f" facet normal 0 0 0\n  outer loop\n{loop}  endloop\n endfacet\n" for loop in loops)
    return f"solid vertex cube\n{facets}endsolid vertex cube\n"


def encoded(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels, getattr(pixels, "dtype", np.uint8))).save(file, kind)
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf:
    """One unit square in the XY plane, to be added to."""

    def __init__(self):
        self.data = b""
        self.json = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": []}
        corners = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
        self.attributes = {"POSITION": self.accessor(corners), "TEXCOORD_0": self.accessor(corners[:, :2])}
        self.primitive = {"attributes": self.attributes, "indices": self.accessor(np.uint16([0, 1, 2, 0, 2, 3]))}
        self.json |= {"meshes": [{"primitives": [self.primitive]}], "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}

    def view(self, data, **keys):
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **keys})
        self.data += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, rows, **keys):
        code = {"int8": 5120, "uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}[rows.dtype.name]
        kind = "SCALAR" if rows.ndim == 1 else f"VEC{rows.shape[1]}"
        accessor = {"bufferView": self.view(rows.tobytes()), "componentType": code, "count": len(rows), "type": kind}
        self.json["accessors"].append(accessor | keys)
        return len(self.json["accessors"]) - 1

    def with_material(self, material, pixels=(((255, 0, 0),),)):
        self.primitive["material"] = 0
        self.json |= {"materials": [material], "images": [{"bufferView": self.view(encoded(pixels))}]}
        self.json |= {"textures": [{"source": 0, "sampler": 0}], "samplers": [{"wrapS": 33071, "wrapT": 33648}]}
        return self

    def text(self, uri=None):
        buffers = [{"byteLength": len(self.data), "uri": uri or data_uri(self.data)}]
        return json.dumps({"buffers": buffers} | self.json, indent=1)

    def binary(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}]} | self.json).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def ies(vertical, horizontal, intensity, kind=1, title="IESNA:LM-63-2002", factors=(1, 1, 1), tilt="NONE"):
    multiplier, ballast, ballast_lamp = factors
    lines = [
        f"{title}\n[TEST] a lamp\nTILT={tilt}",
        f"2 1000 {multiplier} {len(vertical)} {len(horizontal)} {kind} 2 0 0 0\n{ballast} {ballast_lamp} 50",
        " ".join(map(str, vertical)),
        " ".join(map(str, horizontal)),
        *(" ".join(f"{intensity(v, h):.6f}" for v in vertical) for h in horizontal),
    ]
    return "\n".join(lines) + "\n"


def eulumdat(symmetry, stored_planes, gammas, intensity):
    """24 planes, and a lamp of 2000 lm."""
    fields = ["maker", 1, symmetry, 24, 15, len(gammas), 0, "", "name", "", "", "", *[0] * 9, 100, 100, 1, 0, 1]
    fields += [2, "LED", 2000, "4000", "80", 20, *[0.5] * 10, *range(0, 360, 15), *gammas]
    fields += [f"{intensity(gamma, c) / 2:.6f}" for c in stored_planes for gamma in gammas]
    return "".join(f"{field}\r\n" for field in fields)
