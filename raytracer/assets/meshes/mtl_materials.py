"""What an MTL's statements mean. Exporters disagree with the format and with each other, so several must agree."""

from dataclasses import dataclass, field, replace

from raytracer.assets.meshes.mtl_maps import MapStatement, has_holes, looks_like_normals
from raytracer.assets.model import FileMaterial, Map, Paint, Picture, Rgb

DEFAULT_DIFFUSE = 0.8
DARKEST_GREY_FILTER = 0.5
_WHITE = (1.0, 1.0, 1.0)


@dataclass
class Statements:
    """What follows one `newmtl`, by keyword in lower case."""

    numbers: dict[str, list[float]] = field(default_factory=dict)
    maps: dict[str, MapStatement] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)

    def number(self, key: str, default: float) -> float:
        return self.numbers.get(key, [default])[0]

    def colour(self, key: str, default: float, most: float = 1) -> Rgb:
        values = self.numbers.get(key, [default])
        red, green, blue = (
            min(max(value, 0.0), most) for value in (values if len(values) >= 3 else values[:1] * 3)[:3]
        )
        return red, green, blue


def interpret(name: str, statements: Statements, pictures: dict[str, Picture]) -> tuple[FileMaterial, list[str]]:
    """The material, and remarks on what it leaves out. `pictures` has those of the maps that could be read."""
    remarks = [f"ignoring {', '.join(statements.unused)}"] if statements.unused else []
    material = _painted(name, statements, pictures)
    opacity = _dissolve(statements)
    opacity_map, gain = _opacity_map(statements, pictures)
    if opacity_map is None and (glass := _as_glass(material, statements, opacity, remarks)):
        return glass, remarks

    if "d" in statements.maps and opacity == 0:  # as with a black colour, the map is meant to supply it
        opacity = 1.0
    if opacity == 0:
        remarks.append("it is invisible, since its `d` is 0")
    if opacity_map is None and "kd" in pictures and has_holes(pictures["kd"]):
        remarks.append("ignoring the alpha of its map_Kd; name that file in a map_d too, to cut it out")
    material = replace(material, opacity=min(opacity * gain, 1.0), opacity_map=opacity_map)

    if "pr" in statements.numbers or "pm" in statements.numbers:
        metallic = statements.colour("pm", 0)[0]
        roughness = statements.colour("pr", 1)[0]
        return replace(material, kind="metallic_roughness", metallic=metallic, roughness=roughness), remarks
    if statements.number("illum", 2) in (3, 5, 8) and max(material.specular.colour) > _matte(statements):
        return replace(material, kind="mirror"), remarks
    return replace(material, kind="blinn") if any(material.specular.colour) else material, remarks


def _painted(name: str, statements: Statements, pictures: dict[str, Picture]) -> FileMaterial:
    """A Lambertian material that holds all the colours and maps."""

    def paint(key: str, default: float = 0, most: float = 1) -> Paint:
        if key not in pictures:
            return Paint(statements.colour(key, default, most))
        colour = statements.colour(key, 1, most)
        # Many exporters write black for a colour that a map supplies. A black Ks does mean no highlight.
        if key != "ks" and not any(colour):
            colour = _WHITE
        image, gain = statements.maps[key].colour_map(pictures[key])
        red, green, blue = colour if gain == 1 else (min(each * gain, most) for each in colour)
        return Paint((red, green, blue), image)

    diffuse = paint("kd", DEFAULT_DIFFUSE)
    if "kd" in statements.maps and diffuse.map is None and not any(diffuse.colour):  # its texture was lost
        diffuse = Paint((DEFAULT_DIFFUSE,) * 3)
    model = statements.number("illum", 2)
    # MeshLab writes these on every scan. As a highlight they would be a white veil over all of it.
    is_placeholder = model == 2 and statements.number("ns", 10) == 0 and statements.colour("ks", 0) == _WHITE
    ior = statements.number("ni", 1)
    normal_map, bump_map = _relief(statements, pictures)
    return FileMaterial(
        name,
        "lambertian",
        diffuse=diffuse,
        specular=Paint() if model in (0, 1) or is_placeholder else paint("ks"),
        ambient=paint("ka") if "ka" in statements.numbers or "ka" in pictures else None,
        emissive=paint("ke", most=1e30),
        exponent=min(max(statements.number("ns", 10), 1.0), 1e6),
        ior=min(ior, 10.0) if ior > 1 else 1.5,
        normal_map=normal_map,
        bump_map=bump_map,
    )


def _relief(statements: Statements, pictures: dict[str, Picture]) -> tuple[Map | None, Map | None]:
    """The normal map and the height map."""
    normals = statements.maps["norm"].normal_map(pictures["norm"]) if "norm" in pictures else None
    if "bump" not in pictures:
        return normals, None
    if looks_like_normals(pictures["bump"]):
        return normals or statements.maps["bump"].normal_map(pictures["bump"]), None
    return normals, statements.maps["bump"].height_map(pictures["bump"])


def _dissolve(statements: Statements) -> float:
    """`d` wins, since programs disagree on which way `Tr` runs. For the same reason, `Tr` at either end is opaque."""
    transparency = statements.number("tr", 0)
    opacity = statements.number("d", 1 - transparency if transparency < 1 else 1)
    is_contradicted = opacity == 0 and statements.number("tr", 1) == 0
    return 1.0 if is_contradicted else min(max(opacity, 0.0), 1.0)


def _opacity_map(statements: Statements, pictures: dict[str, Picture]) -> tuple[Map | None, float]:
    key = "d" if "d" in pictures else "tr"
    if key not in pictures:
        return None, 1.0
    statement = statements.maps[key]
    # Exporters name the colour's picture for the sake of its alpha, even where it has none.
    if pictures[key] is pictures.get("kd") and not has_holes(pictures[key]) and "imfchan" not in statement.options:
        return None, 1.0
    return statement.opacity_map(pictures[key], is_transparency=key == "tr")


def _matte(statements: Statements) -> float:
    return 1.0 if "kd" in statements.maps else max(statements.colour("kd", 0))


def _as_glass(
    material: FileMaterial, statements: Statements, opacity: float, remarks: list[str]
) -> FileMaterial | None:
    """Exporters put the `illum` of glass on plain paint too, so the other statements have to agree with it."""
    model = statements.number("illum", 2)
    refracts = statements.number("ni", 1) > 1
    matte = _matte(statements)
    if model in (6, 7) and (opacity < 0.5 or refracts or (matte < 0.2 and "tf" in statements.numbers)):
        # Its Kd is what it scatters: next to none.
        return replace(material, kind="glass", diffuse=Paint(_filter(statements, opacity, remarks) or _WHITE))
    # Blender writes 9 on whatever has an alpha.
    if (model == 4 and opacity < 0.5) or (model in (4, 9) and opacity == 1 and refracts and matte < 0.2):
        red, green, blue = (min(each / matte, 1.0) if matte > 0.05 else 1.0 for each in material.diffuse.colour)
        tint = _filter(statements, opacity, remarks) or (red, green, blue)
        return replace(material, kind="glass", thin=True, diffuse=Paint(tint, material.diffuse.map))
    return None


def _filter(statements: Statements, opacity: float, remarks: list[str]) -> Rgb | None:
    """`Tf`, where it is a tint. Many exporters write an opacity there, as a grey."""
    colour = statements.colour("tf", 1)
    grey = colour[0]
    if max(colour) > min(colour):
        return colour
    if grey in (0, 1) or abs(grey - opacity) < 1e-3:
        return None
    if grey < DARKEST_GREY_FILTER:
        remarks.append(f"its glass is drawn clear, since a dark grey Tf ({grey:g}) usually stands for opacity")
        return None
    return colour
