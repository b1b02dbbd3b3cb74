"""The contact sheet, the animation and the plots of a study."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image, ImageDraw, ImageFont

from raytracer.analysis.plotting import BLUE, VERMILION, literal, new_figure
from raytracer.analysis.studies.profiles import PENUMBRA, UMBRA, Profile
from raytracer.assets.reading import printable

_GAP = 8
_LINE = 20
_NARROWEST_TILE = 160
_TITLE_LETTERS = 36  # a panel of profiles has room for so many
_FRAME_MILLISECONDS = 800
_LOOP_MILLISECONDS = 6400
_SHADES = {UMBRA: ("umbra", "#9a9a9a"), PENUMBRA: ("penumbra", "#e2e2e2")}


def _wrapped(text: str, font: ImageFont.FreeTypeFont, width: int) -> list[str]:
    """Into lines of at most this many pixels."""
    for letters in range(min(len(text), width // 3), 1, -1):
        lines = textwrap.wrap(text, letters)
        if all(font.getlength(line) <= width for line in lines):
            return lines
    return list(text)


def _captioned(pictures: Sequence[np.ndarray], captions: Sequence[Sequence[str]]) -> list[Image.Image]:
    """All of one size. Small pictures are enlarged, pixel by pixel."""
    path = font_manager.findfont("DejaVu Sans")
    zoom = max(1, 240 // max(max(picture.shape[:2]) for picture in pictures))
    height, width = (zoom * max(picture.shape[axis] for picture in pictures) for axis in (0, 1))
    font = ImageFont.truetype(path, 14)
    width = max(width, _NARROWEST_TILE)
    wrapped = [[part for line in lines for part in _wrapped(printable(line), font, width - 4)] for lines in captions]
    tiles = []
    for picture, lines in zip(pictures, wrapped, strict=True):
        tile = Image.new("RGB", (width, height + _LINE * max(map(len, wrapped)) + 4), "white")
        shown = Image.fromarray(np.rint(picture * 255).astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1))
        tile.paste(shown, ((width - shown.width) // 2, 0))
        for row, line in enumerate(lines):
            ImageDraw.Draw(tile).text((width / 2, height + 4 + _LINE * row), line, "black", font, "ma")
        tiles.append(tile)
    return tiles


def sheet_and_animation(
    pictures: Sequence[np.ndarray], captions: Sequence[Sequence[str]], columns: int
) -> tuple[bytes, bytes]:
    """A PNG and a GIF, from pictures of display values."""
    tiles = _captioned(pictures, captions)
    width = tiles[0].width + _GAP
    height = tiles[0].height + _GAP
    sheet = Image.new("RGB", (columns * width + _GAP, -(-len(tiles) // columns) * height + _GAP), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (_GAP + index % columns * width, _GAP + index // columns * height))
    sheet.save(png := io.BytesIO(), "PNG")
    # One dithered palette: otherwise the GIF would add bands and flicker of its own to a study of banding.
    palette = sheet.quantize(256)
    first, *rest = (tile.quantize(palette=palette) for tile in tiles)
    first.save(
        gif := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=rest,
        duration=min(_FRAME_MILLISECONDS, _LOOP_MILLISECONDS // len(tiles)),
        loop=0,
    )
    return png.getvalue(), gif.getvalue()


def profiles_figure(
    profiles: Sequence[Profile | None], captions: Sequence[Sequence[str]], columns: int, unit: str
) -> Any:
    rows = -(-len(profiles) // columns)
    titles = [[part for line in lines for part in textwrap.wrap(line, _TITLE_LETTERS)] for lines in captions]
    figure = new_figure(max(6.5, 3.1 * columns), (2.15 + 0.15 * max(map(len, titles))) * rows + 0.8)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    shaded = np.concatenate([each.measured.spans(state) for each in profiles if each for state in _SHADES])
    for axes in panels[len(profiles) :]:
        axes.set_visible(False)
    for index, (axes, profile, lines) in enumerate(zip(panels, profiles, titles, strict=False)):
        axes.set_title("\n".join(map(literal, lines)), size=8.5)
        axes.tick_params(labelbottom=index + columns >= len(profiles))
        axes.grid(False)
        if profile is None:
            axes.annotate("no profile", (0.5, 0.5), xycoords="axes fraction", ha="center", color="0.4")
            continue
        for state, (_, shade) in _SHADES.items():
            for start, end in profile.measured.spans(state):
                axes.axvspan(start, end, color=shade, linewidth=0)
        for edge in profile.geometric.edges[1:-1] if profile.geometric else ():
            axes.axvline(edge, color=VERMILION, linewidth=0.8, linestyle="--")
        axes.plot(profile.places, profile.share, color=BLUE)
        axes.plot(*profile.exact.T, "o", color="black", markersize=2.8, markerfacecolor="none", markeredgewidth=0.6)
    margin = 0.12 * np.ptp(shaded)
    panels[0].set(xlim=(shaded.min() - margin, shaded.max() + margin), ylim=(-0.04, 1.06))
    figure.supxlabel(f"position along the line, from its middle ({unit})", size=9)
    figure.supylabel("share of the light that arrives", size=9)
    keys: list[Any] = [Line2D([], [], color=BLUE, label="rendered")]
    if any(each and len(each.exact) for each in profiles):
        keys.append(Line2D([], [], color="black", marker="o", markerfacecolor="none", linestyle="", label="exact"))
    keys += [Patch(color=shade, label=f"measured {name}") for name, shade in _SHADES.values()]
    keys.append(Line2D([], [], color=VERMILION, linewidth=0.8, linestyle="--", label="geometric edges"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure


def widths_figure(key: str, values: Sequence[float], profiles: Sequence[Profile], unit: str) -> Any:
    figure = new_figure(6, 3.4)
    axes = figure.subplots()
    order = np.argsort(values)
    for name, colour in (("penumbra", BLUE), ("umbra", VERMILION)):
        for source, look in (("geometric", "-"), ("measured", "o")):
            widths = np.array([getattr(getattr(profile, source), name, None) for profile in profiles], float)
            axes.plot(np.take(values, order), widths[order], look, color=colour, label=f"{name}, {source}")
    axes.set(xlabel=literal(key), ylabel=f"width ({unit})")
    figure.legend(loc="outside right upper")
    return figure
