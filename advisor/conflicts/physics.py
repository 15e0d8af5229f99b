"""Conflicts that follow from present velocities alone, whatever the model expects."""

import math
from collections.abc import Sequence

import numpy as np

from advisor.conflicts.geometry import straight_entries_s
from advisor.domain.scene import Aircraft
from advisor.domain.units import FOOT_M, Bools, Floats

# Present velocities that bring a pair this near this soon are a conflict.
_COLLISION_HORIZONTAL_M = 500 * FOOT_M
_COLLISION_VERTICAL_M = 200 * FOOT_M
_COLLISION_HORIZON_S = 15.0
# So are steady ones that reach this share of the volume within the first time, and its edge in the second.
_DEEP = 0.6
_STEADY_COLLISION_S, _STEADY_ENTRY_S, _STEADY_RADPS = 50.0, 25.0, math.radians(1.5)


def straight_line_conflicts(
    aircraft: Sequence[Aircraft], horizontal_m: float, vertical_m: float
) -> tuple[dict[int, float], dict[int, float]]:
    """By pair, when each imminent collision begins, and when each steady convergence enters the volume."""
    lines = np.array([a.position_m for a in aircraft]), np.array([a.velocity_mps for a in aircraft])
    inner_m = min(_COLLISION_HORIZONTAL_M, horizontal_m), min(_COLLISION_VERTICAL_M, vertical_m)
    deep_s = straight_entries_s(*lines, _DEEP * horizontal_m, _DEEP * vertical_m, _STEADY_COLLISION_S)
    inner_s = straight_entries_s(*lines, *inner_m, _COLLISION_HORIZON_S)
    if not np.triu(np.isfinite(np.minimum(deep_s, inner_s)), 1).any():
        return {}, {}
    outer_s = straight_entries_s(*lines, horizontal_m, vertical_m, _STEADY_ENTRY_S)
    steady = np.array(
        [abs(a.turn_radps) < _STEADY_RADPS and a.has_altitude and not a.over_runway for a in aircraft]
    )

    def by_pair(chosen: Bools, times_s: Floats) -> dict[int, float]:
        pairs = np.flatnonzero(np.triu(chosen, 1))
        return dict(zip(pairs.tolist(), times_s.ravel()[pairs].tolist(), strict=True))

    converging = np.isfinite(deep_s + outer_s) & steady & steady[:, None]
    return by_pair(np.isfinite(inner_s), inner_s), by_pair(converging, outer_s)
