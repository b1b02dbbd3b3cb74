from brdf.formats import columns, rgl
from brdf.formats.sheets import lines_of, reading
from brdf.tables.building import build


def read(path, options):  # type: ignore[no-untyped-def]
    with reading(path) as data:
        if data.startswith(rgl.MAGIC):
            return rgl.read(data)
        return build(columns.read(lines_of(data), options), options.symmetry, options.specular_azimuth is None)
