"""The tuned constants. They move a render's noise and speed, never its expected picture.

`benchmarks/fit_tuning.py` fits them, and prints a `TUNING` to paste here.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """Plain Python numbers: numpy's own would turn the planner's float32 arrays into float64."""

    # The pilot has a pair of rays, besides the corner, for this many samples of the picture.
    samples_per_pilot_pair: float
    samples_per_pilot_pair_with_bounces: float
    pilot_shadow_rays: float  # for each of its rays, if there are so many lights that it must share them out

    # Reading the pilot.
    even_trust_freedom: float  # the degrees of freedom at which a pixel's own samples count as much as its corners
    explained_variance_ratio: float  # a pixel's variance beyond this many times its corners' is put down to thin things
    thin_lamp_variance: float  # taken for granted beside a thin lamp
    small_optic_variance: float  # and at a small, curved mirror or glass

    # The shares that a pixel is granted of the variance around it, in case that goes on unseen.
    near_edge_share: float  # of edges in the pixels next to it
    near_thin_share: float  # of thin things there
    near_bounce_share: float  # of bounced light there
    far_edge_share: float  # of edges within several pixels
    far_thin_share: float  # of thin things there
    far_shadow_share: float  # of the lights' noise there
    mean_thin_share: float  # of thin things anywhere in the picture
    mean_shadow_share: float  # of the lights' noise anywhere in it

    # Weighing other noise against that of edges.
    shadowed_weight: float  # of the lights' noise where some shadow rays were blocked
    unshadowed_weight: float  # and where none was: it falls much faster there
    bounce_weight: float  # of the noise of bounced light, at one sample
    bounce_rate: float  # its variance falls as the samples to the minus this

    # Costs, in steps of the search for a hit.
    path_cost: float  # of a camera ray, besides its search
    glossy_path_cost: int  # more, for each glossy surface that it meets
    light_cost: float  # of a light sample, besides its search
    packet_steps: float  # the pilot's shadow rays go singly; those of up to this many steps will go in packets
    shadow_step_cost: float  # of each step of a pilot's shadow ray
    unpacketed_step_cost: float  # added for each step beyond `packet_steps`

    highlight_samples: int  # times the usual light samples, in a highlight on a curved surface

    # A pixel keeps to its group's count unless it needs this many octaves more.
    octaves_to_leave_group: float

    # Learning the lighting, for each of the picture's paths.
    scouts_per_path: float  # from the camera, and again from the lights
    daylight_scouts_per_path: float  # under a distant light, which finds its way in by few places
    receivers_per_path: float  # regions of them
    rays_per_receiver: int
    later_receiver_share: float  # what a surface after a bounce counts for

    # Virtual lights.
    lights_per_path: float
    lights_per_meter_path: float
    lights_per_patch_path: float  # and more for each path of one patch of pixels, or of one meter
    sure_loss: float  # of its power, that a path from a light bears before roulette begins
    lights_per_round: int  # at most: more fall out of the processor's cache
    first_candidates: int  # before a path's first bounce
    first_connections: float
    later_candidates: int
    later_connections: float
    matte_connections: float  # in place of `first_connections` where nothing is glossy, and so they cost less
    area_share: float  # of a region's area, in the odds between bounces and connections
    mottle_weight: float  # of the noise that pixels have in common, against that of their own
    sure_direct_light: float  # the worth that a path needs after a bounce, to sample the lights for sure
    sharpest_shared_glint: float  # the peak density of the sharpest lobe whose direct light connections share
    sharpest_shared_lobe: float  # and whose bounced light they share
    glint_rays_per_path: float  # for each of the picture's
    glint_odds: float  # for a splat, against a bounce
    sure_survival: float  # the worth that a path needs after a bounce, to go on for sure


TUNING = Tuning(
    samples_per_pilot_pair=16.0,
    samples_per_pilot_pair_with_bounces=48.0,
    pilot_shadow_rays=6.0,
    even_trust_freedom=8.0,
    explained_variance_ratio=4.0,
    thin_lamp_variance=10.0,
    small_optic_variance=100.0,
    near_edge_share=0.03,
    near_thin_share=0.3,
    near_bounce_share=0.3,
    far_edge_share=0.003,
    far_thin_share=1.0,
    far_shadow_share=0.05,
    mean_thin_share=0.2,
    mean_shadow_share=0.003,
    shadowed_weight=2.0,
    unshadowed_weight=0.3,
    bounce_weight=0.6,
    bounce_rate=1.1,
    path_cost=120.0,
    glossy_path_cost=300,
    light_cost=0.5,
    packet_steps=7.0,
    shadow_step_cost=0.2,
    unpacketed_step_cost=1.8,
    highlight_samples=4,
    octaves_to_leave_group=0.5,
    scouts_per_path=0.02,
    daylight_scouts_per_path=0.05,
    receivers_per_path=0.001,
    rays_per_receiver=384,
    later_receiver_share=0.25,
    lights_per_path=0.6,
    lights_per_meter_path=1.5,
    lights_per_patch_path=4.0,
    sure_loss=0.5,
    lights_per_round=131072,
    first_candidates=64,
    first_connections=4.0,
    later_candidates=32,
    later_connections=2.0,
    matte_connections=8.0,
    mottle_weight=1.0,
    sharpest_shared_glint=200.0,
    sure_direct_light=0.15,
    area_share=1.0,
    sharpest_shared_lobe=20.0,
    glint_rays_per_path=0.5,
    glint_odds=64.0,
    sure_survival=0.15,
)
