"""Light that comes by flat mirrors, panes and blocks of glass, found by tracing beams back from the receiver."""

from raytracer.analysis.reference.optics.inventory import Optics
from raytracer.analysis.reference.optics.routes import Routes

__all__ = ["Optics", "Routes"]
