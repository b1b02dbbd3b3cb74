"""Formulas and `brdf` objects as materials, through every command."""

from pathlib import Path

import numpy as np
import pytest
from support import DOWN, UP, assert_agrees, floor, from_above, matte, picture, saved, scene_of, seen, settled

import brdf
import raytracer
from raytracer.cli import main
from raytracer.errors import DroppedSamplesWarning
from raytracer.scene.reflectance import brdf_of

SCENES = Path(__file__).parents[2] / "scenes"
BLINN = "kd / pi + ks * (n + 2) * (n + 4) / (8 * pi * (2**(-n / 2) + n)) * dot(N, H)**n"
SUN = {"type": "directional", "irradiance": np.pi}
PANEL = {"type": "rectangle", "position": [-1, 1, 0], "size": [1.2, 1.2], "intensity": 4}
RAYS = [(0.5, 0.5, 0), (0.2, 0.5, 0.3)], [(-1, -1, 0), (-0.2, -1, -0.5)]


def formula(text, **parameters):
    return {"type": "formula", "f": text, "parameters": parameters}


@pytest.mark.parametrize("lights", [[PANEL], [{"type": "environment"}]], ids=["panel", "sky"])
@pytest.mark.parametrize("bounces", [0, 2])
def test_blinn_as_a_formula_gives_the_light_of_the_built_in_one(lights, bounces):
    def radiance(material):
        wall = {"type": "rectangle", "position": [-2, 1, 0], "normal": [1, 0, 0], "size": 2, "material": material}
        return settled(scene_of(lights, [floor(material), wall]), *RAYS, kind="ray", bounces=bounces, wanted=7e-4)

    typed, error = radiance(formula(BLINN, kd=[0.4, 0.3, 0.2], ks=0.3, n=200))
    built_in, other_error = radiance({"type": "blinn", "diffuse": [0.4, 0.3, 0.2], "specular": 0.3, "exponent": 200})
    assert_agrees(typed, np.hypot(error, other_error), built_in)


def test_x_is_north_and_y_is_the_normal_across_it():
    material = formula("0.1 + 0.05 * dot(L, X) + 0.02 * dot(L, Y)")
    sun = SUN | {"direction": [-0.6, -0.8, 0]}
    for north, along in {(1, 0, 0): 0.05 * 0.6, (0, 0, 1): 0.02 * 0.6, (0, 0, -1): -0.02 * 0.6}.items():
        assert seen(scene_of([sun], [floor(material, north=north)]), UP) == pytest.approx(np.pi * 0.8 * (0.1 + along))


@pytest.mark.parametrize("spectral", [False, True])
def test_any_parameter_may_be_a_texture(tmp_path, spectral):
    image = {"texture": saved(tmp_path, [[0.2, 0.2, 0.6, 0.6]]), "color": [1, 0.5, 0.25]}
    material = formula("a * b**n / pi", a=image, b={"checker": [0.5, 0.25]}, n=2)
    origins = [(0.25, 1, -0.25), (0.75, 1, -0.25)]
    means, errors = settled(scene_of([SUN], [floor(material)]), origins, DOWN, kind="ray", spectral=spectral)
    assert_agrees(means, errors, np.outer([0.2 * 0.25, 0.6 * 0.0625], [1, 0.5, 0.25]))


def test_textures_can_make_a_formula_anisotropic():
    material = formula("0.1 + (a - b) * dot(L, X)", a={"checker": [0.1, 0.05]}, b={"checker": [0.05, 0.1]})
    scene = scene_of([SUN | {"direction": [0, -0.8, -0.6]}], [floor(material, north=[0, 0, 1])])
    assert seen(scene, (0.25, 1, -0.25)) == pytest.approx(np.pi * 0.8 * (0.1 + 0.05 * 0.6))


def test_ambient_light_and_the_albedo_layer_follow_a_formulas_texture():
    paint = {"checker": [0.2, [0.8, 0.4, 0.1]]}
    typed, built_in = (
        raytracer.render(scene_of([], [floor(each)], ambient=1, **from_above()), samples=1, layers="albedo")
        for each in (formula("kd / pi", kd=paint), matte(paint))
    )
    assert np.allclose(typed.radiance, built_in.radiance, rtol=1e-4)
    assert np.allclose(typed.layers["albedo"], built_in.layers["albedo"], rtol=1e-4)


def test_wavelength_makes_the_scene_spectral():
    lamp = SUN | {"color": {"spectrum": {540: 0, 550: 1, 560: 0}}}
    white, banded = (
        settled(scene_of([lamp], [floor(each)]), UP, DOWN, kind="ray")
        for each in (matte(0.5), formula("(0.5 if 535 < wavelength < 565 else 0) / pi"))
    )
    assert_agrees(banded[0], np.hypot(white[1], banded[1]), white[0])
    assert (
        np.ptp(picture(scene_of([SUN], [floor(formula("wavelength / 3000"))], **from_above()), 16), axis=2).min() > 0.1
    )


def test_any_brdf_object_is_a_material():
    table = brdf.load(SCENES / "brdf/wavy_paint.npz")
    objects = [brdf.Phong(0.3, (0.1, 0.2, 0.3), 9, {0: 0.5, 90: 1}), brdf.Ggx(base_color=0.7, metallic=1), table]
    objects += [brdf.Formula("k * dot(N, H)", k=(0.1, 0.2, 0.3)), brdf.Lambertian(brdf.Spectrum.of([400, 700], [0, 1]))]
    for model in objects:
        for scene in (scene_of([SUN], [floor(model)]), scene_of([SUN], [floor("m")], materials={"m": model})):
            assert seen(scene, UP, spectral=False)[0] == pytest.approx(np.pi * model.evaluate(0, 0, 0, 0), rel=1e-4)
    changed = scene_of([], materials={"m": objects[3]}).changed({"materials.m.parameters.k": 0.25})
    assert "k: 0.25" in changed.to_yaml()
    with pytest.raises(raytracer.SceneError, match=r"brdf\.save"):
        scene_of([], [floor(table)]).to_yaml()


@pytest.mark.parametrize("color", [[1, 0.5, 0.25], {"checker": [[1, 0.5, 0.25], 0]}], ids=["rgb", "texture"])
def test_color_multiplies_a_table(color):
    def radiance(**more):
        material = {"type": "tabulated", "file": str(SCENES / "brdf/brushed_steel.npz"), **more}
        return seen(scene_of([PANEL], [floor(material)]), (0.25, 0.5, -0.25), light_samples=16)[0]

    assert radiance(color=color) == pytest.approx(radiance() * [1, 0.5, 0.25], rel=0.02)


def test_samples_that_are_not_finite_are_counted_and_never_pass_in_silence(tmp_path):
    half_lost = floor(formula("0.1 * sqrt(k - 0.5)", k={"checker": [0, 1]}))
    scene = scene_of([SUN], [half_lost], sensors=[{"position": [0, 1, 0], "normal": DOWN}], **from_above())
    assert "at its darkest texel, f is not finite in 100% of directions" in scene.notices[0]
    settings = {"samples": 4, "adaptive": False, "checkpoint": tmp_path / "a.checkpoint"}
    for more in ({}, {"resume": True}):
        with pytest.warns(DroppedSamplesWarning, match="^128 samples"):
            result = raytracer.render(scene, **settings, **more)
        assert result.dropped_samples == 128 and "128 samples dropped" in repr(result)
    with pytest.warns(DroppedSamplesWarning):
        assert raytracer.render(scene.changed({"lighting": "classic"}), samples=1).dropped_samples == 32
    with pytest.warns(DroppedSamplesWarning) as caught:
        measured = raytracer.measure(scene.changed({"render.bounces": 1}), error=0.05)
    assert len(caught) == 1 and any("not finite" in note for note in measured.notes)


SCENE = """\
image: {width: 24, height: 16}
lights: [{name: key, type: disk, position: [0, 2, 0], radius: 0.3}]
materials:
  paint:
    type: formula
    parameters: {kd: [0.5, 0.3, 0.2], ks: 0.2, n: 30}
    f: |
      lobe = (n + 8) / (8 * pi) * dot(N, H)**n
      kd / pi + ks * lobe
objects: [{type: plane, material: paint}]
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("s.yaml").write_text(SCENE)
    return lambda *words: (main(list(words)), *capsys.readouterr())


def test_a_mistake_points_into_the_scenes_file(command):
    Path("s.yaml").write_text(SCENE.replace("ks * lobe", "ks * lobee"))
    said = "s.yaml:9: materials.paint.f: line 2, column 16: unknown name `lobee`; did you mean `lobe`?\n"
    assert command("render", "s.yaml") == (2, "", said)


def test_the_text_is_never_run(command):
    status, _, said = command("check", "s.yaml", "--set", "materials.paint.f=open('made', 'w')")
    assert status == 2 and "unknown function `open`" in said and not Path("made").exists()


def test_a_flaw_is_a_notice_with_its_line(command):
    status, _, said = command("check", "s.yaml", "--set", "materials.paint.parameters.ks=0.9")
    assert status == 0 and "notice: s.yaml:4: materials.paint: it reflects more than arrives" in said


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("render s.yaml --samples 2 --write-scene again.yaml", "24 × 16"),
        ("measure s.yaml --bounces 1 --set sensors=[{position:\t[0,1,0],normal:\t[0,-1,0]}]", "sensor0"),
        ("converge s.yaml --no-pictures --max-samples 1024", "No bias"),
        ("exact s.yaml --size 8x6 -o e.npy", "error under"),
        ("study s.yaml --vary materials.paint.parameters.n=5,50 --samples 2", "2 pictures"),
        ("brdf info s.yaml", "isotropic"),
        ("brdf check s.yaml:paint", "ok      reciprocity"),
        ("brdf plot s.yaml --panels lobes,weight", "s-brdf.png"),
        ("brdf convert s.yaml t.npz --nodes 32 1 8 8", "t.npz"),
        ("brdf fit s.yaml --model s.yaml", "parameters: {kd: [0.5, 0.3, 0.2], ks: 0.2, n: 30.0}"),
    ],
    ids=lambda each: each.split(" s.yaml")[0] if "s.yaml" in each else "",
)
def test_every_command_takes_a_formula(command, words, expected):
    status, output, errors = command(*words.split(" "))
    assert status == 0 and expected in output, (output, errors)
    if "again" in words:
        assert (
            raytracer.load_scene("again.yaml").description.materials
            == raytracer.load_scene("s.yaml").description.materials
        )


def floor_file(tmp_path, material):
    path = tmp_path / "floor.yaml"
    path.write_text(f"objects:\n- type: plane\n  material:\n    type: formula\n    {material}\n")
    return path


@pytest.mark.parametrize(
    ("keys", "albedo"),
    [
        ("f: 'a = 0.25  # as PyYAML\n      writes it\n\n      a / pi'", [0.25] * 3),
        ("f: a = 0.25;\n      a / pi", [0.25] * 3),
        ("f: >\n      a = 0.25  # matte\n\n      a / pi", [0.25] * 3),
        ("f: 0.25", [0.25 * np.pi] * 3),
        ("f: >\n      0.25 / pi  # matte", [0.25] * 3),
        ("f: >\n      0.25 / pi\n      + 0.25 / pi * (theta_l >= 0)", [0.5] * 3),
        ("f: -c / pi\n    parameters: {c: [-0.1, -0.2, -0.3]}", [0.1, 0.2, 0.3]),
    ],
)
def test_a_formula_as_people_type_it(tmp_path, keys, albedo):
    scene = raytracer.load_scene(floor_file(tmp_path, keys))
    [(_, material)] = scene.description.used_materials()
    assert brdf_of(material, scene.palette()).albedo(20) == pytest.approx(albedo, 1e-3)


@pytest.mark.parametrize("keys", ["f: >\n      0.2 / pi  # matte\n      + 0.1", "f:\n      a = 0.2\n      a / pi"])
def test_lines_that_yaml_joins_are_refused_where_that_changes_the_formula(tmp_path, keys):
    with pytest.raises(raytracer.SceneError, match=r"floor.yaml:5: .*start with `f: \|`"):
        raytracer.load_scene(floor_file(tmp_path, keys))
