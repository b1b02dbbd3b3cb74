import numpy as np
import pytest

import brdf
from brdf.workbench.points import points_of

TRUE = brdf.Blinn(0.3, 0.2, 20)


@pytest.fixture
def scan(tmp_path):
    """In the plane of incidence, with one reading that is half as bright again."""
    rows = ["theta_v,phi_v,theta_l,phi_l,value"]
    for theta_l in (20, 50):
        for signed in range(-70, 80, 10):
            angles = abs(signed), 180 * (signed > 0), theta_l, 0
            rows.append(",".join(map(str, (*angles, TRUE.evaluate(*angles)[0] * (1.5 if signed == -30 else 1)))))
    (tmp_path / "scan.csv").write_text("\n".join(rows))
    return brdf.load(tmp_path / "scan.csv")


def test_the_dots_are_the_files_own_values_and_survive_saving(scan, tmp_path):
    brdf.save(scan, tmp_path / "scan.npz")
    for model in scan, brdf.load(tmp_path / "scan.npz"):
        places, values = points_of(model, 50, 70, None).in_plane(70)
        assert values[np.isclose(places, -30)] == pytest.approx(1.5 * TRUE.evaluate(30, 0, 50, 0)[0], rel=1e-5)
        assert places[values.argmax()] == pytest.approx(50)


def test_a_plot_is_lit_from_a_measured_angle_or_says_where_one_is(scan):
    def legend(**options):
        axes = brdf.plot(scan, panels="lobes", **options).axes[0]
        return axes.get_title() + " ".join(text.get_text() for text in axes.get_legend().get_texts())

    assert "−50°" in legend()
    assert "nearest light at 20°" in legend(theta=30)
