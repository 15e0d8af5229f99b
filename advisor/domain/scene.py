"""Everything known at one tick."""

import math
from dataclasses import dataclass
from typing import Literal

from advisor.domain.units import Floats

Leg = Literal["ground", "departure", "crosswind", "downwind", "base", "final", "entry", "transit"]

# Below this an aeroplane is taxiing.
FLYING_SPEED_MPS = 20.0


@dataclass(frozen=True, eq=False)
class Aircraft:
    id: str
    callsign: str | None
    window: Floats  # see domain.motion
    # What it did when last in this place on this heading, as a forecast's path; NaN where unknown.
    precedent_m: Floats
    # Since it was first heard near the field on this visit.
    followed_s: int
    position_m: Floats  # x, y, pressure altitude (NaN where unknown)
    velocity_mps: Floats
    turn_radps: float
    age_s: float
    # Enough reports agree for the velocity to be believed.
    confirmed: bool
    leg: Leg
    runway: str | None

    @property
    def on_ground(self) -> bool:
        return self.leg == "ground"

    @property
    def speed_mps(self) -> float:
        return math.hypot(self.velocity_mps[0], self.velocity_mps[1])


@dataclass(frozen=True)
class Conditions:
    """The state of the field, as far as it is known."""

    # What an aircraft standing on the field reports; the airport's elevation until one has been seen.
    field_alt_m: float
    field_alt_observed: bool = False
    # +1: recent traffic used the first runway end; -1: the second; 0: nothing seen lately.
    runway_flow: float = 0.0
    # The air's motion in the runway frame.
    wind_mps: tuple[float, float] | None = None


@dataclass(frozen=True)
class Scene:
    time_s: int
    aircraft: tuple[Aircraft, ...]
    conditions: Conditions
