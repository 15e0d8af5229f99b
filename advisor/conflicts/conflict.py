"""What one tick says about one pair of aircraft, before any threshold is applied."""

from typing import Literal, NamedTuple

from advisor.domain.advisory import AlertKind
from advisor.domain.scene import Aircraft
from advisor.domain.units import Floats

# `following`: the same speed and direction, outside the volume. `formation`: inside it, and not closing.
Station = Literal["following", "formation"]


class RunwayCase(NamedTuple):
    name: Literal["occupied", "together", "opposite"]
    runway: str
    others_runway: str


class Course(NamedTuple):
    """One way for a conflict to happen: a path of each aircraft, and when it begins on those."""

    first_m: Floats
    second_m: Floats
    begins_s: float


class Conflict(NamedTuple):
    kind: AlertKind
    aircraft: tuple[Aircraft, Aircraft]
    probability: float
    time_s: float  # until it begins, given that it does
    course: Course  # the likeliest
    # The probability over the whole forecast, so that an alert outlasts a conflict that is only delayed.
    eventually: float = 0.0
    # The probability of passing through the wider volume within the next half minute.
    near_pass: float = 0.0
    # Present velocities lead to a collision, whatever the forecasts say.
    colliding: bool = False
    # They lead deep into the volume, and neither aircraft is turning.
    converging: bool = False
    station: Station | None = None
    case: RunwayCase | None = None

    @property
    def ids(self) -> tuple[str, str]:
        a, b = self.aircraft[0].id, self.aircraft[1].id
        return (a, b) if a < b else (b, a)
