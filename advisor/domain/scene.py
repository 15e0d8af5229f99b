"""Everything known at one tick."""

import math
from dataclasses import dataclass
from typing import Literal

from advisor.domain.forecast import OFFSETS_S
from advisor.domain.units import Floats

Leg = Literal[
    "ground", "departure", "crosswind", "downwind", "base", "final", "go-around", "entry", "transit"
]

# Below this an aeroplane is taxiing.
FLYING_SPEED_MPS = 20.0
_SETTLED_FLOW = 0.25
_LOW_PASS_M = 100.0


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
    # The runway end whose pattern it is in: its name, and its index.
    runway: str | None
    end: int | None
    # Between the ends and on the centre line, rolling or low.
    over_runway: bool
    # It has been at flying speed, and not on the ground since.
    has_flown: bool = False

    @property
    def on_ground(self) -> bool:
        return self.leg == "ground"

    @property
    def has_altitude(self) -> bool:
        return not math.isnan(self.position_m[2])

    def line_m(self) -> Floats:
        """Straight on, at a forecast's offsets."""
        return self.position_m + OFFSETS_S[:, None] * self.velocity_mps * (1, 1, not self.on_ground)

    @property
    def speed_mps(self) -> float:
        return math.hypot(self.velocity_mps[0], self.velocity_mps[1])


@dataclass(frozen=True)
class Conditions:
    """The state of the field, as far as it is known."""

    # What an aircraft standing on the field reports; the airport's elevation until one has been seen.
    field_alt_m: float
    field_alt_observed: bool = False
    # For each runway. +1: recent traffic used its first end; -1: its second; 0: nothing seen lately.
    flows: tuple[float, ...] = (0.0,)
    # The air's motion in the airport's frame: at the surface, as reported, and as the traffic shows it.
    wind_mps: tuple[float, float] | None = None
    traffic_wind_mps: tuple[float, float] | None = None
    # Whether `field_alt_m` rests on a reported altimeter setting.
    altimeter_reported: bool = False

    @property
    def threshold_ceiling_m(self) -> float:
        """An aircraft that is over the runway below this altitude is using it."""
        return self.field_alt_m + _LOW_PASS_M * (1 if self.field_alt_observed else 2)

    @property
    def end_in_use(self) -> int | None:
        """The index of the runway end, if enough recent traffic agrees."""
        return self.likeliest_end if self.is_in_use(self.likeliest_end // 2) else None

    @property
    def likeliest_end(self) -> int:
        """On the main runway, until traffic shows otherwise."""
        number = max(range(len(self.flows)), key=lambda n: abs(self.flows[n]) * (not n or self.is_in_use(n)))
        return 2 * number + (self.flows[number] < 0)

    def is_in_use(self, runway: int) -> bool:
        return abs(self.flows[runway]) >= _SETTLED_FLOW


@dataclass(frozen=True)
class Scene:
    time_s: int
    aircraft: tuple[Aircraft, ...]
    conditions: Conditions
