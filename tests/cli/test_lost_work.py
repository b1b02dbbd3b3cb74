"""No command replaces a file that its scene reads, or loses its own work to a locked file or a full disk."""

import csv
import errno
import io
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import raytracer
from rayjit import files
from raytracer.analysis.report import Table
from raytracer.cli import render_command

TINY = ("--size", "8x6", "--samples", 1, "--bounces", 0)
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl wood\nf 1/1 2/2 3/3\n"
BAKE = ("--resolution", 8, "--samples", 1, "--overwrite")
ROOM = """
image: {width: 8, height: 6}
lights: [{type: point, position: [0, 2, 0], intensity: %s}]
objects: [{name: floor, type: rectangle}, {name: mat, type: disk, position: [0, 0.1, 0]}]
sensors: [{name: desk, position: [0, 0.2, 0]}]
"""


def write_chair(texture="chair.png"):
    Path("chair.obj").write_text(f"mtllib chair.mtl\n{TRIANGLE}")
    Path("chair.mtl").write_text(f"newmtl wood\nmap_Kd {texture}\n")
    Image.new("RGB", (2, 2), "orange").save(texture, "PNG")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("output", ["chair.png", "nowhere/../chair.png", "link.png", "here/chair.png", "CHAIR.png"])
def test_a_picture_never_replaces_a_models_texture(command, output):
    write_chair()
    Path("link.png").symlink_to("chair.png")
    Path("here").symlink_to(".")
    if not Path("CHAIR.png").exists():
        os.link("chair.png", "CHAIR.png")  # one file under two names, as where letter case is ignored
    status, _, errors = command("render", "chair.obj", *TINY, "-o", output)
    assert status == 2 and f"{output}: the scene reads this file" in errors
    assert Image.open("chair.png").size == (2, 2) and not Path("chair.checkpoint").exists()


@pytest.mark.parametrize(
    ("texture", "words"),
    [
        ("a.depth.png", ("chair.obj", "-o", "a.png", "--layers", "depth")),
        ("scene.png", ("scene.yaml", "chair.obj", "-o", "{name}.png")),
        ("a.checkpoint", ("chair.obj", "-o", "a.png")),
    ],
    ids=["layer", "another scene's picture", "checkpoint"],
)
def test_nor_does_any_other_output_of_a_render(command, texture, words):
    write_chair(texture)
    before = contents()
    status, _, errors = command("render", *words, *TINY)
    assert status == 2 and "the scene reads this file" in errors and contents() == before


def test_only_the_layers_that_are_written_count(command):
    write_chair("a.normal.png")
    assert command("render", "chair.obj", *TINY, "-o", "a.png", "--layers", "depth")[0] == 0
    assert "two pictures" in command("render", "chair.obj", "-o", "a.png", "-o", "a.depth.png", "--layers", "depth")[2]


def test_python_keeps_the_texture_too_after_a_change_and_from_another_folder(folder, monkeypatch):
    write_chair()
    scene = raytracer.load_scene("chair.obj").changed({"image.width": 4, "image.height": 3, "render.bounces": 0})
    assert {path.name for path in scene.files.sources} == {"chair.obj", "chair.mtl", "chair.png"}
    monkeypatch.chdir(folder.parent)
    with pytest.raises(raytracer.InputError, match="the scene reads this file"):
        raytracer.render(scene, samples=1).save(folder / "chair.png")


def test_a_report_goes_to_a_spare_folder_rather_than_replace_a_spectrum(command):
    Path("sensors.csv").write_text("400,1\n700,2\n")
    Path("room.yaml").write_text(ROOM % "1, color: {spectrum: sensors.csv}")
    status, _, errors = command("measure", "room.yaml", "--no-exact", "--error", "5%", "-o", ".")
    assert status == 2 and "the scene reads this file" in errors and "kept in spare-1" in errors
    assert Path("sensors.csv").read_text() == "400,1\n700,2\n" and "desk" in Path("spare-1/sensors.csv").read_text()


def test_a_bake_never_replaces_the_scene_that_it_was_made_from(command):
    Path("room.yaml").write_text(ROOM % 1)
    before = contents()
    status, _, errors = command("bake", "room.yaml", *BAKE, "-o", ".")
    assert status == 2 and "room.yaml: the scene reads this file" in errors and contents() == before


@pytest.fixture(params=[("bake", *BAKE), ("measure", "--no-exact")], ids=lambda words: words[0])
def write_again(request, command):
    """Fills `out`, and then gives a call that would change its files."""
    Path("room.yaml").write_text(ROOM % 1)
    assert command(*request.param, "room.yaml", "-o", "out")[0] == 0
    Path("room.yaml").write_text(ROOM % 2)
    return lambda: command(*request.param, "room.yaml", "-o", "out")


def test_a_locked_file_keeps_both_the_older_folder_and_the_new_work(write_again, locks):
    before = contents()
    locks.update({"room.yaml": len(files.RETRY_PAUSES) + 1, "report.html": len(files.RETRY_PAUSES) + 1})
    assert write_again()[0] == 2
    spares = {path: data for path, data in contents().items() if path not in before}
    assert contents() == before | spares
    assert {path.name for path in spares} == {path.name for path in before if path.parent.name == "out"}
    assert any(data != before[Path("out", path.name)] for path, data in spares.items())


@pytest.mark.parametrize("good_writes", [0, 1])
def test_a_full_disk_keeps_the_older_folder_whole(write_again, monkeypatch, good_writes):
    before = contents()
    syncs = []

    def fsync(descriptor):
        syncs.append(descriptor)
        if len(syncs) > good_writes:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    status, _, errors = write_again()
    assert status == 2 and "out: cannot be written: No space left" in errors and contents() == before


def test_a_locked_checkpoint_is_passed_by(render, locks, caplog):
    render("--checkpoint", "a.checkpoint")
    older = Path("a.checkpoint").read_bytes()
    locks["a.checkpoint"] = 100
    assert render("--checkpoint", "a.checkpoint", "--samples", 16, "--resume")[0] == 0
    assert Path("a.checkpoint").read_bytes() == older and "--checkpoint a.1.checkpoint" in caplog.text
    assert "16 samples" in render("--checkpoint", "a.1.checkpoint", "--resume")[1]


def test_an_unwritable_folder_is_found_before_a_study_starts(command, monkeypatch):
    monkeypatch.setattr("raytracer.analysis.studies.study", None)
    status, _, errors = command("study", "scene.yaml", "--vary", "lights.key.scale=1,2", "-o", "scene.yaml")
    assert status == 2 and errors.startswith("scene.yaml: cannot be written")


def test_the_scratch_file_of_a_killed_writer_is_removed_and_no_other(command):
    code = "from rayjit.files import *\nwith replacing('a.png') as s:\n s.touch(); print(s.name, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        scratch = Path(writer.stdout.readline().decode().strip())
        recent, old = (Path(f".unfinished-00000000-1-{digit * 12}.png") for digit in "01")  # another machine's
        for path in (recent, old, Path(".hidden.png")):
            path.touch()
            os.utime(path, None if path == recent else (0, 0))
        command("new", "one")
        assert set(Path().glob(".*")) == {scratch, recent, Path(".hidden.png")}
        writer.send_signal(signal.SIGKILL)
    command("new", "two")
    assert set(Path().glob(".*")) == {recent, Path(".hidden.png")}


def test_watching_follows_the_files_that_a_model_names_even_missing_or_broken_ones(command, monkeypatch):
    write_chair()
    edits = [
        lambda: Path("chair.mtl").write_text("newmtl wood\nmap_Kd later.png\n"),
        lambda: Image.new("RGB", (2, 2), "blue").save("later.png"),
        lambda: Path("chair.obj").write_text("f 1 2 3\n"),
        write_chair,
        lambda: None,
    ]

    def sleep(seconds):
        if seconds == 0.1:  # it waits for a change
            if not edits:
                raise KeyboardInterrupt
            edits.pop(0)()

    monkeypatch.setattr(render_command.time, "sleep", sleep)
    Path("scene.yaml").write_text("lights: [{type: directional}]\nobjects: [{type: mesh, file: chair.obj}]")
    status, output, errors = command("render", "scene.yaml", *TINY, "--watch", "-o", "a.png")
    assert status == 130 and output.count("a.png: ") == 4 and "chair.obj:1" in errors


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_name_becomes_a_formula_whatever_separator_a_spreadsheet_expects(separator):
    chance = random.Random(0)
    names = ["a;=3+3", *("".join(chance.choices('a;,\t\r\n" =+-@', k=chance.randint(1, 6))) for _ in range(2000))]
    text = Table(["name", "value", "again"], [[name, 1.5, name] for name in names]).csv()
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]
    if separator == ",":
        assert [row[0].replace("'", "") for row in rows[1:]] == names


def test_ordinary_names_and_negative_numbers_are_written_as_they_are():
    assert Table(["name", "x"], [["desk-1", -2.5], ["a, b", None]]).csv() == 'name,x\ndesk-1,-2.5\n"a, b",\n'


def test_a_bare_model_stands_up_on_its_z_axis(command):
    Path("post.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 0 5\nf 1 2 3\n")
    assert command("render", "post.obj", *TINY, "--up", "z", "--write-scene", "up.yaml")[0] == 0
    assert raytracer.load_scene("up.yaml").description.camera.look_at[1] == pytest.approx(2.5)
    assert command("check", "post.obj", "--up", "Z")[0] == 0
    assert "up: z" in command("check", "scene.yaml", "--up", "z")[2]


def test_a_texture_is_kept_even_if_the_scene_replaces_its_material(command):
    write_chair()
    Path("clay.yaml").write_text("objects: [{type: mesh, file: chair.obj, material: {type: lambertian}}]")
    assert command("render", "clay.yaml", *TINY, "-o", "chair.png")[0] == 2
    assert Image.open("chair.png").size == (2, 2)


def test_a_render_that_is_stopped_at_once_leaves_the_older_picture(command, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    write_chair()
    Path("old.png").write_bytes(b"whole")
    monkeypatch.setattr("raytracer.rendering.schedule.Schedule.run", interrupt)
    assert command("render", "chair.obj", *TINY, "-o", "old.png")[0] == 130
    assert Path("old.png").read_bytes() == b"whole" and Path("old-unfinished.png").exists()
