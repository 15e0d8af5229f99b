"""Tells aircraft that keep station on each other from those that converge."""

import math

import numpy as np

from advisor.conflicts.conflict import Station
from advisor.domain.motion import reports_in
from advisor.domain.scene import Aircraft

_SAME_VELOCITY_MPS = 6.0
# Beyond this, the present velocities leave no doubt.
_CLEAR_CLOSURE_MPS = 12.0
# Seconds looked back, the least that must have been heard, and the closure that counts, level and vertical.
# Pilots who keep station wander, so a slow closure has to last.
_LOOKS = ((12, 5, 4.0, 2.0), (39, 25, 1.2, 0.6))


def station_of(a: Aircraft, b: Aircraft, horizontal_m: float, vertical_m: float) -> Station | None:
    (x, y, z), (vx, vy, _) = (
        (a.position_m - b.position_m).tolist(),
        (a.velocity_mps - b.velocity_mps).tolist(),
    )
    range_m = math.hypot(x, y)
    if range_m > horizontal_m or abs(z) > vertical_m:
        return "following" if math.hypot(vx, vy) < _SAME_VELOCITY_MPS and not _closing(a, b) else None
    closing_fast = x * vx + y * vy < -_CLEAR_CLOSURE_MPS * range_m
    return None if closing_fast or _closing(a, b) else "formation"


def _closing(a: Aircraft, b: Aircraft) -> bool:
    first, second = reports_in(a.window), reports_in(b.window)
    ages = np.arange(max(first[0, 0], second[0, 0]), min(first[-1, 0], second[-1, 0]))
    x, y, z = (
        np.interp(ages, first[:, 0], first[:, axis]) - np.interp(ages, second[:, 0], second[:, axis])
        for axis in (1, 2, 3)
    )
    apart_m = np.stack([np.hypot(x, y), np.abs(z)])
    for look_s, least_s, *limits_mps in _LOOKS:
        time = ages[:look_s]
        if len(time) >= least_s:
            time = time - time.mean()
            if (apart_m[:, :look_s] @ time / (time @ time) > limits_mps).any():
                return True
    return False
