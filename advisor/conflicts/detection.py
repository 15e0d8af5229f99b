"""How likely each pair of aircraft is to conflict, from all pairs of their candidates. Keeps no state."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advisor.conflicts.geometry import entry_times_s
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
    volume_m = settings.horizontal_ft * FOOT_M, settings.vertical_ft * FOOT_M
    straight = np.stack([a.position_m + OFFSETS_S[:, None] * a.velocity_mps for a, _ in flying])
    in_flight = [_in_flight(f.paths_m, scene.conditions) for _, f in flying]
    conflicts = []
    for i, j in _nearby_pairs([f.paths_m for _, f in flying], straight, *volume_m):
        (a, of_a), (b, of_b) = flying[i], flying[j]
        chance = _altitude_chance(a, b, scene.conditions)
        entry_s = entry_times_s(
            of_a.paths_m[:, None] - of_b.paths_m, in_flight[i][:, None] & in_flight[j], *volume_m
        )
        weight = chance * np.outer(of_a.probabilities, of_b.probabilities)
        soon, eventually = (
            _risk(entry_s, weight, until) for until in (settings.airborne_horizon_s, HORIZON_S)
        )
        collision_s = float(
            entry_times_s(
                straight[i] - straight[j],
                np.ones(1, bool),
                min(_COLLISION_HORIZONTAL_M, volume_m[0]),
                min(_COLLISION_VERTICAL_M, volume_m[1]),
            )
        )
        if collision_s <= _COLLISION_HORIZON_S:
            soon = eventually = Risk(chance, min(soon.time_s, collision_s))
        if eventually.probability > 0:
            conflicts.append(Conflict((a, b), soon, eventually))
    return conflicts


def _nearby_pairs(
    paths_m: Sequence[Floats], straight_m: Floats, horizontal_m: float, vertical_m: float
) -> Iterator[tuple[int, int]]:
    """The pairs whose paths' bounding boxes touch during some segment."""
    low = np.minimum(np.stack([paths.min(axis=0) for paths in paths_m]), straight_m)
    high = np.maximum(np.stack([paths.max(axis=0) for paths in paths_m]), straight_m)
    low = np.minimum(low[:, :-1], low[:, 1:]) - (horizontal_m, horizontal_m, vertical_m)
    high = np.maximum(high[:, :-1], high[:, 1:])
    for i in range(len(low) - 1):
        apart = ((low[i] > high[i + 1 :]) | (low[i + 1 :] > high[i])).any(axis=2).all(axis=1)
        yield from ((i, i + 1 + j) for j in np.flatnonzero(~apart).tolist())


def _in_flight(paths_m: Floats, conditions: Conditions) -> Bools:
    speed_mps = np.linalg.norm(np.diff(paths_m[..., :2], axis=1), axis=-1) / STEP_S
    return (speed_mps > FLYING_SPEED_MPS) | (paths_m[:, 1:, 2] > conditions.field_alt_m + _HOVER_HEIGHT_M)


def _altitude_chance(a: Aircraft, b: Aircraft, conditions: Conditions) -> float:
    heights_m = np.array([a.position_m[2], b.position_m[2]]) - conditions.field_alt_m
    if not np.isnan(heights_m).any():
        return 1.0
    return 0.0 if (heights_m > _UNKNOWN_CEILING_M).any() else _UNKNOWN_ALTITUDE_CHANCE


def _risk(entry_s: Floats, weight: Floats, until_s: float) -> Risk:
    within = entry_s <= until_s
    if not within.any():
        return NO_RISK
    order = entry_s[within].argsort()
    total = weight[within][order].cumsum()
    return Risk(min(float(total[-1]), 1.0), float(entry_s[within][order][total.searchsorted(total[-1] / 2)]))
