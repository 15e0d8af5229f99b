"""Sees that an aircraft which holds its course has a candidate that does so too.

Nearly every pilot on base turns final, and so may all of a model's paths. It is the one who overshoots that
collides. All the limits here are judgements.
"""

import numpy as np

from advisor.domain.compiled import compiled
from advisor.domain.forecast import STEP_S
from advisor.domain.motion import Motion
from advisor.domain.scene import FLYING_SPEED_MPS, STEADY_TURN_RADPS
from advisor.domain.units import Bools, Floats
from advisor.forecast.kinematic import draw_path

# A candidate holds it if for this many steps it stays this near the line, and this share of the distance.
_HELD_STEPS = 4
_NEAR_LINE_M = 40.0
_NEAR_LINE_SHARE = 0.05
# It must also keep this share of the speed.
_LEAST_PACE = 0.6
# For the alerts, the straight path weighs at least this much, so that it is never left out as negligible.
_LEAST_WEIGHT = 0.01


def keep_a_straight_path(
    paths_m: Floats, marginal: Floats, motion: Motion, is_flying: Bools, field_alt_m: Floats
) -> None:
    """Works in place on (N, K, offsets, 3) paths, likeliest first. A straight line replaces the last."""
    is_steady = (np.abs(motion.turn_radps) < STEADY_TURN_RADPS) & (motion.speed_mps > FLYING_SPEED_MPS)
    for row in _weigh_straight_paths(paths_m, marginal, motion.velocity_mps, is_steady & is_flying, STEP_S):
        last_m = paths_m[row, -1]
        draw_path(last_m, last_m[0].tolist(), motion.velocity_mps[row].tolist(), floor_m=field_alt_m[row])


@compiled
def _weigh_straight_paths(
    paths_m: Floats, marginal: Floats, velocities_mps: Floats, holds_course: Bools, step_s: int
) -> list[int]:
    """Gives each straight path its least weight, and lists the aircraft whose last path must become one."""
    without = []
    for row in range(len(paths_m)):
        if not holds_course[row]:
            continue
        step_m = step_s * complex(velocities_mps[row, 0], velocities_mps[row, 1])
        kept = 0
        while kept < paths_m.shape[1] and not _holds(paths_m[row, kept], step_m):
            kept += 1
        if kept == paths_m.shape[1]:
            kept -= 1
            without.append(row)
        if marginal[row, kept] < _LEAST_WEIGHT:
            others_scale = (1 - _LEAST_WEIGHT) / (1 - marginal[row, kept])
            for candidate in range(marginal.shape[1]):
                marginal[row, candidate] *= others_scale
            marginal[row, kept] = _LEAST_WEIGHT
    return without


@compiled
def _holds(path_m: Floats, step_m: complex) -> bool:
    length_m = abs(step_m)
    for step in range(1, _HELD_STEPS + 1):
        moved_m = complex(path_m[step, 0] - path_m[0, 0], path_m[step, 1] - path_m[0, 1])
        along_line_m = moved_m * step_m.conjugate() / length_m
        if abs(along_line_m.imag) > _NEAR_LINE_M + _NEAR_LINE_SHARE * step * length_m:
            return False
        if along_line_m.real < _LEAST_PACE * step * length_m:
            return False
    return True
