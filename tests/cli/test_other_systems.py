"""What Windows and macOS do differently, simulated."""

import argparse
import errno
import io
import ntpath
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from cli.program import finish, start, wait_until
from PIL import Image

import raytracer
from raytracer.cli import build_parser, main

TINY = ("--size", "16x12", "--samples", "2")


def every_command(parser, words=()):
    yield words
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from every_command(inner, (*words, name))


def run_through_pipes(monkeypatch, encoding, *words):
    """The exit status, and all that was printed."""
    pipe = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "stderr", pipe)
    try:
        status = main(words)
    except SystemExit as stop:
        status = stop.code
    return status, pipe.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "cp932", "ascii"])
def test_all_help_is_readable_without_unicode(encoding, monkeypatch):
    for words in every_command(build_parser()):
        status, text = run_through_pipes(monkeypatch, encoding, *words, "--help")
        assert status == 0 and "usage" in text and "\\u" not in text and "\\x" not in text, words


def test_the_program_prints_help_to_a_windows_pipe():
    process = start("brdf", "--help", PYTHONIOENCODING="cp1252")
    process.stdout.reconfigure(encoding="cp1252")
    assert finish(process)[0] == 0


@pytest.mark.parametrize(
    ("words", "status", "expected"),
    [
        (("new", "影"), 0, "Wrote \\u5f71.yaml"),
        (("check", "影.yaml"), 2, "\\u5f71.yaml"),
        (("影",), 2, "invalid choice"),
        (("render", "scene.yaml", *TINY), 0, "16 x 12"),
    ],
)
def test_output_and_messages_need_no_unicode(words, status, expected, monkeypatch):
    outcome = run_through_pipes(monkeypatch, "ascii", *words)
    assert outcome[0] == status and expected in outcome[1]


def test_commands_run_without_a_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["check", "scene.yaml"]) == 0


def test_a_render_needs_no_posix_call_and_no_default_encoding():
    before = (
        "import os, warnings\n"
        "del os.sysconf\n"
        "vars(os).pop('sched_getaffinity', None)\n"
        "warnings.filterwarnings('error', category=EncodingWarning, module='raytracer|brdf|rayjit')"
    )
    words = ("render", "scene.yaml", *TINY, "--write-scene", "copy.yaml", "--checkpoint", "a.checkpoint")
    assert finish(start(*words, before=before, PYTHONWARNDEFAULTENCODING=1))[0] == 0


@pytest.mark.parametrize(("number", "status"), [(errno.EINVAL, 0), (errno.ENOTSUP, 0), (errno.ENOSPC, 2)])
def test_a_drive_that_cannot_sync_is_written_but_a_failed_sync_is_reported(number, status, command, monkeypatch):
    def fsync(descriptor):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fsync)
    assert command("new", "mine")[0] == status
    assert Path("mine.yaml").exists() == (status == 0)


@pytest.fixture
def texture_on_another_drive(folder, monkeypatch):
    texture = folder.resolve() / "wood.png"
    Image.new("RGB", (2, 2), "orange").save(texture)
    Path("scene.yaml").write_text(
        "lights: [{type: point, position: [0, 2, 0]}]\n"
        "objects: [{type: rectangle, material: {type: lambertian, diffuse: {texture: wood.png}}}]\n"
    )
    relpath = os.path.relpath

    def relpath_across_drives(path, start=os.curdir):
        return ntpath.relpath(f"D:{path}", f"C:{start}") if Path(path) == texture else relpath(path, start)

    monkeypatch.setattr(os.path, "relpath", relpath_across_drives)
    return texture


@pytest.mark.parametrize(
    "words",
    [
        ("render", "scene.yaml", *TINY, "--write-scene", "out/scene.yaml"),
        ("bake", "scene.yaml", "--resolution", 8, "-o", "out"),
    ],
    ids=lambda words: words[0],
)
def test_a_file_on_another_drive_is_named_in_full(words, command, texture_on_another_drive):
    assert command(*words)[0] == 0
    names = raytracer.load_scene("out/scene.yaml").files.paths
    assert [name for name in names if os.path.isabs(name)] == [texture_on_another_drive.as_posix()]


def lock(locks, name, attempts=np.inf):
    Path(name).write_bytes(b"older")
    locks[name] = attempts


def test_a_briefly_locked_picture_is_replaced(render, locks):
    lock(locks, "a.png", attempts=3)
    status, _, errors = render("-o", "a.png")
    assert (status, errors) == (0, "") and np.array(Image.open("a.png")).shape == (24, 32, 3)
    assert sorted(os.listdir()) == ["a.png", "scene.yaml"]


def test_a_picture_that_stays_locked_is_kept_beside_it_with_its_layers(render, locks):
    lock(locks, "a.png")
    status, output, errors = render("-o", "a.png", "-o", "b.png", "--layers", "depth")
    assert status == 2 and "a.png: cannot be written: it is locked" in errors
    assert "kept as a-while-locked-1.png" in errors and output.startswith("a-while-locked-1.png, ")
    assert Path("a.png").read_bytes() == b"older"
    for ending in (".png", ".depth.png"):
        assert Path(f"a-while-locked-1{ending}").read_bytes() == Path(f"b{ending}").read_bytes()
    assert not list(Path().glob(".*"))


def test_a_spare_name_is_used_again_unless_it_is_locked_too(render, locks):
    lock(locks, "a.png")
    lock(locks, "a-while-locked-1.png")
    for _ in range(2):
        assert "kept as a-while-locked-2.png" in render("-o", "a.png")[2]
    assert len(list(Path().glob("*.png"))) == 3


def test_a_locked_picture_does_not_stop_the_scenes_after_it(command, locks):
    Path("second.yaml").write_bytes(Path("scene.yaml").read_bytes())
    lock(locks, "scene.png")
    assert command("render", "scene.yaml", "second.yaml", *TINY, "-o", "{name}.png")[0] == 2
    assert Path("second.png").exists()


LOCKED_WHILE_VIEWED = """
import pathlib, rayjit.files
rayjit.files.RETRY_PAUSES = [0]
replace = pathlib.Path.replace
def replace_unless_viewed(path, target):
    if target.name == "a.png" and pathlib.Path("viewer").exists():
        raise PermissionError(13, "Access is denied")
    return replace(path, target)
pathlib.Path.replace = replace_unless_viewed
"""


def test_watching_outlives_a_locked_picture():
    picture = Path("a.png")
    picture.write_bytes(b"older")
    Path("viewer").touch()
    process = start("render", "scene.yaml", *TINY, "--watch", "-o", picture, before=LOCKED_WHILE_VIEWED)
    try:
        wait_until(Path("a-while-locked-1.png").exists, process)
        Path("viewer").unlink()
        os.utime("scene.yaml", (1, 1))
        wait_until(lambda: picture.read_bytes() != b"older", process)
    finally:
        process.send_signal(signal.SIGINT)
    status, _, errors = finish(process)
    assert status == 130 and "kept as a-while-locked-1.png" in errors
