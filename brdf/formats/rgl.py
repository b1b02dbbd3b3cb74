"""The `tensor_file` container of EPFL's material database."""

import math
import struct

import numpy as np

from brdf.errors import BrdfError
from brdf.models.rgl import Rgl

MAGIC = b"tensor_file\0"
_TYPES = dict(enumerate(["u1", "i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f2", "<f4", "<f8"], start=1))
_MAX_FIELDS, _MAX_RANK = 256, 8


def read(data: bytes) -> Rgl:
    fields = _fields(data)
    model = Rgl(fields)
    model.facts["format"] = "RGL"
    if "description" in fields:
        model.facts["description"] = fields["description"].tobytes()[:200].decode(errors="replace")
    return model


def _fields(data: bytes) -> dict[str, np.ndarray]:
    position = len(MAGIC)

    def take(form: str) -> tuple:
        nonlocal position
        start = position
        position = position + struct.calcsize(form)
        if position > len(data):
            raise BrdfError("the file is cut off within its list of fields")
        return struct.unpack_from(form, data, start)

    major, minor, count = take("<BBI")
    if major != 1:
        raise BrdfError(f"this is version {major}.{minor} of the RGL container; only version 1 is known")
    if count > _MAX_FIELDS:
        raise BrdfError(f"the file is damaged: it claims {count:,} fields")
    fields = {}
    for _ in range(count):
        raw_name, rank, code, offset = take(f"<{take('<H')[0]}sHBQ")
        name = raw_name[:40].decode(errors="replace")
        if rank > _MAX_RANK or code not in _TYPES:
            raise BrdfError(f"the file is damaged: the field {name!r} has rank {rank} and type {code}")
        shape = take(f"<{rank}Q")
        kind = np.dtype(_TYPES[code])
        size = math.prod(shape)
        if offset + size * kind.itemsize > len(data):
            raise BrdfError(f"the file is cut off: the field {name!r} runs past its end")
        fields[name] = np.frombuffer(data, kind, size, offset).reshape(shape if size else 0)
    return fields
