"""The kinds of encounter: who meets whom, and where in their flights.

Places are in the pattern's frame; see `advisor.synthetic.paths`. Their bounds are judgements.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from advisor.domain.alert import AlertKind
from advisor.domain.units import FOOT_M, NAUTICAL_MILE_M, Bools, Floats
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.scenarios import scripted_encounters

# The types of flight that the pool has. Each name also seeds its flights, so a new name gives new flights.
FlightType = Literal[
    "circuit",
    "straight-in",
    "entry",
    "touch-and-go",
    "transit",
    "fast straight-in",
    "opposite departure",
    "go-around",
    "right-hand",
    "orbit",
    "helicopter",
    "jet",
    "overshoot",
    "parallel straight-in",
]


class Course(NamedTuple):
    """Where a flight is at each second, and which way it goes."""

    x_m: Floats
    y_m: Floats
    height_m: Floats
    # 0 is the direction of take-off, 90 is crosswind, 180 or -180 is downwind, and -90 is base.
    track_deg: Floats


def _aloft(course: Course) -> Bools:
    return course.height_m > 60


def _cruising(course: Course) -> Bools:
    return (course.height_m > 250) & (np.hypot(course.x_m, course.y_m) < 3500)


def _near_final(course: Course) -> Bools:
    return (course.x_m < -1000) & (np.abs(course.y_m) < 700)


def _on_final(course: Course) -> Bools:
    is_lined_up = (np.abs(course.y_m) < 300) & (np.abs(course.track_deg) < 30)
    return _near_final(course) & is_lined_up & (course.height_m > 30)


def _turning_final(course: Course) -> Bools:
    return _near_final(course) & _between(np.abs(course.track_deg), 15, 120)


def _on_downwind(course: Course) -> Bools:
    return (np.abs(course.x_m) < 2000) & (course.y_m > 700) & (np.abs(course.track_deg) > 160)


def _joining_downwind(course: Course) -> Bools:
    return (course.x_m > -2000) & (course.y_m > 700) & _between(course.track_deg, -175, -90)


def _not_heading_downwind(course: Course) -> Bools:
    return np.abs(course.track_deg) < 165


def _on_crosswind(course: Course) -> Bools:
    return (course.x_m > 1000) & _between(course.track_deg, 25, 135)


def _climbing_out(course: Course) -> Bools:
    return (course.x_m > 700) & _aloft(course) & _between(course.track_deg, -30, 120)


def _departing_the_other_way(course: Course) -> Bools:
    return (np.abs(course.y_m) < 300) & (np.abs(course.track_deg) > 150)


def _between(values: Floats, low: float, high: float) -> Bools:
    return (values > low) & (values < high)


class Separation(NamedTuple):
    """How far apart two aircraft are at their closest approach."""

    miss_m: float  # over the ground
    vertical_m: float  # of the second above the first; NaN leaves it as it comes


class Participant(NamedTuple):
    """One aircraft of an encounter."""

    flight_type: FlightType
    # It says at which seconds of its flight the closest approach may fall.
    where: Callable[[Course], Bools] = _aloft
    # If this is given, the flight is turned and moved so as to cross the first at this angle, descending at
    # this rate. Otherwise it is only timed.
    crossing_deg: float | None = None
    descent_mps: float = 0.0
    has_bad_altitude: bool = False


class EncounterKind(NamedTuple):
    """The first participant is met by each of the others."""

    participants: tuple[Participant, ...] = ()
    # A safe pass has a separation of its own, and must raise no airborne alert.
    safe_separation: Separation | None = None
    # The stress test has them pass within this, which is well inside the alert volume.
    widest: Separation = Separation(miss_m=1000 * FOOT_M, vertical_m=300 * FOOT_M)
    # It flies both, in place of any participants. Such a pair is in the alert volume long before it meets, or
    # is never airborne, so its warning is counted back from the meeting.
    script: Callable[[np.random.Generator, Strip, float, float], scripted_encounters.Pair] | None = None
    alert: AlertKind = "airborne"
    needs_parallel: bool = False

    @property
    def aircraft(self) -> int:
        return 2 if self.script else len(self.participants)


_DOWNWIND = Participant("circuit", _on_downwind)
_TURNING_FINAL = Participant("circuit", _turning_final)
_STRAIGHT_IN = Participant("straight-in", _on_final)
_ENTRY = Participant("entry", _joining_downwind)
_EN_ROUTE = Participant("transit", _cruising)
_ONCOMING = Participant("transit", crossing_deg=180)
_NEAR_COLLISION = Separation(miss_m=400 * FOOT_M, vertical_m=100 * FOOT_M)

ENCOUNTERS = {
    "base-vs-final": EncounterKind((_STRAIGHT_IN, _TURNING_FINAL)),
    "overtaking-on-final": EncounterKind((_STRAIGHT_IN, Participant("fast straight-in", _on_final))),
    "entry-vs-downwind": EncounterKind((_DOWNWIND, _ENTRY)),
    "opposite-runways": EncounterKind(
        (_STRAIGHT_IN, Participant("opposite departure", _departing_the_other_way))
    ),
    "go-around-vs-crosswind": EncounterKind(
        (Participant("circuit", _on_crosswind), Participant("go-around", _climbing_out))
    ),
    "head-on": EncounterKind((_EN_ROUTE, _ONCOMING)),
    "vertical-closure": EncounterKind((_EN_ROUTE, Participant("transit", crossing_deg=25, descent_mps=10))),
    "three-aircraft": EncounterKind((_DOWNWIND, _ENTRY, Participant("transit", crossing_deg=-100))),
    "right-hand-pattern": EncounterKind((_TURNING_FINAL, Participant("right-hand", _near_final))),
    "360-on-downwind": EncounterKind((_DOWNWIND, Participant("orbit", _not_heading_downwind))),
    "helicopter": EncounterKind((_STRAIGHT_IN, Participant("helicopter"))),
    "jet": EncounterKind((_TURNING_FINAL, Participant("jet", _on_final))),
    "slow-vertical-closure": EncounterKind(
        script=scripted_encounters.slow_vertical_closure, widest=_NEAR_COLLISION
    ),
    "stacked-finals": EncounterKind(script=scripted_encounters.stacked_finals, widest=_NEAR_COLLISION),
    "parallel-overshoot": EncounterKind(
        (Participant("parallel straight-in"), Participant("overshoot", _near_final)),
        widest=_NEAR_COLLISION,
        needs_parallel=True,
    ),
    "take-off-toward-traffic": EncounterKind(
        script=scripted_encounters.take_off_toward_traffic,
        widest=Separation(miss_m=15, vertical_m=0),
        alert="runway",
    ),
    "bad-altitude": EncounterKind((_EN_ROUTE, _ONCOMING._replace(has_bad_altitude=True))),
    "pass-overhead": EncounterKind(
        (_DOWNWIND, Participant("transit", crossing_deg=90)),
        Separation(miss_m=0, vertical_m=1000 * FOOT_M),
    ),
    "pass-abeam": EncounterKind(
        (_EN_ROUTE, _ONCOMING),
        Separation(miss_m=0.75 * NAUTICAL_MILE_M, vertical_m=0),
    ),
    "pass-in-trail": EncounterKind(
        (Participant("circuit"), Participant("circuit")),
        Separation(miss_m=0.6 * NAUTICAL_MILE_M, vertical_m=np.nan),
    ),
}
