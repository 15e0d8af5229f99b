"""Forecasts from physics alone: one path, straight on or in the present turn."""

from typing import Literal

import numpy as np

from advisor.domain.forecast import OFFSETS_S, Forecast
from advisor.domain.scene import Aircraft, Conditions, Scene
from advisor.domain.units import Floats


class KinematicForecaster:
    device = "cpu"

    def __init__(self, name: Literal["linear", "turn"] = "linear") -> None:
        self.name: str = name

    def forecast(self, scene: Scene) -> list[Forecast]:
        return [self.forecast_one(aircraft, scene.conditions) for aircraft in scene.aircraft]

    def forecast_one(self, aircraft: Aircraft, conditions: Conditions) -> Forecast:
        vx, vy, climb = aircraft.velocity_mps
        angle = OFFSETS_S * (aircraft.turn_radps if self.name == "turn" else 0.0)
        # The chord of the arc; sinc keeps it exact when there is no turn.
        chord = complex(vx, vy) * OFFSETS_S * np.sinc(angle / (2 * np.pi)) * np.exp(0.5j * angle)
        rise = OFFSETS_S * (0.0 if aircraft.on_ground else climb)
        path = aircraft.position_m + np.column_stack([chord.real, chord.imag, rise])
        return Forecast(aircraft.id, self.name, np.ones(1), above_ground(path[None], conditions))


def above_ground(paths_m: Floats, conditions: Conditions) -> Floats:
    """Levels off (..., steps, 3) paths at the field, or at their start if that is lower."""
    # Until an aircraft has been seen on the field, high pressure may put it well below its elevation.
    floor_m = conditions.field_alt_m - (0 if conditions.field_alt_observed else 200)
    alt_m = np.maximum(paths_m[..., 2:], np.minimum(paths_m[..., :1, 2:], floor_m))
    return np.concatenate([paths_m[..., :2], alt_m], axis=-1)
