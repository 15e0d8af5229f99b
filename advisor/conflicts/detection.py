"""How likely each pair of aircraft is to conflict, from all pairs of their candidates. Keeps no state."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advisor.conflicts.geometry import Segments, entry_times_s
from advisor.conflicts.settings import AlertSettings
from advisor.domain.forecast import HORIZON_S, OFFSETS_S, STEP_S, Forecast
from advisor.domain.scene import FLYING_SPEED_MPS, Aircraft, Conditions, Scene
from advisor.domain.units import FOOT_M, Bools, Floats

# A slow aircraft this high is hovering, not taxiing.
_HOVER_HEIGHT_M = 120.0
# A target without an altitude is taken to be light traffic, which may be anywhere below this height.
_UNKNOWN_CEILING_M = 1500.0
_UNKNOWN_ALTITUDE_CHANCE = 0.5
# Present velocities that bring a pair this near this soon are a conflict, whatever the model expects.
_COLLISION_HORIZONTAL_M = 500 * FOOT_M
_COLLISION_VERTICAL_M = 200 * FOOT_M
_COLLISION_HORIZON_S = 15.0


class Risk(NamedTuple):
    probability: float
    time_s: float  # the median, given that there is a conflict


NO_RISK = Risk(0.0, math.inf)


@dataclass(frozen=True)
class Conflict:
    aircraft: tuple[Aircraft, Aircraft]
    soon: Risk  # within the airborne horizon
    eventually: Risk  # within the whole forecast


def find_conflicts(scene: Scene, forecasts: Sequence[Forecast], settings: AlertSettings) -> list[Conflict]:
    flying = [
        (a, f) for a, f in zip(scene.aircraft, forecasts, strict=True) if a.confirmed and not a.on_ground
    ]
    if len(flying) < 2:
        return []
    horizontal_m, vertical_m = settings.horizontal_ft * FOOT_M, settings.vertical_ft * FOOT_M
    collision_s = _collision_times_s([a for a, _ in flying], horizontal_m, vertical_m)
    # All candidates in one table; aircraft i has the rows from first[i] to first[i + 1].
    paths_m = np.concatenate([f.paths_m for _, f in flying])
    first = np.cumsum([0, *(len(f.paths_m) for _, f in flying)])
    segments = Segments.of(paths_m, _in_flight(paths_m, scene.conditions))
    conflicts = []
    for i, (a, of_a) in enumerate(flying[:-1]):
        own, later = segments.take(slice(first[i], first[i + 1])), segments.take(slice(first[i + 1], None))
        entries_s, columns = (
            entry_times_s(own, later, horizontal_m, vertical_m),
            first[i + 1 :] - first[i + 1],
        )
        earliest_s = np.minimum.reduceat(entries_s.min(axis=0), columns[:-1])
        colliding = collision_s[i, i + 1 :] <= _COLLISION_HORIZON_S
        for k in np.flatnonzero(np.isfinite(earliest_s) | colliding).tolist():
            b, of_b = flying[i + 1 + k]
            chance = _altitude_chance(a, b, scene.conditions)
            entry_s = entries_s[:, columns[k] : columns[k + 1]]
            weight = chance * of_a.conflict_weights[:, None] * of_b.conflict_weights
            soon, eventually = (_risk(entry_s, weight, t) for t in (settings.airborne_horizon_s, HORIZON_S))
            if colliding[k]:
                soon = eventually = Risk(chance, min(soon.time_s, float(collision_s[i, i + 1 + k])))
            if eventually.probability > 0:
                conflicts.append(Conflict((a, b), soon, eventually))
    return conflicts


def _collision_times_s(aircraft: Sequence[Aircraft], horizontal_m: float, vertical_m: float) -> Floats:
    lines = Segments.of(np.stack([a.position_m + OFFSETS_S[:3, None] * a.velocity_mps for a in aircraft]))
    return entry_times_s(
        lines, lines, min(_COLLISION_HORIZONTAL_M, horizontal_m), min(_COLLISION_VERTICAL_M, vertical_m)
    )


def _in_flight(paths_m: Floats, conditions: Conditions) -> Bools:
    speed_mps = np.linalg.norm(np.diff(paths_m[..., :2], axis=1), axis=-1) / STEP_S
    return (speed_mps > FLYING_SPEED_MPS) | (paths_m[:, 1:, 2] > conditions.field_alt_m + _HOVER_HEIGHT_M)


def _altitude_chance(a: Aircraft, b: Aircraft, conditions: Conditions) -> float:
    known_m = [alt_m for alt_m in (a.position_m[2], b.position_m[2]) if not math.isnan(alt_m)]
    if len(known_m) == 2:
        return 1.0
    too_high = known_m and known_m[0] - conditions.field_alt_m > _UNKNOWN_CEILING_M
    return 0.0 if too_high else _UNKNOWN_ALTITUDE_CHANCE


def _risk(entry_s: Floats, weight: Floats, until_s: float) -> Risk:
    within = entry_s <= until_s
    if not within.any():
        return NO_RISK
    order = entry_s[within].argsort()
    total = weight[within][order].cumsum()
    return Risk(min(float(total[-1]), 1.0), float(entry_s[within][order][total.searchsorted(total[-1] / 2)]))
