"""A BRDF, a light and a shape from modules outside the package: those of scenes/extending."""

import json
import logging
import os
import pickle
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from brdf_library import harness
from brdf_library.formulas import unit
from support import UP, assert_meters, assert_rays, floor, from_above, matte, picture, readings, scene_of, seen

import brdf
import raytracer
from rayjit.errors import KernelError
from rayjit.fingerprints import fingerprint
from rayjit.language import Vec, inline, splat
from rayjit.vectors import PI, polar
from raytracer import extending
from raytracer.analysis.reference import LIGHT_REFERENCES
from raytracer.rendering.checkpoints import identity
from raytracer.rendering.kernel import renderer
from raytracer.scene import yaml_text
from raytracer.scene.description import json_schema

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "scenes/extending"
EXAMPLE = FOLDER / "own_kinds.yml"
PLUGINS = [word for name in ("velvet", "ring", "washer") for word in ("--plugin", str(FOLDER / f"{name}.py"))]
SMALL = {"image.width": 32, "image.height": 18}


@pytest.fixture(autouse=True)
def kinds(monkeypatch):
    """They are registered for one test, so that other tests see only the built-in kinds."""
    for registry in (brdf.MODELS, extending.LIGHTS, extending.OBJECTS, LIGHT_REFERENCES):
        len(registry)
        monkeypatch.setattr(registry, "_classes", dict(registry._classes))
    monkeypatch.syspath_prepend(FOLDER)
    yield {name: import_module(name) for name in ("velvet", "ring", "washer")}
    for name in ("velvet", "ring", "washer"):
        del sys.modules[name]


def run(*words, folder, **environment):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


def velvet_value(to_viewer, to_light, diffuse, sheen, sharpness):
    half = (to_viewer + to_light) / np.linalg.norm(to_viewer + to_light, axis=-1, keepdims=True)
    return (diffuse + sheen * (sharpness + 2) / 2 * np.sin(np.arccos(half[..., 1])) ** sharpness) / np.pi


def test_an_outside_brdf_under_an_outside_light_gives_the_right_radiance():
    ring = {"type": "ring", "position": [0.4, 1, 0], "radius": 0.7, "intensity": 3}
    cloth = {"type": "velvet", "diffuse": 0.1, "sheen": 0.6, "sharpness": 2.5}
    to_viewer = np.array([0.8, 0.6, 0])
    turns = 2 * np.pi * np.arange(2000) / 2000
    points = ring["position"] + 0.7 * np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)])
    distances = np.linalg.norm(points, axis=1)
    to_light = points / distances[:, None]
    exact = np.mean(3 * velvet_value(to_viewer, to_light, 0.1, 0.6, 2.5) * to_light[:, 1] / distances**2)
    assert_rays(scene_of([ring], [floor(cloth)]), [0.5 * to_viewer], [-to_viewer], [exact])


def test_the_example_renders():
    result = raytracer.render(raytracer.load_scene(EXAMPLE, SMALL), samples=4, bounces=2, layers="lights")
    assert result.layers["light-halo"].max() > 0.1


def test_outside_kinds_leave_the_renderers_code_as_it_is():
    code = "from rayjit.fingerprints import *; from raytracer.rendering.kernel import *"
    without = run("-c", f"{code}; print(fingerprint([renderer.kernel]))", folder=ROOT).stdout.strip()
    assert fingerprint([renderer.kernel]) == without


def test_an_outside_light_goes_through_the_light_tree_and_has_its_reference():
    rings = [{"type": "ring", "position": [0, 1 + i / 10, 0], "radius": 0.5} for i in range(12)]
    exact = sum(height / (height**2 + 0.25) ** 1.5 for height in 1 + np.arange(12) / 10)
    assert_meters(scene_of(rings), [(0, 0, 0)], UP, [exact])
    measured = raytracer.measure(scene_of(rings[:1], sensors=[{"position": [0, 0, 0]}]))
    assert measured.exact[0] == pytest.approx(1 / 1.25**1.5, rel=1e-6)


@pytest.mark.parametrize("more", [{}, {"tessellation": [256, 1]}], ids=["exact", "mesh"])
def test_an_outside_shape_casts_its_shadow(more):
    washer = {"type": "washer", "position": [0, 1, 0], "radius": 1, "hole": 0.25, **more}
    places = [(x, 0, 0) for x in (0, 0.24, 0.26, 0.99, 1.01)]
    assert readings(scene_of([{"type": "directional"}], [washer]), places)[:, 0] == pytest.approx([1, 1, 0, 0, 1])


def test_an_outside_shape_that_glows_is_a_light():
    lamp = {"type": "washer", "position": [0, 1, 0], "normal": [0, -1, 0], "material": matte(0, emissive=1)}
    assert_meters(scene_of([], [lamp]), [(0, 0, 0)], UP, [np.pi * (1 / 2 - 0.25 / 1.25)], slack=1e-3)


def test_an_outside_brdf_is_sampled_without_help(kinds):
    cloth = kinds["velvet"].Velvet(diffuse=0.02, sheen=0.5, sharpness=8)
    assert harness.chi_square(cloth, unit(60, 20)) > harness.SIGNIFICANCE
    assert cloth.is_isotropic


def test_its_parameters_give_keys_checks_textures_the_schema_and_the_fit(kinds):
    with pytest.raises(raytracer.SceneError, match=r"(?s)sharpness: must be 1 or more.*did you mean `sheen`"):
        scene_of([], [floor({"type": "velvet", "sharpness": 0.5, "shen": 1})])
    with pytest.raises(brdf.BrdfError, match="sharpness must lie between 1 and 50"):
        kinds["velvet"].Velvet(sharpness=0.5)
    jsonschema.validate(yaml_text.parse(EXAMPLE.read_bytes(), ""), json_schema())
    wanted = {"diffuse": [0.2, 0.1, 0.3], "sheen": [0.5, 0.4, 0.3], "sharpness": 6}
    found = brdf.fit(kinds["velvet"].Velvet(**wanted), "velvet").material
    assert found.pop("type") == "velvet"
    assert all(found[name] == pytest.approx(value, abs=2e-3) for name, value in wanted.items())

    def radiance(sheen):
        scene = scene_of(
            [{"type": "directional", "direction": [-1, -1, 0]}], [floor({"type": "velvet", "sheen": sheen})]
        )
        return seen(scene, [(0.25, 1, -0.25), (0.75, 1, -0.25)])

    checked = radiance({"checker": [0.1, 0.7]})
    assert np.allclose(np.sort(checked, axis=0), [radiance(0.1)[0], radiance(0.7)[0]], rtol=1e-6)


def test_a_scene_of_outside_kinds_travels():
    scene = raytracer.load_scene(EXAMPLE, SMALL)
    assert np.array_equal(picture(pickle.loads(pickle.dumps(scene))), picture(scene))


def grey(level):
    @brdf.model("grey")
    class Grey(brdf.Analytic):
        noise: float = 1

        @inline
        def f(self, surface: brdf.Reflectance, to_light: Vec) -> Vec:
            return splat(level * self.noise)

    return Grey


def test_a_checkpoint_notices_an_edit_of_an_outside_kernel_or_parameter(tmp_path):
    def render(level, noise, resume):
        scene = scene_of([{"type": "directional"}], [floor(grey(level)(noise))], **from_above())
        return raytracer.render(scene, samples=2, checkpoint=tmp_path / "a.checkpoint", resume=resume).radiance

    assert render(0.1, 2, False) == pytest.approx(0.2)
    assert render(0.1, 2, True) == pytest.approx(0.2)
    for level, noise in (0.125, 2), (0.1, 3):
        with pytest.raises(raytracer.InputError, match="another scene"):
            render(level, noise, True)


def test_a_changed_parameter_compiles_nothing(kinds, caplog):
    kinds["velvet"].Velvet().albedo(0)
    caplog.clear()
    with caplog.at_level(logging.WARNING, "rayjit"):
        kinds["velvet"].Velvet(sharpness=9, sheen=(0.1, 0.2, 0.3)).albedo(0)
    assert not caplog.text


def test_an_unknown_or_unfinished_kind_is_an_error():
    with pytest.raises(raytracer.SceneError, match="unknown type 'rign'; did you mean `ring`"):
        scene_of([{"type": "rign"}])
    with pytest.raises(ValueError, match="`phong` is a built-in BRDF"):
        brdf.model("phong")(type("Mine", (brdf.Analytic,), {}))
    with pytest.raises(KernelError, match="Blank needs a method `f`"):
        brdf.model("blank")(type("Blank", (brdf.Analytic,), {}))().evaluate(0, 0, 0, 0)
    with pytest.raises(TypeError, match="both `sample_lobe` and `lobe_pdf`, or neither"):
        brdf.model("half")(type("Half", (brdf.Analytic,), {"lobe_pdf": brdf.Blinn.lobe_pdf}))


def test_the_command_line_takes_plugins_also_on_a_cluster(tmp_path):
    words = "-m", "raytracer", "render", EXAMPLE, "--size", "32x18", "--samples", 4
    assert "unknown type 'ring'" in run(*words, folder=tmp_path).stderr
    done = run(*words, *PLUGINS, "-o", "a.npy", "--cluster", "local", "--threads", 1, folder=tmp_path)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(np.load(tmp_path / "a.npy"), picture(raytracer.load_scene(EXAMPLE, SMALL)))


def test_a_broken_plugin_is_reported_with_its_line(tmp_path):
    (tmp_path / "broken.py").write_text("import brdf\nbrdf.modle\n")
    done = run("-m", "raytracer", "schema", "--plugin", "broken.py", folder=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("--plugin broken.py:2: AttributeError") and "Traceback" not in done.stderr


def test_a_built_in_brdf_is_one_new_file(tmp_path):
    for package in ("raytracer", "brdf", "rayjit"):
        shutil.copytree(ROOT / package, tmp_path / package)
    source = (FOLDER / "velvet.py").read_text("utf-8")
    (tmp_path / "brdf/models/velvet.py").write_text(source, "utf-8")
    code = """if True:
        import json, brdf, raytracer
        from brdf.dispatch import BRDFS
        from raytracer.scene.description import json_schema
        velvet = brdf.MODELS["velvet"]
        raytracer.load_scene({"materials": {"cloth": {"type": "velvet", "sheen": 0.1}}})
        value = velvet(diffuse=0.5).evaluate(0, 0, 0, 0)[0]
        print(json.dumps([velvet in BRDFS.built_in, "sharpness" in str(json_schema()), value]))
    """
    done = run("-c", code, folder=tmp_path, PYTHONPATH=str(tmp_path))
    assert json.loads(done.stdout or "0") == [True, True, pytest.approx(0.5 / np.pi)], done.stderr


def lit(material, **more):
    return scene_of([{"type": "environment"}], [floor(material)], **from_above(), **more)


def test_an_own_prepare_keeps_the_sampling_and_runs_once_whatever_the_layers():
    @brdf.model("halved")
    class Halved(brdf.Analytic):
        F0: brdf.Reflectivity = 0.8

        @inline
        def prepare(self, surface: brdf.Reflectance) -> None:
            self.F0 *= 0.5
            surface.lobe_share = 0.5

        @inline
        def f(self, surface: brdf.Reflectance, to_light: Vec) -> Vec:
            return self.F0 * (1.5 * to_light.z / PI)

    scene = lit({"type": "halved", "f0": {"checker": [0.6, 0.6]}})
    assert_rays(scene, [UP], [(0.3, -1, 0)], [0.3], bounces=1)
    assert np.array_equal(picture(scene, layers="albedo"), picture(scene))
    assert harness.chi_square(Halved(), unit(60, 20)) > harness.SIGNIFICANCE


@pytest.mark.parametrize("lighting", ["physical", "classic"])
def test_a_subclass_of_a_built_in_model_is_shaded_by_its_own_f(lighting):
    @brdf.model("dim")
    class Dim(brdf.Lambertian):
        @inline
        def f(self, surface: brdf.Reflectance, to_light: Vec) -> Vec:
            return self.diffuse * (0.5 / PI)

    assert picture(lit(Dim(0.8), lighting=lighting)) == pytest.approx(0.4, rel=1e-4)


def test_a_checkpoint_notices_an_edit_of_a_default_or_of_a_lights_python(kinds, monkeypatch):
    def identity_now():
        scene = scene_of([{"type": "ring"}], [floor({"type": "velvet"})])
        return identity(scene, scene.settings())

    seen_so_far = {identity_now(), identity_now()}
    monkeypatch.setattr(kinds["ring"].Ring, "emitted", lambda *_: extending.COSINE_EMISSION)
    seen_so_far.add(identity_now())
    brdf.model("velvet")(
        type("Velvet", (kinds["velvet"].Velvet,), {"__annotations__": {"sheen": brdf.Reflectivity}, "sheen": 0.1})
    )
    assert len(seen_so_far | {identity_now()}) == 3


def with_density_times(factor):
    @brdf.model("overclaimed")
    class Overclaimed(brdf.Analytic):
        @inline
        def f(self, surface: brdf.Reflectance, to_light: Vec) -> Vec:
            return splat(to_light.z**2 / PI)

        @inline
        def sample_lobe(self, surface: brdf.Reflectance, u: float, v: float) -> Vec:
            return polar(u**0.25, v)

        @inline
        def lobe_pdf(self, surface: brdf.Reflectance, to_light: Vec) -> float:
            return factor * 2.0 * to_light.z**3 / PI

    return Overclaimed()


@pytest.mark.parametrize(("factor", "is_right"), [(1.0, True), (1.02, False)])
def test_a_density_that_its_samples_do_not_follow_is_named(factor, is_right):
    """The lobe has half of the samples, so 1.02 is a bias of 1%."""
    model = with_density_times(factor)
    assert {each.name: each.passed for each in brdf.check(model)}["sampling"] == is_right
    assert any("do not follow `lobe_pdf`" in each for each in model.notices) != is_right


LEVEL = 0.4


def test_a_rebound_constant_reaches_the_next_render_and_checks_print_nothing(monkeypatch, capsys):
    @brdf.model("level")
    class Level(brdf.Analytic):
        @inline
        def f(self, surface: brdf.Reflectance, to_light: Vec) -> Vec:
            print("f")
            return splat(LEVEL / PI)

    sun = {"type": "directional", "irradiance": np.pi}
    scene = raytracer.scene_from_dict(from_above(size=1) | {"lights": [sun], "objects": [floor(Level())]})
    assert raytracer.render(scene, samples=1).radiance.mean() == pytest.approx(0.4, rel=1e-4)
    assert 0 < capsys.readouterr().out.count("f") < 100
    monkeypatch.setitem(globals(), "LEVEL", 0.7)
    assert raytracer.render(scene, samples=1).radiance.mean() == pytest.approx(0.7, rel=1e-4)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("ring.py", "def body(", "def shape(", r"ring.py:\d+: TypeError: Ring needs `body`"),
        ("ring.py", "Body(RingEmitter,", "Body(RingEmitter(),", r"ring.py:\d+: Ring: .* without brackets"),
        ("ring.py", "    dimensions = 1\n    radius", "    radius", r"ring.py:\d+: Ring: .* `dimensions = 1`"),
        ("ring.py", "splat(1.0)", "splat(1.0) and 2", r"ring.py:\d+: `RingEmitter.sample` is not in the kernel"),
        ("washer.py", 'return {"hole": self.hole}', "return {}", r"WasherShape has the fields \['hole'\]"),
        ("washer.py", "self.axes.T * self.radius", "np.eye(4)", "Washer.placement must return a 3 × 3 matrix"),
    ],
)
def test_check_finds_a_mistake_in_a_light_or_a_shape(tmp_path, file, old, new, message):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text((FOLDER / file).read_text().replace(old, new))
    plugins = [word for name in ("velvet", "ring", "washer") for word in ("--plugin", f"{name}.py")]
    command = [sys.executable, "-m", "raytracer", "check", "own_kinds.yml", *plugins]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert re.search(message, done.stderr), done.stderr
