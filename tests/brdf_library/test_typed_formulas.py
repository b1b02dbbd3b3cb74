"""Formulas that are typed as text: their grammar, their values, their flaws and their fit."""

import math
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pytest
from brdf_library import formulas, harness
from brdf_library.formulas import unit

import brdf
from brdf.errors import FormulaError
from brdf.formulas import machine_code
from brdf.formulas.grammar import FUNCTIONS, MAX_DEPTH, MAX_LENGTH
from raytracer.scene import yaml_text

EXAMPLES = Path(__file__).parents[2] / "scenes/formulas"
BLINN = "kd / pi + ks * (n + 2) * (n + 4) / (8 * pi * (2**(-n / 2) + n)) * dot(N, H)**n"
TO_VIEWER, TO_LIGHT = formulas.random_pairs(300, steepest=85)


def example(name):
    material = next(iter(yaml_text.parse((EXAMPLES / f"{name}.yaml").read_bytes(), name)["materials"].values()))
    return brdf.Formula(material["f"], **material["parameters"])


def by_python(text, to_viewer, to_light, **parameters):
    """Python's own meaning of a formula, for one pair of directions."""
    viewer, light = (np.float32(each).astype(float) for each in (to_viewer, to_light))
    viewer, light = viewer / np.linalg.norm(viewer), light / np.linalg.norm(light)
    names = dict(zip("XYN", np.eye(3), strict=True)) | {"L": light, "V": viewer, "R": light * (-1, -1, 1)}
    names["H"] = (light + viewer) / np.linalg.norm(light + viewer)
    for letter, (x, y, z) in {"l": light, "v": viewer}.items():
        names |= {f"theta_{letter}": math.acos(z), f"phi_{letter}": math.atan2(y, x) % math.tau}
    names |= vars(math) | {"dot": lambda a, b: float(a @ b)} | parameters
    *assignments, last = text.strip().splitlines()
    exec("\n".join(assignments), names)
    return eval(last, names)


def assert_as_in_python(text, count=40, **parameters):
    found = brdf.Formula(text, **parameters).evaluate_directions(TO_VIEWER[:count], TO_LIGHT[:count])
    for channel in range(3):
        numbers = {name: float(np.broadcast_to(np.float32(value), 3)[channel]) for name, value in parameters.items()}
        wanted = [by_python(text, *pair, **numbers) for pair in zip(TO_VIEWER[:count], TO_LIGHT[:count], strict=True)]
        assert found[:, channel] == pytest.approx(wanted, rel=1e-6, abs=1e-9), text


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"dot"}))
def test_each_function_is_that_of_math(name):
    for first in ("dot(N, L) * 0.9", "k * dot(N, V)"):
        first += " + 1" if name == "acosh" else " * 7 - 3" if name in ("floor", "ceil", "trunc", "abs", "fabs") else ""
        assert_as_in_python(f"{name}({', '.join([first, 'theta_v + k'][: FUNCTIONS[name][0]])})", k=(0.25, 0.5, 0.75))


@pytest.mark.parametrize(
    "text",
    [
        "theta_l + 2 * phi_l + 3 * theta_v + 5 * phi_v",
        "sin(theta_l) + 2 * cos(theta_v) + tan(theta_l)",
        "dot(R, V) + 2 * dot(H, X) + 3 * dot(H, Y) + dot(L + V, N) + dot(-L, 2 * V - H / k)",
        "1 if 0.2 < dot(N, L) <= 0.7 and not dot(N, V) > 0.5 or k == 0.5 else 2 + (phi_l != 0) * (phi_v >= 3)",
        "phi_l // 0.7 + (-phi_v) % 0.4 + log(theta_l + 1, 2) + hypot(k, 1, 2) + max(k, theta_v, 0.6)",
        "(-theta_l)**3 + theta_v**-2 + k**0.5 + 2**-k + k**0 + dot(N, L)**17",
        "V = dot(N, V)\nV *= k\na = b = V + 1\na * b  # names may be bound again",
        "k",
        "3",
        "\n".join(["t = 0", *(f"t += (k + {i}) * theta_v * dot(N, L)**{i}" for i in range(40)), "t"]),
    ],
    ids=range(10),
)
def test_the_grammar_means_what_it_does_in_python(text):
    assert_as_in_python(text, k=(0.25, 0.5, 0.75))


def random_expression(generator, depth):
    if not depth:
        return generator.choice(["k", "n", "1.5", "2", "dot(N, L)", "dot(H, V)", "dot(R, X)", "theta_v", "phi_l"])
    a, b, c = (random_expression(generator, generator.randrange(depth)) for _ in range(3))
    forms = f"({a} + {b})", f"({a} - {b})", f"{a} * {b}", f"{a} / (1 + abs({b}))", f"-{a}", f"({a})**2", f"cos({a})"
    return generator.choice([*forms, f"min({a}, {b})", f"({a} if {b} > 0.77 else {c})", f"(1 + abs({a}))**tanh({b})"])


@pytest.mark.parametrize("seed", range(25))
def test_random_formulas_mean_what_they_do_in_python(seed):
    assert_as_in_python(random_expression(random.Random(seed), 6), count=10, k=(0.25, 0.5, 0.875), n=-3)


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("a = 1\nkd * dot(N, L) / pie", 2, 18, "unknown name `pie`; did you mean `pi`"),
        ("coss(theta_l)", 1, 1, "unknown function `coss`; did you mean `cos`"),
        ("dot(n, L)", 1, 5, "did you mean `N`"),
        ("import os\nkd", 1, 1, "cannot import"),
        ("a = 1\nfrom math import cos\nkd", 2, 1, "cannot import"),
        ("kd * __import__('os')", 1, 6, "unknown function `__import__`"),
        ("kd * L.z", 1, 6, "no attributes"),
        ("2 * math.cos(theta_l)", 1, 5, "no attributes"),
        ("kd.real = 1\nkd", 1, 1, "no attributes"),
        ("for i in L:\n  a = 1\nkd", 1, 1, "no loops"),
        ("a = 1\nwhile a: a = 0", 2, 1, "no loops"),
        ("max([x for x in L], 1)", 1, 5, "no loops"),
        ("(lambda: 1)()", 1, 2, "cannot define functions"),
        ("kd * L[2]", 1, 6, "no subscripts"),
        ("kd * 'text'", 1, 6, "only numbers"),
        ("(a := 1)", 1, 2, "only numbers"),
        ("dot(N, L)^2", 1, 1, r"write \*\* for a power"),
        ("kd * N", 1, 1, "a vector, where a number"),
        ("N * L", 1, 1, r"dot\(a, b\)"),
        ("dot(N, kd)", 1, 8, "takes vectors"),
        ("cos(1, 2)", 1, 1, "takes 1 argument"),
        ("kd (1 + kd)", 1, 1, "to multiply"),
        ("f = kd / pi", 1, 1, "the last line must be the expression"),
        ("kd / pi\n+ 1", 1, 1, "only the last line"),
        ("a = 1\nkd * (1 +", 2, 6, "never closed"),
        ("θ = 1\nθ * θ + ф", 2, 9, "unknown name"),
        ("\n    a = 1\n    a + b\n", 3, 9, "unknown name `b`"),
        ("", 1, 1, "empty"),
        ("1e999", 1, 1, "too large"),
        ("kd" + " + 1" * (MAX_DEPTH + 5), 1, 1, "limit"),
        ("-" * 9000 + "1", 1, None, "limit"),
        ("1 " * MAX_LENGTH, 1, 1, "limit"),
    ],
    ids=range(32),
)
def test_a_mistake_is_refused_with_its_line_and_column(text, line, column, cause):
    with pytest.raises(FormulaError, match=cause) as refusal:
        brdf.Formula(text, kd=0.5)
    assert (refusal.value.line, refusal.value.column) == (line, column or refusal.value.column)
    assert f"line {line}, column" in str(refusal.value)


def test_damaged_text_is_refused_or_compiles():
    generator, refused = random.Random(0), 0
    for _ in range(150):
        letters = list(example("cook_torrance").text)
        letters[generator.randrange(len(letters))] = generator.choice("()[]{},.:;=*@\\'\"#\n\t\0 −é1xN")
        try:
            brdf.Formula("".join(letters), F0=0.5, m=0.2).evaluate(10, 0, 20, 30)
        except FormulaError:
            refused += 1
    assert 50 < refused < 150


@pytest.mark.parametrize("parameters", [{"N": 1}, {"a b": 1}, {"k": "red"}, {"k": [1, 2]}, {"k": math.nan}])
def test_a_bad_parameter_is_refused_by_name(parameters):
    with pytest.raises(brdf.BrdfError, match=f"^{next(iter(parameters))} "):
        brdf.Formula("1", **parameters)


def test_a_changed_parameter_compiles_nothing(monkeypatch):
    formula = brdf.Formula(BLINN, kd=0.5, ks=0.2, n=40)
    formula.albedo(0)
    monkeypatch.setattr(machine_code, "compile_formula", None)
    for changed in (formula.changed(n=7), formula.changed(kd=(0.1, 0.2, 0.3)), brdf.Formula(BLINN, n=9, ks=0.1, kd=0)):
        same = brdf.Blinn(*(changed.parameters[name] for name in ("kd", "ks", "n")))
        assert np.allclose(*(each.evaluate_directions(TO_VIEWER, TO_LIGHT) for each in (changed, same)), rtol=1e-5)


def test_rounding_gives_no_nan_where_directions_meet():
    formula = brdf.Formula("acos(dot(L, V)) + sqrt(1 - dot(H, L)**2) + asin(dot(N, H)) + sqrt(1 - cos(theta_l)**2)")
    assert np.isfinite(formula.evaluate_directions(TO_LIGHT, TO_LIGHT)).all()


def test_a_narrow_lobe_keeps_its_precision():
    ggx = brdf.Formula("a**2 / (pi * (dot(N, H)**2 * (a**2 - 1) + 1)**2)", a=2**-12)
    tilt = np.radians(0.01)
    wanted = 2**-24 / (np.pi * (np.sin(tilt) ** 2 + 2**-24 * np.cos(tilt) ** 2) ** 2)
    assert ggx.evaluate(0, 0, 0.02, 0)[0] == pytest.approx(wanted, rel=1e-5)


def test_wavelength_makes_it_spectral_and_rgb_is_its_look_under_daylight():
    ramp = brdf.Spectrum.of([360, 830], [0.36, 0.83])
    for formula in (brdf.Formula("wavelength / 1000 / pi"), brdf.Formula("k / pi", k=ramp)):
        assert formula.is_spectral
        assert formula.evaluate(20, 0, 30, 0, [450, 650]) == pytest.approx(np.array([0.45, 0.65]) / np.pi)
        assert formula.evaluate(20, 0, 30, 0) == pytest.approx(brdf.Lambertian(ramp).evaluate(20, 0, 30, 0), rel=1e-3)


@pytest.mark.parametrize(("name", "is_isotropic"), [("oren_nayar", True), ("cook_torrance", True), ("ward", False)])
def test_the_examples_are_sound_and_sampled_well(name, is_isotropic):
    formula = example(name)
    assert formula.is_isotropic == is_isotropic
    assert formula.notices == ()
    assert all(finding.passed for finding in brdf.check(formula))
    assert pickle.loads(pickle.dumps(formula)) == formula
    for to_viewer in unit([15, 65], [200, 40]):
        assert harness.chi_square(formula, to_viewer) > harness.SIGNIFICANCE
        mean, error = harness.sampled_albedo(formula, to_viewer)
        integral = harness.integrated_albedo(formula, to_viewer, count=300)
        assert (np.abs(mean - integral) < 4.5 * error + 1e-3 * integral).all()
        assert error.max() * np.sqrt(100_000) < 1.5 * integral.max()


def test_the_examples_are_the_published_formulas():
    (xv, yv, zv), (xl, yl, zl) = TO_VIEWER.T, TO_LIGHT.T
    half = (TO_VIEWER + TO_LIGHT) / np.linalg.norm(TO_VIEWER + TO_LIGHT, axis=1, keepdims=True)
    tangent, turn, opening = np.tan(np.arccos(half[:, 2])), np.arctan2(half[:, 1], half[:, 0]), (half * TO_LIGHT).sum(1)
    a, b = 1 - 0.18 / 0.69, 0.45 * 0.36 / 0.45
    lobe = np.exp(-(tangent**2) * (np.cos(turn) ** 2 / 0.06**2 + np.sin(turn) ** 2 / 0.3**2))
    beckmann = np.exp(-((tangent / 0.25) ** 2)) / (np.pi * 0.25**2 * half[:, 2] ** 4)
    masking = np.min([zl**0, 2 * half[:, 2] * zv / opening, 2 * half[:, 2] * zl / opening], axis=0)
    reds = {
        "oren_nayar": 0.75 / np.pi * (a + b * np.maximum(xv * xl + yv * yl, 0) / np.maximum(zv, zl)),
        "ward": 0.1 / np.pi + 0.35 * lobe / (4 * np.pi * 0.06 * 0.3 * np.sqrt(zl * zv)),
        "cook_torrance": 0.2375 / np.pi
        + 0.75 * beckmann * masking * (0.95 + 0.05 * (1 - opening) ** 5) / (4 * zl * zv),
    }
    for name, wanted in reds.items():
        assert example(name).evaluate_directions(TO_VIEWER, TO_LIGHT)[:, 0] == pytest.approx(
            wanted, rel=1e-4, abs=1e-20
        )


def angles_in(notice):
    return {name: float(value) for name, value in re.findall(r"([θφ][lv]) = ([-\d.e]+)°", notice)}


@pytest.mark.parametrize(
    ("text", "words", "is_flawed"),
    [
        ("0.2 * (dot(N, L) + dot(N, V) - 0.5)", "f is negative", lambda value: value < 0),
        ("-1 if dot(N, H) > 0.9999 else 0.1", "f is negative", lambda value: value < 0),
        ("-1 if 0.56 < theta_l < 0.73 else 0.1", "f is negative", lambda value: value < 0),
        ("0.1 * sqrt(cos(theta_l) - 0.05)", "f is not finite", np.isnan),
        ("0.1 * sqrt(dot(L, V) + 0.5)", "f is not finite", np.isnan),
        ("0.1 / max(dot(N, H) - 0.5, 0) if dot(H, X) > 0.9 else 0.1", "f is not finite", np.isinf),
    ],
)
def test_a_flaw_is_named_with_angles_at_which_it_occurs(text, words, is_flawed):
    formula = brdf.Formula(text)
    (notice,) = (each for each in formula.notices if each.startswith(words))
    at = angles_in(notice)
    assert is_flawed(formula.evaluate(at["θv"], at["φv"], at["θl"], at["φl"])).all()
    finding = brdf.check(formula)[0]
    assert not finding.passed and finding.detail.startswith(notice.partition(":")[0])


def test_one_percent_too_much_light_is_named_with_its_angle():
    (notice,) = brdf.Formula("(0.5 + 0.51 * dot(N, L)) / pi").notices
    assert notice == "it reflects more than arrives: its albedo is 1.010 when lit from θl = 0°"
    assert brdf.Formula("1 / pi").notices == ()
    assert "at 780 nm" in brdf.Formula("wavelength / 700 / pi").notices[0]


def test_a_formula_is_held_to_exact_reciprocity():
    finding = brdf.check(brdf.Formula("(0.3 + 0.01 * dot(N, V)) / pi"))[1]
    assert not finding.passed and angles_in(finding.detail).keys() == {"θl", "φl", "θv", "φv"}


@pytest.mark.parametrize(("cosine", "is_reciprocal"), [("dot(N, V)", False), ("dot(H, V)", True)])
def test_fresnel_must_be_taken_at_the_half_vector(cosine, is_reciprocal):
    model = brdf.Formula(f"0.5 / pi + (0.04 + 0.96 * (1 - {cosine})**5) * 4 * dot(N, H)**100")
    assert brdf.check(model)[1].passed == is_reciprocal


def test_fit_finds_a_formulas_parameters():
    wanted = example("ward")
    found = brdf.fit(wanted, wanted.changed(kd=(0.5, 0.5, 0.5), ks=0.05, ax=0.2, ay=0.15))
    assert found.error < 1e-3
    assert all(
        found.model.parameters[name] == pytest.approx(value, rel=2e-3) for name, value in wanted.parameters.items()
    )
    assert yaml_text.parse(found.yaml, "") == found.material


def test_fit_finds_a_formula_in_a_table():
    table = brdf.tabulate(brdf.Blinn((0.3, 0.2, 0.1), 0.25, 150))
    found = brdf.fit(table, brdf.Formula(BLINN, kd=(0.5, 0.5, 0.5), ks=0.5, n=10)).model.parameters
    assert (*found["kd"], found["ks"], found["n"]) == pytest.approx((0.3, 0.2, 0.1, 0.25, 150), rel=0.01)


RETROREFLECTOR = "(n + 2) / (2 * pi) * max(dot(L, V), 0)**n"  # its albedo is cos θ, while the lobe clears the horizon


@pytest.mark.parametrize("exponent", [50, 2000, 50_000])
def test_the_albedo_of_a_narrow_lobe_is_exact_forwards_and_backwards(exponent):
    zeniths = np.array([0, 2, 30, 55])
    for text in RETROREFLECTOR, RETROREFLECTOR.replace("L", "R"):
        assert brdf.Formula(text, n=exponent).albedo(zeniths)[:, 0] == pytest.approx(np.cos(np.radians(zeniths)), 1e-3)


STRAY_BEAM = """aim = sin(t) * (cos(p) * dot(V, X) + sin(p) * dot(V, Y)) + cos(t) * dot(V, N)
0.3 / pi + k * (n + 2) / (2 * pi) * max(aim, 0)**n / cos(t)"""  # its albedo is 0.3 + k


@pytest.mark.parametrize("exponent", [300, 20_000])
def test_the_albedo_of_a_narrow_lobe_is_exact_in_any_direction(exponent):
    for t, p, theta in np.random.default_rng(0).random((8, 3)) * (1.2, 6.28, 80):
        model = brdf.Formula(STRAY_BEAM, k=0.5, n=exponent, t=t, p=p)
        assert model.albedo(theta)[0] == pytest.approx(0.8, rel=2e-3)


def test_a_beam_in_any_direction_that_gains_energy_is_named():
    model = brdf.Formula(STRAY_BEAM, k=0.72, n=3000, t=0.9, p=2)
    assert "its albedo is 1.02" in model.notices[0] and not model.changed(k=0.69).notices


def test_a_retroreflector_that_gains_energy_is_named():
    model = brdf.Formula(f"1.3 * {RETROREFLECTOR} * (theta_l > 0.6) / dot(N, L)", n=2000)
    assert "its albedo is 1.30" in model.notices[0]


def test_the_table_of_a_retroreflector_keeps_its_albedo_or_says_that_it_does_not():
    model = brdf.Formula(f"0.8 * {RETROREFLECTOR}", n=2000)
    table = brdf.tabulate(model)
    assert table.albedo([0, 30, 60]) == pytest.approx(model.albedo([0, 30, 60]), 0.015) and not table.notices
    assert "needs more nodes" in brdf.tabulate(model, axes=(32, 1, 12, 24)).notices[-1]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("cos(theta_i)", "`theta_l`"),
        ("N·L", r"`dot\(N, L\)`"),
        ("1 / π", "`pi`"),
        ("lambda / 500", "write `wavelength`"),
        ("2pi", r"write \*"),
        ("a = 1 / pi\n+ 0.1 * a", "go on from the line before"),
    ],
)
def test_the_notation_of_papers_gets_the_right_hint(text, hint):
    with pytest.raises(brdf.BrdfError, match=hint):
        brdf.Formula(text)


def test_a_formula_that_is_not_finite_is_plotted(tmp_path):
    brdf.plot({"pole": brdf.Formula("0.01 / sin(theta_v)")}, tmp_path / "a.png", panels=["lobes", "map"])
    assert (tmp_path / "a.png").stat().st_size > 10_000
