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
    runway: str | None
    # Between the ends and on the centre line, rolling or low.
    over_runway: bool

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
    # +1: recent traffic used the first runway end; -1: the second; 0: nothing seen lately.
    runway_flow: float = 0.0
    # The air's motion in the runway frame.
    wind_mps: tuple[float, float] | None = None

    @property
    def threshold_ceiling_m(self) -> float:
        """An aircraft that is over the runway below this altitude is using it."""
        return self.field_alt_m + _LOW_PASS_M * (1 if self.field_alt_observed else 2)

    @property
    def end_in_use(self) -> int | None:
        """The index of the runway end, if enough recent traffic agrees."""
        return int(self.runway_flow < 0) if abs(self.runway_flow) >= _SETTLED_FLOW else None


@dataclass(frozen=True)
class Scene:
    time_s: int
    aircraft: tuple[Aircraft, ...]
    conditions: Conditions
