"""What only a whole process can show: imports, the compile cache, signals and a full disk."""

import signal
from pathlib import Path

import numpy as np
import pytest
from cli.program import finish, start, wait_until
from PIL import Image
from scene.specimen import write_specimen

import brdf
from raytracer.assets.meshes import load_model
from raytracer.assets.meshes.normals import with_smooth_normals

SMALL = ("render", "scene.yaml", "--size", "48x36", "--samples", 64, "-o", "out.npy")
NO_MESH_FILE = ("--set", "objects.7={type: box}")
LIST_IMPORTS = "import atexit; atexit.register(lambda: print(*sys.modules))"
# A render that lasts, on a machine of any speed, and saves often.
DAWDLE = """
import time
from raytracer.rendering import checkpoints, workers
checkpoints.INTERVAL_SECONDS, execute = 0.05, workers.Executor.__call__
workers.Executor.__call__ = lambda self, task: (execute(self, task), self.stop[0] or time.sleep(0.3))[0]
"""
# File modes do not bind the superuser, so refuse the writes themselves.
WRITE_HERE_ONLY = """
import os
def refuse(event, details):
    writes = event == "os.mkdir" or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and not isinstance(details[0], int) and not os.path.abspath(details[0]).startswith(os.getcwd()):
        raise PermissionError(13, "Permission denied", details[0])
sys.addaudithook(refuse)
"""


@pytest.mark.parametrize("words", [["--help"], ["render", "--help"], ["check", "everything.yaml", *NO_MESH_FILE]])
def test_help_and_a_check_without_mesh_files_compile_nothing(folder, words):
    write_specimen(folder)
    status, output, _ = finish(start(*words, before=LIST_IMPORTS, RAYTRACER_CACHE=folder / "cache"))
    heavy = {"numba", "llvmlite", "distributed", "matplotlib"} | ({"numpy", "pydantic"} if "--help" in words else set())
    assert status == 0 and "argparse" in output.split() and not heavy & set(output.split())
    assert not (folder / "cache").exists()


def test_a_second_run_compiles_nothing_even_for_another_scene_and_opens_no_socket(render, folder):
    render()
    brdf.Lambertian().albedo(0)  # tables need these kernels too
    write_specimen(folder)
    with_smooth_normals(load_model(folder / "wedge.obj").parts[0].mesh)  # and meshes these
    tell = "; sys.addaudithook(lambda event, _: event.startswith('socket.') and print('SOCKET'))"
    status, output, errors = finish(start("render", "everything.yaml", "--samples", 2, before=LIST_IMPORTS + tell))
    assert status == 0 and "Compiling" not in errors
    assert "llvmlite" in output.split() and not {"numba", "distributed", "SOCKET"} & set(output.split())


@pytest.mark.thorough
def test_a_user_who_can_write_to_neither_package_nor_home_can_render(command, folder):
    nowhere = {"HOME": folder.parent / "no-home", "XDG_CACHE_HOME": "", "RAYTRACER_CACHE": ""}
    status, _, errors = finish(start(*SMALL, before=WRITE_HERE_ONLY, **nowhere))
    assert status == 0 and "Compiling" in errors and "set RAYTRACER_CACHE" in errors
    command(*SMALL[:-1], "usual.npy")
    assert np.array_equal(np.load("out.npy"), np.load("usual.npy"))


def test_ctrl_c_stops_the_compiler(folder):
    process = start(*SMALL, RAYTRACER_CACHE=folder / "cache")
    assert "Compiling" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 130 and not list(folder.glob("cache/*renderer*")) and not Path("out.npy").exists()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda sent: sent.name)
def test_a_stopped_process_resumes_to_the_same_bits(command, sent):
    command(*SMALL[:-1], "unbroken.npy")
    process = start(*SMALL, "--threads", 2, before=DAWDLE)
    wait_until(Path("out.checkpoint").exists, process)
    process.send_signal(sent)
    status, _, errors = finish(process)
    if sent != signal.SIGKILL:
        assert status == 130 and "--resume" in errors and np.load("out.npy").any()
    with np.load("out.checkpoint") as stored:
        assert not stored["finished"] and stored["pilot_count"].any()
    assert command(*SMALL, "--resume")[0] == 0
    assert np.array_equal(np.load("out.npy"), np.load("unbroken.npy"))


def test_a_full_disk_loses_nothing(command, folder):
    command(*SMALL, "--checkpoint", "out.checkpoint")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); sys.dont_write_bytecode = True"
    status, _, errors = finish(start(*SMALL, "--samples", 128, "--resume", before=full))
    assert status == 2 and "checkpoint could not be saved" in errors and "out.npy: cannot be written" in errors
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_watch_renders_each_save_and_outlives_a_mistake(render):
    render()
    scene, picture = Path("scene.yaml"), Path("preview.png")

    def save(text):
        Path("draft").write_text(text)
        Path("draft").replace(scene)

    good = scene.read_text().replace("width: 640", "width: 20").replace("height: 480", "height: 10")
    save(good)
    process = start("render", scene, "--watch", "-o", picture)
    try:
        wait_until(picture.exists, process)
        save(good.replace("fov", "fovv"))
        assert "Watching" in process.stderr.readline() and "did you mean `fov`?" in process.stderr.readline()
        save(good.replace("width: 20", "width: 30"))
        wait_until(lambda: np.array(Image.open(picture)).shape == (10, 30, 3), process)
    finally:
        process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 130


def test_output_needs_no_unicode_terminal():
    status, output, _ = finish(start(*SMALL, PYTHONIOENCODING="ascii"))
    assert status == 0 and "64 samples" in output
