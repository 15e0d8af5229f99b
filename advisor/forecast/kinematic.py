"""Forecasts from physics alone: one path, straight on or in the present turn."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from advisor.domain.compiled import compiled
from advisor.domain.forecast import OFFSETS_S, Forecast
from advisor.domain.scene import Aircraft, Conditions, Scene
from advisor.domain.units import Floats
from advisor.forecast.ground import ground_limits_m

# The probability that a straight line gets when it is put before the model's paths. A judgement.
_LINE_SHARE = 0.5
_OFFSETS_S = OFFSETS_S.astype(float)


class KinematicForecaster:
    device = "cpu"

    def __init__(self, name: Literal["linear", "turn"] = "linear") -> None:
        self.name: str = name

    def forecast(self, scene: Scene) -> list[Forecast]:
        return [self.forecast_one(aircraft, scene.conditions) for aircraft in scene.aircraft]

    def forecast_one(self, aircraft: Aircraft, conditions: Conditions) -> Forecast:
        vx, vy, climb_mps = aircraft.velocity_mps.tolist()
        floor_m, _ = ground_limits_m(conditions.field_alt_m, conditions.field_alt_observed)
        paths_m = np.empty((1, len(_OFFSETS_S), 3))
        draw_path(
            paths_m[0],
            aircraft.position_m.tolist(),
            (vx, vy, 0.0 if aircraft.on_ground else climb_mps),
            floor_m=floor_m,
            turn_radps=aircraft.turn_radps if self.name == "turn" else 0.0,
        )
        return Forecast(aircraft.id, self.name, np.array([1.0]), paths_m)


_LINEAR = KinematicForecaster()


def straight_line(aircraft: Aircraft, conditions: Conditions) -> Forecast:
    return _LINEAR.forecast_one(aircraft, conditions)


def with_line(forecast: Forecast, line: Forecast) -> Forecast:
    """Puts the straight line first, in place of the least likely candidate."""
    return replace(
        forecast,
        paths_m=np.concatenate([line.paths_m, forecast.paths_m[:-1]]),
        probabilities=_after_line(forecast.probabilities),
        marginal=_after_line(forecast.conflict_weights + 1e-12),
    )


def draw_path(
    path_m: Floats,
    start_m: Sequence[float],
    velocity_mps: Sequence[float],
    *,
    floor_m: float,
    turn_radps: float = 0.0,
) -> None:
    """Fills a path of a forecast's offsets with a steady turn and climb."""
    x_m, y_m, alt_m = start_m
    vx_mps, vy_mps, climb_mps = velocity_mps
    _draw_arc(
        path_m,
        _OFFSETS_S,
        complex(x_m, y_m),
        float(alt_m),
        complex(vx_mps, vy_mps),
        float(climb_mps),
        float(turn_radps),
        float(floor_m),
    )


def _after_line(probabilities: Floats) -> Floats:
    kept = probabilities[:-1]
    return np.concatenate([[_LINE_SHARE], (1 - _LINE_SHARE) * kept / kept.sum()])


@compiled
def _draw_arc(
    path_m: Floats,
    offsets_s: Floats,
    place_m: complex,
    alt_m: float,
    velocity_mps: complex,
    climb_mps: float,
    turn_radps: float,
    floor_m: float,
) -> None:
    """It levels off at the floor, or at its start if that is lower. An unknown altitude stays unknown."""
    floor_m = min(floor_m, alt_m)
    for point, ahead_s in enumerate(offsets_s):
        chord_m = velocity_mps * ahead_s
        half_turn = turn_radps * ahead_s / 2
        if half_turn != 0:
            chord_m *= math.sin(half_turn) / half_turn * complex(math.cos(half_turn), math.sin(half_turn))
        path_m[point, 0] = place_m.real + chord_m.real
        path_m[point, 1] = place_m.imag + chord_m.imag
        path_m[point, 2] = alt_m if math.isnan(alt_m) else max(alt_m + climb_mps * ahead_s, floor_m)
