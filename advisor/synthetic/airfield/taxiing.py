"""Gives a flight its take-off roll and its roll-out, and takes it on and off the runway.

No table has taxiways, so there is taken to be one beside each runway. Every constant here is a judgement.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from advisor.domain.units import Floats
from advisor.synthetic.airfield.runway_use import is_on_ground
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.paths import THRESHOLD_X_M
from advisor.synthetic.scripts import through

_TAXIWAY_M = 70.0
_HOLD_LINE_M = 50.0
_TAXIING_MPS = 6.0
_ALONG_TAXIWAY_M = 60.0
_TURN_S = 5
_EASING_S = 5
_HOLDING_S = 9
_STANDING_S = 6
# An aircraft enters this far down the pavement, and begins its roll the second distance further on.
_ENTRY_M = 15.0
_LINING_UP_M = 25.0
_BRAKING_MPS2 = 1.4
_TURN_OFF_M = 35.0
# It brakes harder where it would not otherwise have slowed down within this share of the runway.
_LATEST_TURN_OFF_SHARE = 0.88


def with_taxiing(path_m: Floats, strip: Strip) -> Floats:
    """Takes a flight as `onto_runway` gives it."""
    is_down = is_on_ground(path_m)
    # The taxiway is on the pattern's side, unless a parallel runway is.
    parallel_m = strip.parallel_threshold_m
    side = -1 if parallel_m and parallel_m.imag > 0 else 1
    parts_m = [path_m]
    if is_down[0]:
        entry_x_m = strip.start_x_m + _ENTRY_M
        roll_m = _roll(path_m[0], path_m[1, 0] - path_m[0, 0], entry_x_m + _LINING_UP_M)[::-1]
        taxiing_m = np.vstack([_to_the_runway(entry_x_m, roll_m[0], side), roll_m])
        parts_m.insert(0, _eased(taxiing_m[::-1])[::-1])
    if is_down[-1]:
        speed_mps = path_m[-1, 0] - path_m[-2, 0]
        latest_x_m = THRESHOLD_X_M + _LATEST_TURN_OFF_SHARE * strip.landing_length_m
        braking_m = speed_mps**2 / (2 * _BRAKING_MPS2)
        roll_m = _roll(path_m[-1], speed_mps, min(path_m[-1, 0] + braking_m, latest_x_m))
        parts_m.append(_eased(np.vstack([roll_m, _off_the_runway(roll_m[-1], side)])))
    return np.vstack(parts_m)


def _eased(path_m: Floats) -> Floats:
    """Smooths the starts and stops of a path, and keeps where it begins."""
    steps_m = uniform_filter1d(np.diff(path_m, axis=0), _EASING_S, axis=0, mode="nearest")
    return np.vstack([path_m[0], path_m[0] + steps_m.cumsum(axis=0)])


def _roll(flying_m: Floats, speed_mps: float, slow_x_m: float) -> Floats:
    """Gives the seconds from beside the place of flying speed to that of taxiing speed, at a steady rate."""
    length_m = slow_x_m - flying_m[0]
    seconds = max(round(2 * abs(length_m) / (speed_mps + _TAXIING_MPS)), 1)
    steps = np.linspace(speed_mps, _TAXIING_MPS, seconds + 1)
    along = (steps[1:] + steps[:-1]).cumsum()
    return flying_m * (1, 1, 0) + np.outer(along / along[-1], (length_m, 0, 0))


def _to_the_runway(entry_x_m: float, lined_up_m: Floats, side: int) -> Floats:
    to_the_line_m = _taxi(
        (entry_x_m + _ALONG_TAXIWAY_M, side * _TAXIWAY_M),
        (entry_x_m, side * _TAXIWAY_M),
        (entry_x_m, side * _HOLD_LINE_M),
    )
    holding_m = np.tile(to_the_line_m[-1], (_HOLDING_S, 1))
    onto_it_m = _taxi(holding_m[0, :2], (entry_x_m, lined_up_m[1]), lined_up_m[:2])
    return np.vstack([to_the_line_m, holding_m, onto_it_m])


def _off_the_runway(slowed_m: Floats, side: int) -> Floats:
    x_m, y_m, _ = slowed_m
    path_m = _taxi(
        (x_m, y_m),
        (x_m + _TURN_OFF_M / 2, y_m),
        (x_m + _TURN_OFF_M, side * _TAXIWAY_M),
        (x_m + _TURN_OFF_M - _ALONG_TAXIWAY_M, side * _TAXIWAY_M),
    )
    return np.vstack([path_m[1:], np.tile(path_m[-1], (_STANDING_S, 1))])


def _taxi(*places_m: tuple[float, float] | Floats) -> Floats:
    return through([(x_m, y_m, 0, _TAXIING_MPS) for x_m, y_m in places_m], _TURN_S)
