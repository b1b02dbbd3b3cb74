"""Colours that say nothing of the wavelengths that a scene is rendered at."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from brdf.colour import LONGEST, SHORTEST, Band, Spectrum
from brdf.coverage import BEYOND_RGB, gap_in_colour, gap_in_table, require_wavelength
from brdf.errors import BrdfError
from raytracer.assets.model import FileMaterial, Paint
from raytracer.scene import colours, materials, objects
from raytracer.scene.description import Description
from raytracer.scene.emitted_spectra import levels_within, lumens_of, of_one_watt, scaled_spectrum, watts_within
from raytracer.scene.files import Files, Sources, is_emitted
from raytracer.scene.palette import Palette
from raytracer.scene.reach import BRIGHTEST
from raytracer.scene.values import Keys, Mistake

_LEAST_EFFICACY = 0.1  # lm/W: below it, what is seen of a spectrum is only its tail
_CUT_OFF = 0.02  # of its peak: a spectrum that ends above this was not measured to its end
_TO_SEE_IT = "`--wavelength` or `--band` gives its power"


def spectral_gaps(description: Description, sources: Sources, files: Files) -> tuple[list[Mistake], list[Mistake]]:
    """The mistakes and the notices."""
    band = description.render.radiometric_band
    found: dict[bool, list[Mistake]] = {True: [], False: []}
    for keys, section in sources:
        if isinstance(section, colours.Spectral):
            if is_emitted(keys):
                is_in_watts = (
                    section.watts is not None or getattr(_light_at(description, keys), "watts", None) is not None
                )
                remark = _of_emission(section, files, band, is_in_watts)
            else:
                remark = _of_reflectance(files.spectrum(section), band, is_free="parameters" in keys[2:])
            if remark:
                text, is_mistake = remark
                found[is_mistake].append(Mistake(text, *keys, "blackbody" if section.blackbody else "spectrum"))
    if band and description.is_classic:
        key = "wavelength" if band.is_single else "band"
        return [Mistake("needs `lighting: physical`; `classic` has display values, not watts", "render", key)], []
    others = [*_tables_short_of(band, description, files), *_rgb_beyond(band, description, files)] if band else []
    return found[True] + others, found[False]


def _light_at(description: Description, keys: Keys) -> Any:
    return description.lights[int(keys[1])] if keys[0] == "lights" else None


def _of_emission(
    colour: colours.Spectral, files: Files, band: Band | None, is_in_watts: bool
) -> tuple[str, bool] | None:
    spectrum = of_one_watt(colour, files)
    if not any(spectrum.values):
        return "holds no light; give two or more wavelengths in nm, with a value above 0", True
    efficacy = lumens_of(spectrum)
    is_invisible = efficacy < _LEAST_EFFICACY and spectrum.as_emission().sum() < 0.5
    if is_invisible and not is_in_watts and not (colour.blackbody and efficacy):
        how_much = "next to none" if efficacy else "none"
        return (
            f"{how_much} of it is visible, so lumens cannot say how strong it is; give its `watts`, and its "
            "wavelengths in nm",
            True,
        )
    if band is None:
        return (
            (f"a watt of it gives only {efficacy:.2g} lm; {_TO_SEE_IT}", False)
            if is_invisible and is_in_watts
            else None
        )
    if not is_in_watts and watts_within(levels_within(scaled_spectrum(colour, files), band), band) > BRIGHTEST:
        return f"so little of it is visible that {band} is too bright; give its `watts`", True
    ends = (spectrum.wavelengths[0] - band.low, 0), (band.high - spectrum.wavelengths[-1], -1)
    for beyond, end in ends:
        if beyond > 0.5 and spectrum.values[end] > _CUT_OFF * max(spectrum.values):
            return f"stops short at {spectrum.wavelengths[end]:g} nm, and is taken to be dark beyond", False
    return None


def _of_reflectance(spectrum: Spectrum, band: Band | None, is_free: bool) -> tuple[str, bool] | None:
    if band:
        return (gap, True) if (gap := gap_in_colour(spectrum, band)) else None
    first, last = spectrum.wavelengths[0], spectrum.wavelengths[-1]
    if is_free or (last >= SHORTEST and first <= LONGEST):
        return None
    level = spectrum.as_reflectance()[0]
    return f"none of {first:g}-{last:g} nm is visible, so it is drawn as a grey of {level:g}; is it in nm?", False


def _tables_short_of(band: Band, description: Description, files: Files) -> Iterator[Mistake]:
    for keys, material in description.used_materials():
        if isinstance(material, materials.Tabulated) and (gap := gap_in_table(files.table(material), band)):
            yield Mistake(f"{material.file} {gap}", *keys, "file")
        elif isinstance(material, materials.Ready):
            try:
                for wavelength in band:
                    require_wavelength(material.model, wavelength)
            except BrdfError as error:
                yield Mistake(str(error), *keys)


def _rgb_beyond(band: Band, description: Description, files: Files) -> Iterator[Mistake]:
    if band.is_visible:
        return
    palette = Palette(files, is_classic=False)
    emitted: list[tuple[Keys, Any]] = [
        (("ambient",), description.ambient),
        (("image", "background"), description.image.backdrop),
    ]
    for index, light in enumerate(description.lights):
        emitted.append((("lights", index, "color"), light.color))
        for key in ("texture", "file") if not getattr(light, "ies", None) else ("texture",):
            if (name := getattr(light, key, None)) and not _is_grey(files.picture(name).pixels):
                yield Mistake(f"{name} is in colour, and {BEYOND_RGB}", "lights", index, key)
    for keys, material in description.used_materials():
        paints: dict[Keys, Any] = {
            (key,): value for key, value in material if key not in ("emissive", "columns", "f", "file", "type")
        }
        paints |= {("parameters", key): value for key, value in getattr(material, "parameters", {}).items()}
        emitted.append(((*keys, "emissive"), getattr(material.emissive, "color", material.emissive)))
        for more, paint in paints.items():
            if gap := _gap_in_paint(paint, band, palette):
                yield Mistake(gap, *keys, *more)
    for keys, colour in emitted:
        if colour is not None and not isinstance(colour, colours.Spectral) and colour != (0, 0, 0):
            advice = f"for {band}, give a `spectrum` or a `blackbody`"
            yield Mistake(f"light in RGB, white too, {BEYOND_RGB}; {advice}", *keys)
    for keys, mesh in description.objects.meshes:
        if _has_colours(mesh, description, files):
            yield Mistake(f"has colours of its own, and RGB {BEYOND_RGB}; for {band}, give it a `material`", *keys)


def _is_grey(values: Any) -> bool:
    return not np.ptp(values, axis=-1).any()


def _gap_in_paint(paint: Any, band: Band, palette: Palette) -> str | None:
    if isinstance(paint, colours.Texture) and not _is_grey(palette.files.picture(paint.texture).pixels):
        return f"{paint.texture} is in colour, and {BEYOND_RGB}"
    if isinstance(paint, colours.LightMap) or paint == colours.VERTEX_COLOURS:
        return f"is in RGB, which {BEYOND_RGB}"
    parts = paint.checker if isinstance(paint, colours.Checker) else [getattr(paint, "color", paint)]
    rgbs = [palette.rgb(each) for each in parts if _is_rgb(each)]
    return next(filter(None, (gap_in_colour(rgb, band) for rgb in rgbs)), None)


def _is_rgb(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith("#")
    return isinstance(value, tuple) and len(value) == 3 and all(isinstance(each, int | float) for each in value)


def _has_colours(mesh: objects.Mesh, description: Description, files: Files) -> bool:
    for part in files.model(mesh).parts:
        if description.material_of(mesh, part) is None:
            if part.mesh.colours is not None and not _is_grey(part.mesh.colours):
                return True
            if part.material and _is_coloured(part.material):
                return True
    return False


def _is_coloured(material: FileMaterial) -> bool:
    paints = [each for each in vars(material).values() if isinstance(each, Paint)]
    pictures = [paint.map.picture.pixels for paint in paints if paint.map]
    return any(material.emissive.colour) or not all(map(_is_grey, [*(paint.colour for paint in paints), *pictures]))
