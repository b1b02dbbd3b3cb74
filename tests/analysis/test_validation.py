import pytest

from raytracer.analysis.validation import SUITES, validate
from raytracer.analysis.validation.checks import TESTS
from raytracer.analysis.validation.lights import LIGHTS
from raytracer.scene import lights


@pytest.fixture(scope="module")
def validation():
    return validate()


def test_the_renderer_passes(validation):
    assert validation.passed, str(validation)
    assert sum(check.comparison.error.size for check in validation.checks) <= TESTS


def test_every_light_meets_every_brdf_with_every_estimator(validation):
    kinds = {name for name, kind in lights.LIGHTS.items() if lights.LIGHTS.is_built_in(kind)}
    assert {light["type"] for light in LIGHTS.values()} == kinds
    assert {(check.name, check.estimator) for check in validation.checks} >= {
        (f"{light} on {surface}", estimator)
        for light in LIGHTS
        for surface in ("Lambertian", "Phong", "Blinn", "GGX")
        for estimator in ("area", "solid angle", "default")
    }


@pytest.mark.parametrize(
    ("suite", "bias"),
    [
        ("lights", 0.005),
        ("cie", -0.005),
        ("pictures", 0.005),
        pytest.param("optics", -0.005, marks=pytest.mark.thorough),
    ],
)
def test_half_a_percent_of_bias_fails_every_check(plant_bias, suite, bias):
    plant_bias(bias)
    survivors = {check.name for check in validate([suite]).checks if check.passed}
    assert all(name.startswith("emissive object") for name in survivors)  # the bias is planted in lights alone


def test_a_dropped_cosine_fails_the_command(plant, command, tmp_path):
    plant(lambda light: {"emission": "uniform"} if light.type in ("rectangle", "disk") else {})
    status, printed, _ = command("validate", "laws", "cie")
    assert status == 1
    assert "cosine of emission" in printed
    assert "5.3 area source" in printed
    assert "inverse square" not in printed
    assert "FAILED" in (tmp_path / "renders/validate/report.html").read_text(encoding="utf-8")


def test_the_command_names_its_suites(command):
    assert all(name in "".join(command("validate", "--help")[1].split()) for name in SUITES)
    status, _, complaint = command("validate", "lihgts")
    assert status == 2
    assert "did you mean `lights`" in complaint
