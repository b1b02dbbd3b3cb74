"""Files written to each format, from surfaces whose true values are known."""

import json
import struct

import numpy as np
from brdf_library import formulas


def paint(theta_v, phi_v, theta_l, phi_l, wavelength=550):
    """Smooth, glossy, reciprocal, and redder than grey."""
    pair = np.broadcast_arrays(formulas.unit(theta_v, phi_v), formulas.unit(theta_l, phi_l))
    return formulas.blinn(*pair, 0.3, 0.15, 20)[..., 0] * np.asarray(wavelength) / 700


def mesh(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes)).astype(float)


def csv_text(header, rows, separator=","):
    return (
        "\n".join([header.replace(",", separator), *(separator.join(f"{x:.8g}" for x in row) for row in rows)]) + "\n"
    )


def grid_rows():
    """θv, φv, θl, φl, λ, f: a full grid of random values."""
    keys = mesh([0, 20, 50, 90], [0, 90, 200], [10, 35.5, 80], [0, 120, 240], [400, 550, 700])
    return np.column_stack([keys, np.random.default_rng(3).uniform(0.05, 0.15, len(keys)).round(5)])


GRID_HEADER = "theta_v,phi_v,theta_l,phi_l,wavelength,value"
BANDS = 450, 550, 650


def goniometer_rows(step=10):
    """θl, φl, θv, φv and f in each band, on rings over one side of the plane of incidence."""
    rings = [(theta, phi) for theta in range(0, 81, step) for phi in np.linspace(0, 180, 1 + 2 * theta // step)]
    keys = np.array([(incidence, 0, *viewer) for incidence in range(10, 81, step) for viewer in rings])
    return np.column_stack([keys, paint(*keys.T[[2, 3, 0, 1], :, None], BANDS)])


def in_radians(rows):
    return np.column_stack([np.radians(rows[:, :4]).round(6), rows[:, 4:]])


def astm_text(rows, names="theta_i,phi_i,theta_s,phi_s,450nm,550nm,650nm"):
    return f"LAB_NAME A lab\n\nSAMPLE_NAME Paint\nNUM_POINTS {len(rows)}\n" + csv_text(
        f"VARS {names}", in_radians(rows)
    )


def pbrt_text(rows):
    return "# Paint\n3\n\n# bands\n450 550\n" + csv_text("650", in_radians(rows), " ")


def bird_text(rows):
    """Each value is split between two polarisations, and wavelengths are in micrometres."""
    long = np.array(
        [
            [*row[:4], band / 1000, f * k]
            for row in rows
            for band, f in zip(BANDS, row[4:], strict=True)
            for k in (0.5, 1.5)
        ]
    )
    names = {"theta_i": "°", "phi_i": "deg", "theta_r": "°", "phi_r": "°", "wavelength_i": "μm", "BRDF": "sr^-1"}
    data = {name: {"unit": unit, "values": long[:, i].tolist()} for i, (name, unit) in enumerate(names.items())}
    data["polarization_i"] = {"notation": "sp", "values": ["s", "p"] * (len(long) // 2)}
    return json.dumps({"metadata": {}, "data": data}, indent=1)


def zemax_text(surface=paint, step=5, rotations=(0,), channels=(("Monochrome", 1),), total=0.34):
    symmetric = len(rotations) == 1
    axes = {
        "SampleRotation": rotations,
        "AngleOfIncidence": range(0, 81, 2 * step),
        "ScatterAzimuth": range(0, 181 if symmetric else 361, 2 * step),
        "ScatterRadial": range(0, 171, step),
    }
    lines = ["# Paint", "Source Measured", f"Symmetry {'PlaneSymmetrical' if symmetric else 'ASymmetrical4D'}"]
    lines += [f"SpectralContent {'Monochrome' if len(channels) == 1 else 'XYZ'}", "ScatterType BRDF"]
    lines += [f"{name} {len(axis)}\n" + "\t".join(map(str, axis)) for name, axis in axes.items()]
    azimuth, radial = np.radians(np.meshgrid(axes["ScatterAzimuth"], axes["ScatterRadial"], indexing="ij"))[..., None]
    for label, factor in channels:
        lines += [label, "DataBegin"]
        for rotation, incidence in mesh(rotations, axes["AngleOfIncidence"]):
            sine, cosine = np.sin(np.radians(incidence)), np.cos(np.radians(incidence))
            aside = np.cos(azimuth) * (cosine, 0, sine) + np.sin(azimuth) * (0, 1, 0)
            theta, phi = formulas.angles(np.cos(radial) * (-sine, 0, cosine) + np.sin(radial) * aside)
            block = np.where(theta < 89.9, factor * surface(theta, phi + rotation, incidence, rotation), 0)
            lines += [f"TIS {total}", *("\t".join(f"{f:.4e}" for f in row) for row in block)]
        lines.append("DataEnd")
    return "\n".join(lines) + "\n"


MERL_COLOUR = np.array([1.0, 0.8, 0.5])


def merl_surface(theta_h, theta_d, phi_d):
    """Unlike its mirror image, so that a wrong sense of φd shows."""
    twist = np.sin(np.radians(theta_h)) * np.sin(np.radians(theta_d)) * np.sin(np.radians(2 * phi_d))
    return (0.1 + 2 * np.exp(-((theta_h / 8) ** 2))) * (1 + twist)


def merl_bytes(shape=(90, 90, 180)):
    first, second, third = np.meshgrid(*((np.arange(size) + 0.5) / size for size in shape), indexing="ij")
    theta_h, theta_d, phi_d = 90 * first**2, 90 * second, 180 * third
    below = np.tan(np.radians(theta_h)) * np.tan(np.radians(theta_d)) * np.abs(np.cos(np.radians(phi_d))) > 1
    planes = np.multiply.outer(MERL_COLOUR * 1500 / (1, 1.15, 1.66), merl_surface(theta_h, theta_d, phi_d))
    return struct.pack("<3i", *shape) + np.where(below, -1, planes).astype("<f8").tobytes()


def rgl_fields(spectral=False, span=None):
    """Random data of the right shapes. With a `span` of azimuths in degrees, it is anisotropic."""
    random = np.random.default_rng(4)
    phi = np.radians([0] if span is None else np.linspace(-180, span - 180, 5))
    slices, peak = (len(phi), 4), np.exp(-((np.linspace(0, 3, 12)) ** 2)) + 0.05
    fields = {
        "theta_i": np.radians([0, 30, 65, 90]),
        "phi_i": phi,
        "ndf": random.uniform(2, 3, (3, 12)) * peak,
        "sigma": random.uniform(0.6, 1, (3, 7)),
        "vndf": random.uniform(1, 3, (*slices, 9, 12)) * peak,
        "spectra" if spectral else "rgb": random.uniform(0.2, 0.6, (*slices, 5 if spectral else 3, 6, 8)),
        **({"wavelengths": np.array([380, 450, 560, 700, 1000])} if spectral else {}),
    }
    return {name: values.astype("<f4") for name, values in fields.items()} | {"jacobian": np.ones(1, "u1")}


def rgl_bytes(fields):
    offset = 18 + sum(13 + len(name) + 8 * values.ndim for name, values in fields.items())
    header, body = b"tensor_file\0\1\0" + struct.pack("<I", len(fields)), b""
    for name, values in fields.items():
        kind = 1 if values.dtype == "u1" else 10
        form = f"<H{len(name)}sHBQ{values.ndim}Q"
        header += struct.pack(form, len(name), name.encode(), values.ndim, kind, offset + len(body), *values.shape)
        body += values.tobytes()
    return header + body
