"""A whole scene file, and the rules that span its sections."""

import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, WrapValidator
from pydantic.json_schema import GenerateJsonSchema

from raytracer.assets.model import Part
from raytracer.scene.arrangement import Arrangement
from raytracer.scene.colours import Colour
from raytracer.scene.lights import Light, LocalLight
from raytracer.scene.materials import Material
from raytracer.scene.objects import Object, sharing_materials
from raytracer.scene.sensors import MAX_METERS, Sensor
from raytracer.scene.settings import Camera, Image, Render
from raytracer.scene.values import SCENE_UP, Checked, Folded, Mistake, Name, Section, UpAxis, fold, suggestion

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
Keys = tuple[str | int, ...]


def _arranged(value: Any, check: Callable[[Any], Any]) -> Arrangement:
    if isinstance(value, Checked):
        return value.section
    with sharing_materials():
        return Arrangement(check(value))


if TYPE_CHECKING:
    Objects = Arrangement
else:
    Objects = Annotated[tuple[Object, ...], WrapValidator(_arranged)]


class Description(Section):
    """A raytracer scene."""

    unit: Annotated[Literal["m", "cm", "mm", "ft", "in"], Folded] = Field("m", description="Of every length.")
    up: UpAxis = Field("y", description="The axis that points up.")
    camera: Camera = Camera.model_construct()
    image: Image = Image.model_construct()
    lighting: Annotated[Literal["physical", "classic"], Folded] = "physical"
    ambient: Colour = Field((0, 0, 0), description="Unshadowed light on every surface.")
    render: Render = Render.model_construct()
    materials: dict[Name, Material] = Field(default_factory=dict)
    lights: tuple[Light, ...] = ()
    objects: Objects = Arrangement()
    sensors: tuple[Sensor, ...] = ()
    schema_address: str | None = Field(None, alias="$schema", description="For editors.")

    @classmethod
    def _completed(cls, keys: dict[str, Any]) -> dict[str, Any]:
        if fold(keys.get("up")) != "z":
            return keys

        def told(section: Any) -> Any:
            return section | {SCENE_UP: "z"} if isinstance(section, dict) else section

        lists = [key for key in ("lights", "objects", "sensors") if isinstance(keys.get(key), list)]
        return keys | {"camera": told(keys.get("camera", {}))} | {key: [*map(told, keys[key])] for key in lists}

    @property
    def metres(self) -> float:
        """The length of one unit."""
        return METRES[self.unit]

    @property
    def is_classic(self) -> bool:
        return self.lighting == "classic"

    def material_of(self, thing: Object, part: Part | None = None) -> Material | None:
        """What the scene gives an object, or one part of its model. None leaves a part the material of its file."""
        choice = thing.material_for(part)
        return self.materials[choice] if isinstance(choice, str) else choice

    def used_materials(self) -> Iterator[tuple[Keys, Material]]:
        choices = self.objects.material_choices
        names = {choice for _, choice in choices if isinstance(choice, str)}
        yield from ((("materials", name), material) for name, material in self.materials.items() if name in names)
        yield from ((keys, choice) for keys, choice in choices if not isinstance(choice, str))

    def names(self, section: Literal["lights", "objects", "sensors"]) -> list[str]:
        """A distinct name for each item: its own, or one like `light3`, counted from 0."""
        items = getattr(self, section)
        taken = {item.name for item in items}
        names = []
        for index, item in enumerate(items):
            name = item.name or f"{section[:-1]}{index}"
            while not item.name and name in taken:
                name += "_"
            names.append(name)
        return names

    def mistakes(self) -> Iterator[Mistake]:
        for section in ("lights", "objects", "sensors"):
            seen = set()
            for index, name in enumerate(map(attrgetter("name"), getattr(self, section))):
                if name and name in seen:
                    yield Mistake(f"two {section} are named `{name}`", section, index, "name")
                seen.add(name)
        yield from self.objects.in_all_alike(self._mistakes_in_examples())
        if sum(math.prod(sensor.shape) for sensor in self.sensors) > MAX_METERS:
            yield Mistake(f"is past the limit of {MAX_METERS:,} meters", "sensors")

    def _mistakes_in_examples(self) -> Iterator[Mistake]:
        for keys, choice in self.objects.material_choices:
            if isinstance(choice, str) and choice not in self.materials:
                hint = suggestion(choice, self.materials, "`materials` has")
                yield Mistake(f"no material is named `{choice}`; {hint}", *keys)
        for index, thing in self.objects.examples():
            if thing.shading == "gouraud" and not self.is_classic:
                yield Mistake("`gouraud` needs `lighting: classic`", "objects", index, "shading")

    def notices(self) -> Iterator[Mistake]:
        """What is allowed, but may not be what the user meant."""
        unused = f"is not used under `lighting: {self.lighting}`"
        for index, light in enumerate(self.lights):
            if not self.is_classic:
                keys = light.given("ambient", "diffuse", "specular")
            else:
                keys = light.given("power", "radiance") if isinstance(light, LocalLight) else []
            yield from (Mistake(unused, "lights", index, key) for key in keys)
        if self.is_classic:
            for key in ("bounces", "spectral"):
                if getattr(self.render, key) not in (0, "auto"):
                    yield Mistake(unused, "render", key)
            return
        for where, material in self.used_materials():
            colours = [getattr(material, key) for key in ("diffuse", "specular") if material.type in ("phong", "blinn")]
            if colours and all(isinstance(colour, tuple) for colour in colours):
                total = max(map(sum, zip(*colours, strict=True)))
                if total > 1 + 1e-9:
                    yield Mistake(f"diffuse + specular is {total:g}, so it reflects more than it receives", *where)


class _ForEditors(GenerateJsonSchema):
    """Forms are told apart by code that a schema cannot run, so any of them may match."""

    def tagged_union_schema(self, schema: Any) -> Any:
        return {"anyOf": [self.generate_inner(choice) for choice in schema["choices"].values()]}

    def nullable_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Any:
        is_simple = type(schema.get("default")) in (str, bool, int, float, tuple)
        return super().default_schema(schema) if is_simple else self.generate_inner(schema["schema"])

    def generate_inner(self, schema: Any) -> Any:
        """Bounds that follow a validator come out under pydantic's own names."""
        names = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
        made = super().generate_inner(schema)
        made.update({names[key]: made.pop(key) for key in list(made) if key in names})
        return made

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    schema = Description.model_json_schema(schema_generator=_ForEditors)
    return {"$schema": _ForEditors.schema_dialect, **schema}
