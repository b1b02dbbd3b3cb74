"""The `materials` section."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from brdf.models.ggx import DIELECTRIC
from brdf.models.glossy import MAX_EXPONENT
from raytracer.scene.colours import LightMap, Paint, Reflectance, SurfaceMap, file_or
from raytracer.scene.values import (
    File,
    Folded,
    IncidenceCurve,
    Mistake,
    Number,
    Points,
    Section,
    Share,
    Switch,
    by_type,
    either,
)

if TYPE_CHECKING:
    MapFile = SurfaceMap
    LightMapFile = LightMap
    Weight = Literal["schlick"] | Points
else:
    MapFile, LightMapFile = file_or(SurfaceMap), file_or(LightMap)
    _SCHLICK = Annotated[Literal["schlick"], Folded]
    Weight = either(lambda v: "curve" if isinstance(v, dict) else "rule", rule=_SCHLICK, curve=IncidenceCurve)


class BaseMaterial(Section):
    ambient: Reflectance | None = Field(None, description="Its share of ambient light; by default `diffuse`.")
    emissive: Paint | None = Field(None, description="The radiance that leaves its front face.")
    normal_map: MapFile | None = Field(None, description="Tangent-space normals, +Y up.")
    bump_map: MapFile | None = Field(None, description="Heights.")
    light_map: LightMapFile | None = Field(None, description="The diffuse term becomes `diffuse` times this image.")


class Lambertian(BaseMaterial):
    """Matte."""

    type: Literal["lambertian"]
    diffuse: Reflectance = (0.5, 0.5, 0.5)


class Glossy(BaseMaterial):
    diffuse: Reflectance = (0.5, 0.5, 0.5)
    specular: Reflectance = (0.2, 0.2, 0.2)
    exponent: Annotated[Number, Field(ge=0, le=MAX_EXPONENT)] = 40
    specular_weight: Weight | None = Field(None, description="W(θ): `schlick`, or factors by angle.")


class Phong(Glossy):
    """Matte plus (R·V)ⁿ."""

    type: Literal["phong"]


class Blinn(Glossy):
    """Matte plus (N·H)ⁿ."""

    type: Literal["blinn"]


class Ggx(BaseMaterial):
    """Microfacets, as glTF defines them."""

    type: Literal["ggx"]
    diffuse: Reflectance = (0.5, 0.5, 0.5)
    specular: Reflectance = (DIELECTRIC, DIELECTRIC, DIELECTRIC)
    base_color: Reflectance | None = None
    metallic: Share = 0
    roughness: Share = 0.5

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (metal := self.given("base_color", "metallic")) and (plain := self.given("diffuse", "specular")):
            raise Mistake(f"`{metal[0]}` and `{plain[0]}` belong to different forms of ggx", plain[0])
        if metal == ["metallic"]:
            raise Mistake("needs a `base_color`", "metallic")
        return self


class Tabulated(BaseMaterial):
    """A measured or computed table. The other keys are for files that do not say."""

    type: Literal["tabulated"]
    file: File
    columns: tuple[str, ...] | None = None
    angle_unit: str | None = Field(None, description="`degrees` or `radians`.")
    wavelength_unit: str | None = Field(None, description="`nm` or `um`.")
    quantity: str | None = Field(None, description="`f`, `f_cos` or `pi_f`.")
    specular_azimuth: Literal[0, 180] | None = None
    symmetry: str | None = Field(None, description="`none`, `isotropic`, `mirror` or `isotropic_mirror`.")


class Mirror(BaseMaterial):
    """Perfect reflection."""

    type: Literal["mirror"]
    specular: Reflectance = (1, 1, 1)


class Glass(BaseMaterial):
    """Fresnel reflection and refraction."""

    type: Literal["glass"]
    ior: Annotated[Number, Field(ge=0.1, le=10)] = 1.5
    thin: Switch = Field(False, description="A pane: it bends nothing, and lets shadow rays through.")
    tint: Reflectance = Field((1, 1, 1), description="Multiplies the light that passes each surface.")


if TYPE_CHECKING:
    Material = Lambertian | Phong | Blinn | Ggx | Tabulated | Mirror | Glass
else:
    Material = by_type(Lambertian, Phong, Blinn, Ggx, Tabulated, Mirror, Glass)
