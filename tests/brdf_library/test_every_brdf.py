"""One harness for every kind of BRDF. A new kind adds a line to FORMULAS or TABLES."""

import pickle
from functools import cache

import numpy as np
import pytest
from brdf_library import formulas, harness, specimens
from brdf_library.formulas import unit

import brdf
from brdf.models.rgl import Rgl

RED, CURVE = (0.5, 0.2, 0.1), {0: 0.3, 60: 0.4, 90: 1}
GLOSSY = {"diffuse": RED, "specular": (0.2, 0.3, 0.4)}
FORMULAS = {
    "lambertian": (brdf.Lambertian, formulas.lambertian, {"diffuse": RED}),
    "phong": (brdf.Phong, formulas.phong, {**GLOSSY, "exponent": 200}),
    "phong curve": (brdf.Phong, formulas.phong, {**GLOSSY, "exponent": 3, "specular_weight": CURVE}),
    "blinn": (brdf.Blinn, formulas.blinn, {**GLOSSY, "exponent": 4}),
    "blinn schlick": (brdf.Blinn, formulas.blinn, {**GLOSSY, "exponent": 500, "specular_weight": "schlick"}),
    "ggx": (brdf.Ggx, formulas.ggx, {**GLOSSY, "roughness": 0.25}),
    "ggx dielectric": (
        brdf.Ggx,
        formulas.ggx,
        {"base_color": RED, "metallic": 0.3, "roughness": 0.6, "dielectric": 0.2},
    ),
    "ggx metallic": (brdf.Ggx, formulas.ggx, {"base_color": RED, "metallic": 0.7, "roughness": 0.6}),
}
TABLES = {
    "half-vector": lambda: brdf.tabulate(specimen("ggx")),
    "plain": lambda: brdf.tabulate(specimen("blinn"), layout="plain"),
    "brushed": lambda: brdf.tabulate(formulas.ward),
    "brushed plain": lambda: brdf.tabulate(formulas.ward, layout="plain", axes=(10, 24, 10, 24)),
    "spectral": lambda: brdf.tabulate(specimens.paint, wavelengths=specimens.BANDS, axes=(40, 1, 12, 12)),
    "rgl spectral": lambda: Rgl(specimens.rgl_fields(spectral=True)),
    "rgl anisotropic": lambda: Rgl(specimens.rgl_fields(span=180)),
}
REAL = [
    *(f"rgl/{name}_rgb.bsdf" for name in ("aurora_white", "chm_orange", "cm_military_green", "vch_silk_blue")),
    "rgl/irid_flake_paint1_fine_rgb.bsdf",
    *(f"astm/{name}.astm" for name in ("cayman", "garnet_red", "krylon_blue")),
    "other/mystique.brdf",
    *(f"zemax/{name}.bsdf" for name in ("AnoBlackEC1onAlum", "BrownVinyl", "IMX455")),
]
VIEWERS = unit([12, 71], [195, 45])


@cache
def specimen(name):
    return TABLES[name]() if name in TABLES else FORMULAS[name][0](**FORMULAS[name][2])


@pytest.fixture(params=[*FORMULAS, *TABLES, *REAL])
def model(request):
    return request.getfixturevalue("real")(request.param) if request.param in REAL else specimen(request.param)


def test_samples_follow_the_pdf(model):
    for to_viewer in VIEWERS:
        assert harness.chi_square(model, to_viewer) > harness.SIGNIFICANCE


def test_sampling_finds_all_the_light_with_little_noise(model):
    mean, error = harness.sampled_albedo(model, VIEWERS[1])
    integral = harness.integrated_albedo(model, VIEWERS[1], count=240)
    assert (np.abs(mean - integral) < 4.5 * error + 1e-3 * integral.max()).all()
    assert error.max() * np.sqrt(100_000) < 3 * integral.max()


def test_finite_at_the_pole_the_horizon_and_backscatter(model):
    theta_v, phi_v, theta_l, phi_l = specimens.mesh(*[[0, 1e-4, 45, 89.999, 90], [0, 90, 180, 360]] * 2).T
    to_viewer, to_light = unit(theta_v, phi_v), unit(theta_l, phi_l)
    assert np.isfinite(model.evaluate_directions(to_viewer, to_light)).all()
    assert np.isfinite(model.evaluate_directions(to_viewer, to_light, [[1], [555], [1e9]])).all()
    assert np.isfinite(model.pdf(to_viewer, to_light)).all()
    assert np.isfinite(model.sample(to_viewer, [[0], [0], [1], [1]], [[0], [1], [0], [1]])).all()
    assert not model.evaluate([30, 100], 0, [100, 30], 180).any()


@pytest.mark.parametrize("name", FORMULAS)
def test_matches_its_formula(name):
    _, formula, settings = FORMULAS[name]
    pairs = formulas.random_pairs(2000)
    assert np.allclose(specimen(name).evaluate_directions(*pairs), formula(*pairs, **settings), rtol=5e-4, atol=0)


@pytest.mark.parametrize("name", [*FORMULAS, "half-vector", "plain", "brushed", "spectral"])
def test_reciprocal(name):
    assert harness.asymmetry(specimen(name)) < 1e-3


@pytest.mark.parametrize("kind", [brdf.Phong, brdf.Blinn])
@pytest.mark.parametrize("exponent", [1, 20, 2000])
def test_a_white_lobe_reflects_all_head_on_and_never_more(kind, exponent):
    white = kind(diffuse=0, specular=1, exponent=exponent)
    albedos = [harness.integrated_albedo(white, unit(theta, 0), count=400)[0] for theta in (0, 30, 60, 85)]
    assert albedos[0] == pytest.approx(1, abs=1e-3)
    assert max(albedos) < 1.001


@pytest.mark.parametrize("roughness", [0.1, 0.5, 1])
def test_white_metal_makes_no_energy(roughness):
    metal = brdf.Ggx(base_color=1, metallic=1, roughness=roughness)
    albedos = [harness.integrated_albedo(metal, unit(theta, 0), count=400)[0] for theta in (0, 45, 80)]
    assert max(albedos) < 1.002
    assert albedos[0] == pytest.approx({0.1: 1, 0.5: 0.916, 1: 1 - np.log(2)}[roughness], abs=3e-3)


@pytest.mark.parametrize("name", ["lambertian", "phong", "brushed plain", "rgl spectral"])
def test_albedo_is_the_integral_over_viewers(name):
    wanted = harness.integrated_albedo(specimen(name), unit(50, 70), fixed_is_light=True)
    assert np.allclose(specimen(name).albedo(50, 70), wanted, rtol=2e-3)


@pytest.mark.parametrize("rule", [None, "schlick", CURVE])
def test_specular_weight(rule):
    theta = np.linspace(0, 90, 19)
    found = brdf.Blinn(specular=RED, specular_weight=rule).weight(theta)
    assert np.allclose(found, formulas.weight(RED, rule, np.cos(np.radians(theta))[:, None]), atol=1e-5)


@pytest.mark.parametrize("name", ["phong curve", "spectral", "rgl spectral"])
def test_survives_pickling_after_use(name):
    before = specimen(name).evaluate(20, 10, 30, 170, 500)
    assert pickle.loads(pickle.dumps(specimen(name))).evaluate(20, 10, 30, 170, 500) == before


class Faulty:
    """A Blinn lobe, with one method spoilt."""

    def __init__(self, **spoilt):
        self._sound = specimen("blinn")
        for name, spoil in spoilt.items():
            setattr(
                self, name, lambda *arguments, name=name, spoil=spoil: spoil(getattr(self._sound, name), *arguments)
            )

    def __getattr__(self, name):
        return getattr(self._sound, name)


@pytest.mark.parametrize(
    "fault",
    [
        {"pdf": lambda pdf, *pair: 1.01 * pdf(*pair)},
        {"pdf": lambda pdf, *pair: 0.99 * pdf(*pair)},
        {"sample": lambda sample, viewer, u, v: sample(viewer, u, v**1.05)},
    ],
)
def test_the_harness_catches_bad_sampling(fault):
    assert harness.chi_square(Faulty(**fault), VIEWERS[0]) < harness.SIGNIFICANCE


def test_the_harness_catches_one_percent_of_asymmetry_or_energy():
    def lopsided(evaluate, to_viewer, to_light, *rest):
        return evaluate(to_viewer, to_light, *rest) * (1 + 0.01 * to_light[..., 2:])

    assert harness.asymmetry(Faulty(evaluate_directions=lopsided)) > 1e-3
    too_white = brdf.Table([[0]] * 4, np.full((1, 1, 1, 1), 1.01 / np.pi))
    assert harness.integrated_albedo(too_white, VIEWERS[1]).min() > 1.002
