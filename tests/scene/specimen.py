"""A scene with one of every kind of thing, and the files that it names."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import brdf

WEDGE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
LAMP = "IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 3 1 1 2 0 0 0\n1 1 10\n0 45 90\n0\n100 60 0\n"


def write_table(path, albedo):
    brdf.save(brdf.tabulate(lambda *angles: albedo / np.pi + 0 * sum(angles), layout="plain", axes=(3, 1, 3, 4)), path)


def write_specimen(folder):
    folder.mkdir(exist_ok=True)
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (2, 4, 3), np.uint8)).save(folder / "wood.png")
    (folder / "wedge.obj").write_text(WEDGE)
    (folder / "lamp.ies").write_text(LAMP)
    write_table(folder / "paint.npz", 0.5)
    return Path(shutil.copy(Path(__file__).with_name("everything.yaml"), folder))
