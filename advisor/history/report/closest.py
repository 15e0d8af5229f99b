"""Keeps the closest of a report's encounters, with the tracks that its page draws."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from advisor.domain.airport import Airport
from advisor.history.encounters.finder import Encounter
from advisor.history.report.sighting import TrackPoint

# All the limits here are judgements. A report lists so many passes, within this distance of the field.
MOST_KEPT = 50
_RANGE_M = 10_000.0
# Its plots show the tracks from this long before the closest approach to this long after.
_BEFORE_S = 90
_AFTER_S = 20


class Pass(NamedTuple):
    encounter: Encounter
    tracks: list[list[TrackPoint]]


class ClosestPasses:
    def __init__(self, airport: Airport) -> None:
        self._airport = airport
        self.ranked: list[Pass] = []

    def add(self, encounters: Iterable[Encounter]) -> None:
        for encounter in encounters:
            position, _ = encounter.closest.positions
            is_measured = encounter.came_near and not math.isnan(encounter.closest.vertical_m)
            if is_measured and self._airport.from_centre_m(position.x_m, position.y_m) < _RANGE_M:
                tracks = [_track(encounter, id) for id in encounter.ids]
                self.ranked.append(Pass(replace(encounter, moments=()), tracks))
                self.ranked = sorted(self.ranked, key=_rank_of)[:MOST_KEPT]


def rank(seconds_in_volume: int, closeness: float) -> tuple[bool, float]:
    """Sorts those that entered the conflict volume before the others, and each the nearest first."""
    return not seconds_in_volume, closeness


def _rank_of(close_pass: Pass) -> tuple[bool, float]:
    return rank(close_pass.encounter.seconds_in_volume, close_pass.encounter.closest.in_volumes)


def _track(encounter: Encounter, id: str) -> list[TrackPoint]:
    return [
        TrackPoint(moment.time_s, position.x_m, position.y_m, position.height_m)
        for moment in encounter.moments
        if -_BEFORE_S <= moment.time_s - encounter.closest.time_s <= _AFTER_S
        and (position := moment.positions.get(id))
    ]
