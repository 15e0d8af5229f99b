"""How likely each pair of aircraft is to conflict, from all pairs of their candidates. Keeps no state."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advisor.conflicts.geometry import meetings
from advisor.conflicts.settings import AlertSettings
from advisor.domain.forecast import HORIZON_S, OFFSETS_S, STEP_S, Forecast
from advisor.domain.scene import FLYING_SPEED_MPS, Aircraft, Conditions, Scene
from advisor.domain.units import FOOT_M, Bools, Floats, Ints

# A slow aircraft this high is hovering, not taxiing.
_HOVER_HEIGHT_M = 120.0
# A target without an altitude is taken to be light traffic, which may be anywhere below this height.
_UNKNOWN_CEILING_M = 1500.0
_UNKNOWN_ALTITUDE_CHANCE = 0.5
# Present velocities that bring a pair this near this soon are a conflict, whatever the model expects.
_COLLISION_HORIZONTAL_M = 500 * FOOT_M
_COLLISION_VERTICAL_M = 200 * FOOT_M
_COLLISION_HORIZON_S = 15.0

# Candidates less likely than this are left out. Together they hold about a hundredth of the weight.
_NEGLIGIBLE = 0.005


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
    aircraft, count = [a for a, _ in flying], len(flying)
    horizontal_m, vertical_m = settings.horizontal_ft * FOOT_M, settings.vertical_ft * FOOT_M
    weight = np.concatenate([f.conflict_weights for _, f in flying])
    kept = weight >= _NEGLIGIBLE
    owner = np.repeat(np.arange(count), [len(f.paths_m) for _, f in flying])[kept]
    paths_m, weight = np.concatenate([f.paths_m for _, f in flying])[kept], weight[kept]
    met = meetings(paths_m, owner, horizontal_m, vertical_m, _in_flight(paths_m, scene.conditions))
    pairs, curves = _curves(
        owner[met.first] * count + owner[met.second],
        met.time_s,
        weight[met.first] * weight[met.second],
        count,
    )
    soon, eventually = (_risks(curves, until_s) for until_s in (settings.airborne_horizon_s, HORIZON_S))
    risks = dict(zip(pairs.tolist(), zip(soon, eventually, strict=True), strict=True))
    for pair, time_s in _collisions(aircraft, horizontal_m, vertical_m):
        certain = Risk(1.0, min(time_s, risks.get(pair, (NO_RISK,))[0].time_s))
        risks[pair] = certain, certain
    conflicts = []
    for pair, both in sorted(risks.items()):
        a, b = aircraft[pair // count], aircraft[pair % count]
        if chance := _altitude_chance(a, b, scene.conditions):
            conflicts.append(Conflict((a, b), *(Risk(chance * p, time_s) for p, time_s in both)))
    return conflicts


def _curves(pair: Ints, time_s: Floats, weight: Floats, count: int) -> tuple[Ints, Floats]:
    """The pairs that occur, and for each the probability of a conflict by each whole second."""
    occurs = np.bincount(pair, minlength=count**2) > 0
    cell = (occurs.cumsum() - 1)[pair] * (HORIZON_S + 1) + time_s.round().astype(int)
    density = np.bincount(cell, weight, minlength=occurs.sum() * (HORIZON_S + 1))
    return np.flatnonzero(occurs), density.reshape(-1, HORIZON_S + 1).cumsum(axis=1)


def _risks(curves: Floats, until_s: float) -> list[Risk]:
    total = curves[:, int(until_s)]
    median_s = np.where(total > 0, (curves < total[:, None] / 2).sum(axis=1), math.inf)
    return list(map(Risk, total.clip(max=1).tolist(), median_s.tolist()))


def _collisions(
    aircraft: Sequence[Aircraft], horizontal_m: float, vertical_m: float
) -> list[tuple[int, float]]:
    lines = np.stack([a.position_m + OFFSETS_S[:3, None] * a.velocity_mps for a in aircraft])
    volume = min(_COLLISION_HORIZONTAL_M, horizontal_m), min(_COLLISION_VERTICAL_M, vertical_m)
    met = meetings(lines, np.arange(len(lines)), *volume)
    timed = zip((met.first * len(lines) + met.second).tolist(), met.time_s.tolist(), strict=True)
    return [(pair, time_s) for pair, time_s in timed if time_s <= _COLLISION_HORIZON_S]


def _in_flight(paths_m: Floats, conditions: Conditions) -> Bools:
    step_m = np.diff(paths_m, axis=1)
    fast = np.hypot(step_m[..., 0], step_m[..., 1]) > FLYING_SPEED_MPS * STEP_S
    return fast | (paths_m[:, 1:, 2] > conditions.field_alt_m + _HOVER_HEIGHT_M)


def _altitude_chance(a: Aircraft, b: Aircraft, conditions: Conditions) -> float:
    known_m = [alt_m for alt_m in (a.position_m[2], b.position_m[2]) if not math.isnan(alt_m)]
    if len(known_m) == 2:
        return 1.0
    too_high = known_m and known_m[0] - conditions.field_alt_m > _UNKNOWN_CEILING_M
    return 0.0 if too_high else _UNKNOWN_ALTITUDE_CHANCE
