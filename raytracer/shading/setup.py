"""What all the steps of the integrator share during one job."""

from rayjit.language import Ref, Struct
from raytracer.geometry.traversal import Tracer
from raytracer.shading.records import PackedScene, Settings
from raytracer.shading.visits import Visits


class Tally(Struct):
    shadow_rays: int
    dropped_samples: int  # they were not finite, and count as black


class Setup(Struct):
    scene: Ref[PackedScene]
    settings: Ref[Settings]
    is_parallel: bool  # the camera's rays
    has_one_eye: bool  # no surface lies between the places where the rays start
    layer_count: int
    # The thread's own:
    tracer: Ref[Tracer]
    log: Ref[Visits]  # mostly null
    tally: Tally
