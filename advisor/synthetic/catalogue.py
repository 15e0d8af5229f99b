"""The kinds of encounter: who meets whom, and where in their flights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from advisor.domain.units import FOOT_M, NAUTICAL_MILE_M, Bools, Floats

# Of a flight's x, y, height and track in degrees, at each second: where it may be at the closest approach.
Where = Callable[[Floats, Floats, Floats, Floats], Bools]


def _anywhere(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return height > 60


def _cruising(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (height > 250) & (np.hypot(x, y) < 3500)


def _final(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (x < -1000) & (np.abs(y) < 300) & (np.abs(track) < 30) & (height > 30)


def _late_base(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return _near_final(x, y, height, track) & (np.abs(track) > 15) & (np.abs(track) < 120)


def _near_final(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (x < -1000) & (np.abs(y) < 700)


def _downwind(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (np.abs(x) < 2000) & (y > 700) & (np.abs(track) > 160)


def _joining(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (x > -2000) & (y > 700) & (track < -90) & (track > -175)


def _crosswind(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (x > 1000) & (track > 25) & (track < 135)


def _upwind(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (x > 700) & (height > 60) & (track > -30) & (track < 120)


def _departing_the_other_way(x: Floats, y: Floats, height: Floats, track: Floats) -> Bools:
    return (np.abs(y) < 300) & (np.abs(track) > 150)


class Role(NamedTuple):
    name: str  # in the cast
    where: Where = _anywhere
    # If given, the flight is turned and moved so as to cross the first at this angle. Otherwise only timed.
    crossing_deg: float | None = None
    descent_mps: float = 0.0


class EncounterKind(NamedTuple):
    roles: tuple[Role, ...]
    # A near pass has its own distances, level and vertical, and must raise no airborne alert.
    apart_m: tuple[float, float] | None = None


_ON_DOWNWIND, _STRAIGHT_IN = Role("circuit", _downwind), Role("straight-in", _final)
_TURNING_FINAL, _EN_ROUTE = Role("circuit", _late_base), Role("transit", _cruising)
ENCOUNTERS = {
    "base-vs-final": EncounterKind((_STRAIGHT_IN, _TURNING_FINAL)),
    "overtaking-on-final": EncounterKind((_STRAIGHT_IN, Role("fast straight-in", _final))),
    "entry-vs-downwind": EncounterKind((_ON_DOWNWIND, Role("entry", _joining))),
    "opposite-runways": EncounterKind((_STRAIGHT_IN, Role("opposite departure", _departing_the_other_way))),
    "go-around-vs-crosswind": EncounterKind((Role("circuit", _crosswind), Role("go-around", _upwind))),
    "head-on": EncounterKind((_EN_ROUTE, Role("transit", crossing_deg=180))),
    "vertical-closure": EncounterKind((_EN_ROUTE, Role("transit", crossing_deg=25, descent_mps=10))),
    "three-aircraft": EncounterKind(
        (_ON_DOWNWIND, Role("entry", _joining), Role("transit", crossing_deg=-100))
    ),
    "right-hand-pattern": EncounterKind((_TURNING_FINAL, Role("right-hand", _near_final))),
    "360-on-downwind": EncounterKind(
        (_ON_DOWNWIND, Role("orbit", lambda x, y, h, track: np.abs(track) < 165))
    ),
    "helicopter": EncounterKind((_STRAIGHT_IN, Role("helicopter"))),
    "jet": EncounterKind((_TURNING_FINAL, Role("jet", _final))),
    "pass-overhead": EncounterKind((_ON_DOWNWIND, Role("transit", crossing_deg=90)), (0, 1000 * FOOT_M)),
    "pass-abeam": EncounterKind((_EN_ROUTE, Role("transit", crossing_deg=180)), (NAUTICAL_MILE_M * 0.75, 0)),
    "pass-in-trail": EncounterKind((Role("circuit"), Role("circuit")), (NAUTICAL_MILE_M * 0.6, np.nan)),
}
