"""Flights that FACT has seldom or never seen. Some are scripted, and some are made by altering its own.

They are in the pattern's frame. Every figure here is a judgement.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from advisor.domain.units import FOOT_M, Floats
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.paths import THRESHOLD_X_M, seconds_of
from advisor.synthetic.scripts import TOUCHDOWN, TURN_TO_BASE, TURN_TO_FINAL, Waypoint, through

# The height of an approach, for each metre before the runway's centre.
_GLIDE_SLOPE = 0.055
_TAXIING_MPS = 15
# Where a field has no parallel runway, one is imagined here, which is the least spacing that the FAA advises.
IMAGINED_PARALLEL_M = complex(THRESHOLD_X_M, -700 * FOOT_M)


def right_hand_pattern(rng: np.random.Generator, strip: Strip) -> Floats:
    """Flies a downwind, base and final on the wrong side of the runway."""
    width_m = rng.uniform(1000, 1600)
    base_x_m = rng.uniform(-3400, -2200)
    speed_mps = rng.uniform(34, 44)
    return through(
        [
            Waypoint(x_m=2500, y_m=-width_m, height_m=300, speed_mps=speed_mps + 4),
            Waypoint(x_m=base_x_m, y_m=-width_m, height_m=250, speed_mps=speed_mps),
            Waypoint(x_m=base_x_m, y_m=0, height_m=-_GLIDE_SLOPE * base_x_m, speed_mps=speed_mps - 4),
            TOUCHDOWN,
            Waypoint(x_m=0, y_m=0, height_m=0, speed_mps=_TAXIING_MPS),
        ]
    )


def orbit_on_downwind(rng: np.random.Generator, strip: Strip) -> Floats:
    """Flies a downwind with a full turn away from the field, as for spacing, and lands."""
    width_m = rng.uniform(1150, 1600)
    orbit_x_m = rng.uniform(-800, 600)
    speed_mps = rng.uniform(36, 44)
    height_m = rng.uniform(270, 330)
    turn_deg_a_second = rng.uniform(3.5, 6)
    radius_m = speed_mps / np.radians(turn_deg_a_second)
    start = Waypoint(x_m=3500, y_m=width_m, height_m=height_m, speed_mps=speed_mps)
    orbit = [
        start._replace(x_m=orbit_x_m - radius_m * np.sin(angle), y_m=width_m + radius_m * (1 - np.cos(angle)))
        for angle in np.linspace(0, 2 * np.pi, 25)
    ]
    turn_to_base = TURN_TO_BASE._replace(y_m=width_m, speed_mps=speed_mps)
    # The usual rounding of corners would shrink the circle.
    return through([start, *orbit, turn_to_base, TURN_TO_FINAL, TOUCHDOWN], turn_s=5)


def helicopter(rng: np.random.Generator, strip: Strip) -> Floats:
    """Flies straight across the final approach at its height, slowing nearly to a hover on it."""
    x_m = rng.uniform(-3200, -2000)
    side = rng.choice([-1, 1])
    slowest_mps = rng.uniform(4, 15)
    speed_by_distance = {2600: 40, 700: 25, 150: slowest_mps, -150: slowest_mps, -700: 25, -2000: 40}
    return through(
        [
            Waypoint(x_m=x_m, y_m=side * to_go_m, height_m=-_GLIDE_SLOPE * x_m, speed_mps=speed_mps)
            for to_go_m, speed_mps in speed_by_distance.items()
        ]
    )


def jet(rng: np.random.Generator, strip: Strip) -> Floats:
    """Flies a long straight-in at twice a trainer's speed."""
    speed_mps = rng.uniform(65, 80)
    return through(
        [
            Waypoint(x_m=-12_000, y_m=0, height_m=600, speed_mps=speed_mps + 25),
            Waypoint(x_m=-6000, y_m=0, height_m=290, speed_mps=speed_mps + 5),
            Waypoint(x_m=-450, y_m=0, height_m=0, speed_mps=speed_mps),
            Waypoint(x_m=600, y_m=0, height_m=0, speed_mps=_TAXIING_MPS),
        ]
    )


def long_final(rng: np.random.Generator, strip: Strip) -> Floats:
    speed_mps = rng.uniform(32, 42)
    return through(
        [Waypoint(TOUCHDOWN.x_m - 7000, 0, height_m=7000 * 0.065, speed_mps=speed_mps + 5), TOUCHDOWN]
    )


def overshoot(rng: np.random.Generator, strip: Strip) -> Floats:
    """Turns final too late, goes through to the parallel runway's final, and comes back to its own."""
    parallel_y_m = (strip.parallel_threshold_m or IMAGINED_PARALLEL_M).imag
    side = -np.sign(parallel_y_m)
    base_x_m = rng.uniform(-3800, -2900)
    speed_mps = rng.uniform(34, 42)
    width_m = side * rng.uniform(1100, 1600)
    beyond_y_m = parallel_y_m - side * rng.uniform(0, 100)
    return through(
        [
            Waypoint(x_m=1000, y_m=width_m, height_m=300, speed_mps=speed_mps + 4),
            Waypoint(x_m=base_x_m, y_m=width_m, height_m=260, speed_mps=speed_mps),
            Waypoint(x_m=base_x_m, y_m=beyond_y_m, height_m=-_GLIDE_SLOPE * base_x_m, speed_mps=speed_mps),
            Waypoint(
                base_x_m + 800,
                beyond_y_m,
                height_m=-_GLIDE_SLOPE * (base_x_m + 1000),
                speed_mps=speed_mps - 3,
            ),
            Waypoint(x_m=-1200, y_m=0, height_m=40, speed_mps=speed_mps - 4),
            TOUCHDOWN,
            Waypoint(x_m=-300, y_m=0, height_m=0, speed_mps=_TAXIING_MPS),
        ]
    )


def faster_from_further_out(path_m: Floats) -> Floats:
    """Flies a path half as fast again, after a straight lead-in that gives it the time to overtake."""
    lead_in_s = 40
    baseline_s = 10
    fast_m = _faster(path_m, factor=1.5)
    seconds_before = np.arange(-lead_in_s, 0)[:, None]
    lead_in_m = fast_m[0] + seconds_before * (fast_m[baseline_s] - fast_m[0]) / baseline_s
    return np.vstack([lead_in_m, fast_m])


def sidestepping_go_around(touch_and_go_m: Floats) -> Floats:
    """Keeps a touch-and-go off the runway, and steps it aside to keep the departure ahead in sight."""
    x_m, y_m, height_m = touch_and_go_m.T
    # The go-around begins on short final, and times are counted from there.
    since_s = np.arange(len(touch_and_go_m)) - int(np.argmax(x_m > -1000))
    climb_s = 70
    climb_mps = 3
    lowest_m = 60.0
    is_going_around = (since_s > -40) & (since_s < 120)
    floor_m = np.where(is_going_around, lowest_m + climb_mps * since_s.clip(0, climb_s), 0.0)
    lifted_m = gaussian_filter1d(np.maximum(height_m, floor_m), sigma=4)
    # The sidestep is widest as the climb ends.
    sidestep_m = 300.0
    sidestep_s = 45
    aside_m = sidestep_m * np.exp(-(((since_s - climb_s) / sidestep_s) ** 2))
    return _faster(np.column_stack([x_m, y_m + aside_m, lifted_m]), factor=1.25)


def _faster(path_m: Floats, *, factor: float) -> Floats:
    return CubicSpline(seconds_of(path_m), path_m)(np.arange(0, len(path_m) - 1, factor))
