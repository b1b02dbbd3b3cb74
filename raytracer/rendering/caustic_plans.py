"""Get a prepared scene ready for the light that comes by its mirrors and glass, in a picture or at probes."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rayjit.memory import Memory, joined, records
from raytracer.caustics.catchers import catchers_in_view, receivers_at
from raytracer.caustics.kernel import caustics_kernel
from raytracer.caustics.optics import Optics
from raytracer.caustics.planting import MOST_CANDIDATES
from raytracer.caustics.survey import Receivers, Survey, survey
from raytracer.memos import kept_with_first_argument
from raytracer.rendering.lessons import glance_at
from raytracer.rendering.light_image import LightTracer
from raytracer.rendering.lighting import may_connect
from raytracer.rendering.noise import DARK, typical_brightness
from raytracer.rendering.preparation import Prepared
from raytracer.rendering.scouting import thumbnail
from raytracer.rendering.sums import Pixel
from raytracer.rendering.view import flat_depths
from raytracer.rendering.workers import Executor, Task
from raytracer.scene.settings import Render
from raytracer.shading.caustics import Caustics
from raytracer.shading.paths import MOST_SURFACES
from raytracer.threads import on_threads, runs_of

NOTABLE_LOSS = 0.002
FEWEST_SCOUTS, MOST_SCOUTS = 1 << 15, 1 << 17
CANDIDATES, CANDIDATES_PER_LIGHT = 48, 16  # in a leaf of the guide
# A highlight must be narrower for a bounce to find the lamps in a small mirror than in a large one.
LEAST_SHARP, MOST_SHARP, SHARP_BY_AREA = 2.0, 200.0, 0.05
PREVIEW_PIXELS, PREVIEW_SAMPLES = 512, 4
TRIAL_PATHS, TRIALS, PATHS_PER_TASK = 1 << 15, 3, 1 << 11
FAINT = 0.02  # the flux of caustics that a brief survey will do for, per unit of the picture's radiance
COARSE_CELLS = 16  # along a picture's side: the trials judge brightness in these
# Paths from the lights for each sample of a pixel. The best share is the root of their variance over the camera's.
FEWEST_LIGHT_PATHS, MOST_LIGHT_PATHS = 1 / 16, 4
LIGHT_PATHS_IN_CASE = 1 / 64  # where the trial found no use for them
CAMERA_VARIANCE, CAMERA_VARIANCE_WITH_BOUNCES = 0.01, 0.2  # relative, of one sample, times the ratio of their costs


@dataclass(frozen=True)
class PicturePlan:
    """The fields that all of a render's jobs share."""

    camera_jobs: dict[str, Any]
    light_jobs: dict[str, Any] | None = None
    light_paths_per_sample: float = 0
    has_light_all_around: bool = False  # only a bounce finds that in mirrors and glass, even at `bounces: 0`
    kept: object = None  # all that the jobs point at
    tame: np.ndarray | None = None  # the classes; rounding on another kind of processor could make them differ


def _with_caustics(fields: dict[str, Any], caustics: np.ndarray) -> dict[str, Any]:
    return fields | {"settings": fields["settings"] | {"caustics": caustics}}


def _pack(
    memory: Memory, optics: Optics, found: Survey | None, has_light_paths: bool, light_paths_bounce: bool = True
) -> np.ndarray:
    fields: dict[str, Any] = {"tame": np.zeros(1, np.int64)}
    if found:
        memory.keep(found)
        guide = memory.address(found.guide)
        fields = {"solver": caustics_kernel.address, "guide": guide, "tame": found.tame, "has_tame": found.tame.any()}
    return memory.new(
        Caustics,
        **fields,
        tame_mask=len(fields["tame"]) - 1,
        has_light_paths=has_light_paths,
        light_paths_bounce=light_paths_bounce,
        has_light_all_around=optics.is_all_around.any(),
        has_last_bounce=bool(optics.frosted) or not optics.is_small.all(),
        has_sized_lights=optics.lights["items"]["measure"].any(),
        sharp=np.clip(SHARP_BY_AREA / optics.largest_area, LEAST_SHARP, MOST_SHARP),
        beacons=optics.beacons,
        beacon_count=len(optics.beacons),
        frosted_count=len(optics.frosted_beacons),
    )


def _remoteness(camera: dict[str, Any], positions: np.ndarray) -> np.ndarray:
    """From the view, in half its widths."""
    x, y, depth = np.array([camera["right"], camera["up"], camera["forward"]]) @ (positions - camera["start"]).T
    if camera["is_fisheye"]:
        depth = flat_depths(x, y, depth)
    half_pixel = camera["pixel"] / 2 * (1 if camera["is_parallel"] else depth + camera["depth"])
    beside = np.maximum(np.abs(x) / camera["width"], np.abs(y) / camera["height"]) / np.maximum(half_pixel, 1e-12)
    return np.maximum(beside - 1, 0)


def _survey_of_surfaces(
    prepared: Prepared, threads: int, tame: np.ndarray | None = None, level: float = 0
) -> Survey | None:
    optics = prepared.optics
    assert optics is not None
    if not optics.is_solvable.any():
        return None
    pixels = prepared.camera["width"] * prepared.camera["height"]
    scouts = min(max(1 << pixels.bit_length() - 1, FEWEST_SCOUTS), MOST_SCOUTS)
    candidates = min(CANDIDATES + CANDIDATES_PER_LIGHT * int(optics.is_solvable.sum()), MOST_CANDIDATES)
    catchers = catchers_in_view(prepared.camera["forward"])
    receivers = Receivers(catchers, True, partial(_remoteness, prepared.camera), candidates, FAINT * level)
    return survey(optics, receivers, scouts, threads, tame)


@kept_with_first_argument
def _for_rays(prepared: Prepared, *, threads: int) -> np.ndarray:
    assert prepared.optics is not None
    found = _survey_of_surfaces(prepared, threads)
    if found and found.lost_share > NOTABLE_LOSS:
        logging.getLogger("raytracer").warning("%s", loss_notice(found.lost_share))
    return _pack(prepared.memory, prepared.optics, found, False)


@kept_with_first_argument
def _survey_of_meters(prepared: Prepared, has_bounces: bool, *, threads: int) -> Survey | None:
    optics = prepared.optics
    assert prepared.meters is not None
    if not (optics and optics.is_solvable.any()):
        return None
    positions = prepared.space.points(prepared.meters[:, :3])
    receivers = receivers_at(positions, prepared.meters[:, 3:], has_bounces or bool(optics.frosted))
    return survey(optics, receivers, MOST_SCOUTS // 2, threads)


@kept_with_first_argument
def _for_meters(prepared: Prepared, has_bounces: bool, *, threads: int) -> np.ndarray:
    assert prepared.optics is not None
    return _pack(prepared.memory, prepared.optics, _survey_of_meters(prepared, has_bounces, threads=threads), False)


def lost_share(prepared: Prepared, settings: Render, threads: int) -> float:
    """Of the light that mirrors and glass bring near its meters, what comes by chains too long for the solver."""
    found = _survey_of_meters(prepared, bool(settings.bounces), threads=threads) if settings.shadows else None
    return found.lost_share if found else 0.0


def loss_notice(share: float) -> str:
    return (
        f"About {share:.1%} of the light that comes by mirrors and glass meets {MOST_SURFACES} or more surfaces in a "
        "row. Only pictures follow it so far; meters and light maps read too low."
    )


def probe_fields(prepared: Prepared, settings: Render, strata: int, threads: int) -> dict[str, Any]:
    """The fields that the jobs of some meters or rays share."""
    fields = prepared.job_fields(settings, strata)
    if not (prepared.optics and settings.shadows):
        return fields
    if prepared.meters is None:
        return _with_caustics(fields, _for_rays(prepared, threads=threads))
    return _with_caustics(fields, _for_meters(prepared, bool(settings.bounces), threads=threads))


def plan_picture(
    prepared: Prepared, settings: Render, strata: int, threads: int, tame: np.ndarray | None = None
) -> PicturePlan:
    """Samples that are added together must agree on the tame classes, so `tame` takes those of an earlier plan."""
    fields = prepared.job_fields(settings, strata)
    if not (prepared.optics and settings.shadows):
        return PicturePlan(fields)
    caustics = caustics_in_picture(prepared, settings.bounces, may_connect(prepared, settings), tame, threads)
    fields = _with_caustics(fields, caustics.packed)
    return PicturePlan(
        fields,
        _light_jobs(fields, caustics.targets) if caustics.targets else None,
        caustics.light_paths_per_sample,
        bool(caustics.packed["has_light_all_around"][0]),
        caustics,
        caustics.tame if tame is None else tame,
    )


def _light_jobs(fields: dict[str, Any], targets: dict[str, Any]) -> dict[str, Any]:
    shared = {name: fields[name] for name in ("scene", "camera", "spectrometer", "settings")}
    if not fields["settings"]["caustics"]["light_paths_bounce"][0]:
        shared["settings"] = shared["settings"] | {"bounces": 0}
    return shared | {"targets": targets}


class PictureCaustics(NamedTuple):
    memory: Memory
    packed: np.ndarray  # the `Caustics`
    tame: np.ndarray
    targets: dict[str, Any] | None = None  # of paths from the lights
    light_paths_per_sample: float = 0


def caustics_in_picture(
    prepared: Prepared, bounces: Any, may_share: bool, tame: np.ndarray | None, threads: int
) -> PictureCaustics:
    """It follows from the scene alone. Each render works it out afresh, as it does all that it learns of the light."""
    optics = prepared.optics
    assert optics is not None
    memory = Memory()
    no_classes = np.zeros(0, np.int64)
    if optics.is_all_around.all():
        return PictureCaustics(memory, _pack(memory, optics, None, False), no_classes)
    settings = Render.model_construct(None, bounces=bounces, share_bounces=False, spectral=False, seed=-1)
    fields = prepared.job_fields(settings, 1)
    level = _preview_brightness(fields)
    found = _survey_of_surfaces(prepared, threads, tame, level)
    connects = may_share and glance_at(fields).suits_connections
    packed = _pack(memory, optics, found, True, light_paths_bounce=not connects)
    fields = _with_caustics(fields, packed)
    is_faint = found is not None and found.is_faint
    level = level if is_faint else _preview_brightness(fields)
    paths = TRIAL_PATHS // (4 if is_faint else 1)
    worths = found.worths if found else None
    for trial in range(TRIALS):
        scratch = Memory()
        tracer = LightTracer(_light_jobs(fields, optics.aims.pack(scratch, worths)))
        traced = on_threads(partial(tracer.trace, trial), runs_of(paths, PATHS_PER_TASK), threads)
        splats = joined([each.records for each in traced])
        squares, caustic_level = _relative_squares(splats, paths, prepared.camera, level)
        learned = np.sqrt(np.bincount(splats["cell"], squares * splats["chance"], int(np.prod(optics.aims.shape))))
        worths = learned / (learned.sum() or 1) + (0 if worths is None else worths / 3)
    per_sample = np.sqrt(squares.sum() / paths / (CAMERA_VARIANCE_WITH_BOUNCES if bounces else CAMERA_VARIANCE))
    packed["level"] = max(level, caustic_level)
    return PictureCaustics(
        memory,
        packed,
        found.classes if found else no_classes,
        optics.aims.pack(memory, worths),
        float(np.clip(per_sample, FEWEST_LIGHT_PATHS, MOST_LIGHT_PATHS)) if len(splats) else LIGHT_PATHS_IN_CASE,
    )


def _preview_brightness(fields: dict[str, Any]) -> float:
    """Of a thumbnail, without the paths from the lights."""
    camera = fields["camera"]
    camera = thumbnail(camera, min(camera["width"] * camera["height"], PREVIEW_PIXELS))
    pixels = records(Pixel, camera["width"] * camera["height"])
    pixels["light_samples"] = 1
    goals = np.full(len(pixels), PREVIEW_SAMPLES, np.int32)
    Executor(fields | {"camera": camera, "block": len(pixels)})(Task(0, pixels, np.zeros(0), goals))
    return typical_brightness((pixels["total"] ** 2).sum(axis=1) / 3) / PREVIEW_SAMPLES


def _relative_squares(splats: np.ndarray, paths: int, camera: dict[str, Any], level: float) -> tuple[np.ndarray, float]:
    """Each splat's square beside the picture there, given one path a pixel; and the mean that they add."""
    width, height = camera["width"], camera["height"]
    values = np.abs(splats["colour"][:, :3]).max(axis=1).astype(float) / (width * height)
    rows, columns = np.divmod(splats["pixel"].astype(np.int64), width)
    cells = rows * COARSE_CELLS // height * COARSE_CELLS + columns * COARSE_CELLS // width
    around = np.bincount(cells, values)[cells] * (COARSE_CELLS**2 / paths)
    mean = float(values.sum() / paths)
    return values**2 / ((level + around) ** 2 + (DARK * mean) ** 2 + 1e-300), mean
