"""Render the gallery in renders/gallery, and the manual's pictures in docs/images."""

import argparse
import colorsys
import io
import runpy
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

import raytracer
from rayjit.files import replacing
from raytracer.assets.image_output import to_display
from raytracer.assets.images import load_picture

SCENES = Path(__file__).resolve().parent
GALLERY, MANUAL = SCENES.parent / "renders/gallery", SCENES.parent / "docs/images"
DRAFT_SAMPLES = 8
# Of those that differ from the rest.
WIDTHS = {"furnished_room": 960, "still_life": 960, "soft_shadows": 960, "cornell_box": 480, "optics/reflector": 600}
# Each scene of the gallery, with its samples a pixel and its caption.
SHOWN = {
    "furnished_room": (384, "A furnished room, from groups and repeats, with six bounces."),
    "still_life": (384, "A still life of cones, tori and carved solids, in under 80 lines."),
    "whitted": (32, "Whitted's recursion, under classic lighting."),
    "soft_shadows": (32, "Soft shadows from two area lights, with direct light only."),
    "glass": (256, "Glass, a mirror and rough metals, with depth of field."),
    "optics/caustics": (128, "Caustics of one point light, with no bounces."),
    "optics/prism": (256, "A prism of dense flint, in a slit of sunlight."),
    "optics/reflector": (64, "An LED in a faceted reflector, and its beam."),
    "sunlit_room": (256, "Sunlight through a thin pane, and three bounces."),
    "cornell_box": (256, "The Cornell box, from its measured geometry and spectra."),
    "brdf/brushed_metal": (512, "An anisotropic table."),
    "brdf/colour_shifting_paint": (128, "A spectral table whose colour turns with the angle."),
    "brdf/metamers": (128, "Two paints that match in daylight and part under a fluorescent lamp."),
}


class Studio:
    """Makes each picture as rows × columns × 3 display values."""

    def __init__(self, is_draft: bool) -> None:
        self.is_draft = is_draft

    def render(self, source: Any, samples: int, width: int = 0, changes: Any = None, **options: Any) -> Any:
        scene = raytracer.load_scene(SCENES / f"{source}.yaml" if isinstance(source, str) else source, changes)
        if width:
            image = scene.description.image
            scene = scene.changed({"image.width": width, "image.height": width * image.height // image.width})
        return raytracer.render(scene, samples=DRAFT_SAMPLES if self.is_draft else samples, progress=True, **options)

    def picture(self, source: Any, samples: int = 32, width: int = 0, changes: Any = None) -> np.ndarray:
        return self.render(source, samples, width, changes).display()

    def captioned(self, source: str, captions: Sequence[str]) -> np.ndarray:
        return labelled(self.picture(source), captions)

    def attenuation(self) -> np.ndarray:
        laws = {"none": "none", "1 - d/8": {"range": 8}, "1/(0.5 + 0.5 d)": {"constant": 0.5, "linear": 0.5}}
        laws["inverse_square"] = "inverse_square"
        rows = [self.picture("classic/attenuation", changes={"lights.lamp.falloff": law}) for law in laws.values()]
        return np.vstack([labelled(row, [caption]) for row, caption in zip(rows, laws, strict=True)])

    def sharing(self) -> np.ndarray:
        """The two take about the same time."""
        own = self.picture("sunlit_room", 19, 400, {"render.share_bounces": False})
        return labelled(np.hstack([own, self.picture("sunlit_room", 16, 400)]), ["share_bounces: false", "the default"])

    def variants(self, source: str, samples: int, width: int, changes: dict[str, Any]) -> np.ndarray:
        return labelled(np.hstack([self.picture(source, samples, width, each) for each in changes.values()]), changes)

    def formulas(self) -> np.ndarray:
        names = {"oren_nayar": "Lambert, Oren-Nayar", "ward": "Ward", "cook_torrance": "Cook-Torrance"}
        return labelled(np.hstack([self.picture(f"formulas/{name}", 32, 380) for name in names]), names.values())

    def own_kinds(self) -> np.ndarray:
        for name in ("velvet", "ring", "washer"):
            runpy.run_path(str(SCENES / f"extending/{name}.py"))
        return self.picture(SCENES / "extending/own_kinds.yml", 32, 560)

    def terms(self) -> np.ndarray:
        result = self.render("classic/snooker", 32, 260, layers="terms")
        names = ["ambient", "diffuse", "specular"]
        return labelled(np.hstack([*(result.layers[name] for name in names), result.display()]), [*names, "sum"])

    def light_layers(self) -> np.ndarray:
        result = self.render("soft_shadows", 32, 340, layers="lights")
        parts = [to_display(result.layers[f"light-{name}"], tonemap="filmic") for name in ("key", "fill")]
        return labelled(np.hstack([*parts, result.display()]), ["key", "fill", "both"])

    def many_lights(self) -> np.ndarray:
        lights = [
            {
                "type": "sphere",
                "position": [1.5 * np.cos(25 * share), 0.1 + 1.8 * share, 1.1 * np.sin(25 * share)],
                "radius": 0.02,
                "intensity": 0.003,
                "color": colorsys.hsv_to_rgb(share, 0.8, 1),
            }
            for share in np.linspace(0, 1, 2000)
        ]
        return self.picture("lights/point", 24, 400, {"lights": lights})

    def baked_room(self) -> np.ndarray:
        scene = raytracer.load_scene(SCENES / "textures/room.yaml")
        with tempfile.TemporaryDirectory() as folder:
            baked = raytracer.bake(scene, folder, resolution=128, samples=16 if self.is_draft else 256, progress=True)
            picture, floor = self.picture(baked.path, 16), load_picture(baked.maps["floor"]).pixels
        floor_map = as_image(to_display(floor, tonemap="filmic")).resize((len(picture),) * 2)
        return np.hstack([labelled(picture, ["baked"]), labelled(np.array(floor_map) / 255, ["the floor's map"])])

    def beside_its_luminance(self, source: str, samples: int, width: int, changes: Any = None) -> np.ndarray:
        result = self.render(source, samples, width, changes)
        mapped = Image.open(io.BytesIO(raytracer.false_colour(result)._repr_png_())).convert("RGB")
        return np.hstack([result.display(), np.array(mapped) / 255])

    def pictures(self) -> dict[Path, Callable[[], np.ndarray]]:
        manual: dict[str, Callable[[], np.ndarray]] = {
            f"light_{path.stem}": partial(self.picture, path, 24, 400) for path in sorted(SCENES.glob("lights/*.yaml"))
        }
        scales = {f"scale: {scale}": {"lights.key.scale": scale} for scale in (0, 1, 3)}
        bounces = {f"bounces: {count}": {"render.bounces": count} for count in (0, 1, "unlimited")}
        tonemaps = {f"tonemap: {name}": {"image.tonemap": name, "image.exposure": 1} for name in ("none", "filmic")}
        models = {name: {"lighting": name} for name in ("physical", "classic")}
        eye = {"type": "fisheye", "position": [4400, 3800, 1200], "look_at": [4000, 0, 1200]}
        fisheye = {"camera": eye, "image.width": 420, "image.height": 420}
        bands = {"visible": {"image.exposure": "auto"}, "800 to 900 nm": {"render.band": [800, 900]}}
        manual |= {
            "daylight_office": partial(self.beside_its_luminance, "daylight/office", 128, 640),
            "daylight_fisheye": partial(self.beside_its_luminance, "daylight/office_at_night", 128, 0, fisheye),
            "radiometry_infrared": partial(self.variants, "studies/infrared", 64, 400, bands),
            "formulas": self.formulas,
            "extending": self.own_kinds,
            "light_many": self.many_lights,
            "light_layers": self.light_layers,
            "light_scale": partial(self.variants, "soft_shadows", 32, 340, scales),
            "classic_terms": self.terms,
            "classic_shading": partial(self.captioned, "classic/shading", ["flat", "gouraud", "phong"]),
            "classic_blinn": partial(self.captioned, "classic/phong_and_blinn", ["phong 15", "blinn 15", "blinn 60"]),
            "classic_attenuation": self.attenuation,
            "classic_both": partial(self.variants, "classic/both", 32, 450, models),
            "texture_colours": partial(self.picture, "textures/colours"),
            "texture_wall": partial(self.captioned, "textures/wall", ["no map", "normal_map", "bump_map"]),
            "texture_baked": self.baked_room,
            "transport_sharing": self.sharing,
            "transport_bounces": partial(self.variants, "cornell_box", 64, 260, bounces),
            "transport_tonemap": partial(self.variants, "soft_shadows", 16, 450, tonemaps),
            "transport_studio": partial(self.picture, SCENES / "assets/knot.ply", 32, 400),
        }
        shown = {Path(name).name: partial(self.picture, name, SHOWN[name][0], WIDTHS.get(name, 768)) for name in SHOWN}
        folders = (GALLERY, shown), (MANUAL, manual)
        return {folder / f"{name}.jpg": make for folder, makers in folders for name, make in makers.items()}


def as_image(picture: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(picture.clip(0, 1) * 255).astype(np.uint8))


def labelled(picture: np.ndarray, captions: Any) -> np.ndarray:
    """With a caption in the corner of each of its equal parts."""
    image = as_image(picture)
    pen = ImageDraw.Draw(image)
    for index, caption in enumerate(captions):
        place = 9 + index / len(captions) * image.width, 6
        left, top, right, bottom = pen.textbbox(place, caption, font_size=14)
        pen.rounded_rectangle((left - 4, top - 3, right + 4, bottom + 3), 3, "#181a20")
        pen.text(place, caption, "white", font_size=14)
    return np.array(image) / 255


def write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def index() -> str:
    text = "# Gallery\n\n`python scenes/gallery.py` makes these pictures, and those of the manual.\n"
    for name, (_, caption) in SHOWN.items():
        text += f"\n![{caption}]({Path(name).name}.jpg)\n\n{caption} [Scene](../../scenes/{name}.yaml)\n"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the pictures whose names start like this")
    parser.add_argument("--draft", action="store_true", help="quick and noisy")
    arguments = parser.parse_args()
    pictures = Studio(arguments.draft).pictures()
    for name in arguments.names:
        if not any(path.stem.startswith(name) for path in pictures):
            parser.error(f"no picture is named {name}; there are {', '.join(path.stem for path in pictures)}")
    for path, make in pictures.items():
        if path.stem.startswith(tuple(arguments.names) or ""):
            started, encoded = time.monotonic(), io.BytesIO()
            as_image(make()).save(encoded, "JPEG", quality=90, subsampling=0, optimize=True)
            write(path, encoded.getvalue())
            print(f"{path.relative_to(SCENES.parent)}: {time.monotonic() - started:.1f} s", flush=True)
    write(GALLERY / "README.md", index().encode())


if __name__ == "__main__":
    main()
