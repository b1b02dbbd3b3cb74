"""Whatever is done to a file, its reader gives a sound result or one clear line."""

import random
import re

import numpy as np
import pytest
from assets import samples
from assets.samples import write

from raytracer.assets.image_output import save_image
from raytracer.assets.images import load_picture
from raytracer.assets.luminaires import load_luminaire
from raytracer.assets.meshes import load_model
from raytracer.assets.meshes.normals import with_smooth_normals
from raytracer.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

TRIALS = 200
WORDS = [b"0", b"-1", b"1", b"3", b"0.5", b"1e30", b"1e999", b"9" * 30, b"4294967296", b"NaN", b"", b"-", b"/", b"\\\n"]
WORDS += [b"null", b"[]", b"{}", b'"a"', b"true", b"\xff", b"\0"]


def damaged(data, seed):
    generator, data = random.Random(seed), bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 4])):
        place = generator.randrange(len(data) + 1)
        kind = generator.randrange(8)
        if kind == 0:
            del data[place:]
        elif kind == 1:
            del data[place : place + generator.randrange(1, 12)]
        elif kind == 2:
            data[place:place] = data[max(0, place - 30) : place]
        elif kind > 4 and (numbers := [number.span() for number in re.finditer(rb"[\d.]+", data)]):
            data[slice(*generator.choice(numbers))] = generator.choice(WORDS)
        else:
            data[place : place + 1] = generator.randbytes(1)
    return bytes(data)


def survivors(reader, path):
    """What the reader makes of each damaged copy that it accepts."""
    original = path.read_bytes()
    for seed in range(TRIALS):
        path.write_bytes(damaged(original, seed))
        try:
            yield reader(path)
        except InputError as error:
            assert str(error).startswith(str(path))
            assert str(error).isprintable()


def rich_gltf():
    texture = {"index": 0, "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2]}}}
    surface = {"baseColorTexture": texture, "baseColorFactor": [1, 1, 1, 0.7]}
    gltf = samples.Gltf().with_material({"pbrMetallicRoughness": surface, "alphaMode": "BLEND"})
    gltf.json["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1}}]
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {"outerConeAngle": 1}}]}}
    gltf.json["nodes"][0] |= {"children": [1], "rotation": [0, 0, 0, 1], "scale": [1, 2, 3]}
    gltf.json["nodes"].append({"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}})
    gltf.primitive["mode"] = 4
    return gltf


MTL = "newmtl a\nKd 1 .5 0\nKs .5\nKe 2\nNs 9\nNi 1.4\nd 1\nillum 2\nmap_Kd -s 1 2 -o 1 a.png\nbump -bm 2 a.png\n"
OBJ = f"mtllib a.mtl\n{samples.obj_cube()}vt 0 1\nvn 0 1 0\nusemtl a\nf 1/1/1 2/1/1 8/-1/1 4/1/1 5/1/-1\n"
MESHES = {
    "a.obj": OBJ,
    "text.ply": samples.ply("ascii"),
    "even.ply": samples.ply("binary_little_endian", samples.CUBE_TRIANGLES),
    "mixed.ply": samples.ply("binary_big_endian", faces_first=True),
    "text.stl": samples.text_stl(),
    "binary.stl": samples.binary_stl(),
    "a.gltf": rich_gltf().text(),
    "a.glb": rich_gltf().binary(),
}


@pytest.mark.parametrize("name", MESHES)
def test_meshes(tmp_path, name):
    for model in survivors(load_model, write(tmp_path, name, MESHES[name])):
        for part in model.parts:
            for mesh in (part.mesh, with_smooth_normals(part.mesh)):
                assert 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices)
                for rows in (mesh.vertices, mesh.normals, mesh.uvs, mesh.colours):
                    assert rows is None or (len(rows) == len(mesh.vertices) and np.isfinite(rows).all())
            assert np.isfinite(part.matrix).all()


def test_a_damaged_library_never_loses_the_mesh(tmp_path):
    write(tmp_path, "a.png", samples.encoded([[1]]))
    obj = write(tmp_path, "a.obj", OBJ)
    models = list(survivors(lambda _: load_model(obj), write(tmp_path, "a.mtl", MTL)))
    assert len(models) == TRIALS
    for material in filter(None, (model.parts[-1].material for model in models)):
        assert all(0 <= channel <= 1 for channel in material.diffuse.colour + material.specular.colour)


LUMINAIRES = {
    "c.ies": samples.ies([0, 45, 90], [0, 90, 180], lambda v, h: v + h),
    "b.ies": samples.ies([-9, 0, 9], [0, 9], lambda v, h: 9 + h, kind=2),
    "a.ldt": samples.eulumdat(3, range(270, 89, -15), [0, 90], lambda v, h: v + h),
}


@pytest.mark.parametrize("name", LUMINAIRES)
def test_luminaires(tmp_path, name):
    for luminaire in survivors(load_luminaire, write(tmp_path, name, LUMINAIRES[name])):
        assert 0 <= luminaire.flux < np.inf
        assert luminaire.candela.shape == (len(luminaire.c_planes), len(luminaire.gammas))
        assert min(np.diff(luminaire.gammas).min(), np.diff(luminaire.c_planes).min()) > 0


@pytest.mark.parametrize("ending", [".png", ".jpg", ".tif", ".exr", ".hdr", ".pfm", ".npy"])
def test_images(tmp_path, capfd, ending):
    path = tmp_path / f"a{ending}"
    save_image(path, np.random.default_rng(0).random((5, 9, 3)), bits=16 if ending == ".png" else None)
    for picture in survivors(load_picture, path):
        assert picture.pixels.shape[2] == 3
        assert np.isfinite(picture.pixels).all()
    assert capfd.readouterr() == ("", "")
