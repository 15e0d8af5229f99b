"""Conflicts in recorded traffic, and more of them made by moving real flights in time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from advisor.conflicts.settings import AlertSettings
from advisor.domain.units import FOOT_M, Bools, Floats, Ints
from advisor.lab.datasets.episode import Flight

# Two ids, in order.
Pair = tuple[str, str]
# By id, the seconds by which each flight is delayed.
Shifts = Mapping[str, int]

# These are judgements. An encounter counts if both aircraft were airborne, and clear of each other, for
# this long before it.
LEAD_IN_S = 45
# An alert is false if no conflict comes between its raising and this long after its clearing.
GRACE_S = 60
# An encounter is close if it comes within these, which are the usual limits of a near mid-air collision.
_CLOSE_HORIZONTAL_M = 500 * FOOT_M
_CLOSE_VERTICAL_M = 100 * FOOT_M


class Encounter(NamedTuple):
    """A conflict that an alert had the time to foresee."""

    pair: Pair
    entry_s: int
    # It goes on to come within 500 ft and 100 ft.
    close: bool
    # When the two are nearest, before they leave the volume.
    closest_s: int


@dataclass(frozen=True)
class Truth:
    """What really happened among some flights."""

    # The seconds, in order, for which each pair is in conflict.
    conflict_s: dict[Pair, Ints]
    encounters: list[Encounter]

    def in_conflict(self, pair: Pair, first_s: float, last_s: float) -> bool:
        """Says whether the pair is in conflict at any second from the first to the last."""
        seconds = self.conflict_s.get(pair)
        if seconds is None:
            return False
        return bool(seconds.searchsorted(first_s) < seconds.searchsorted(last_s, "right"))


class _Overlap(NamedTuple):
    """The seconds for which two flights are both on record."""

    pair: Pair
    start_s: int
    both_flying: Bools
    apart_m: Floats


def find_truth(flights: Sequence[Flight], settings: AlertSettings, shifts_s: Shifts | None = None) -> Truth:
    """Finds the conflicts among the flights as they were flown, or as they would be with the shifts."""
    horizontal_m, vertical_m = settings.volume_m
    truth = Truth(conflict_s={}, encounters=[])
    for overlap in _overlaps(flights, shifts_s or {}):
        inside = overlap.both_flying & _within(overlap.apart_m, horizontal_m, vertical_m)
        if inside.any():
            truth.conflict_s[overlap.pair] = overlap.start_s + np.flatnonzero(inside)
            truth.encounters.extend(_encounters(overlap, inside))
    return truth


def joined(truths: Iterable[Truth]) -> Truth:
    """Puts the truths of a recording's episodes together."""
    whole = Truth(conflict_s={}, encounters=[])
    for truth in truths:
        whole.encounters.extend(truth.encounters)
        for pair, seconds in truth.conflict_s.items():
            whole.conflict_s[pair] = np.union1d(whole.conflict_s.get(pair, seconds), seconds)
    return whole


def track_at(flight: Flight, seconds: Ints) -> Floats:
    """Gives the recorded position at each of the seconds, in metres, or NaN where there is none."""
    rows = seconds - flight.start_s
    on_record = (rows >= 0) & (rows < len(flight.recorded_m))
    track_m = np.full((len(seconds), 3), np.nan)
    track_m[on_record] = flight.recorded_m[rows[on_record]]
    return track_m


def _at_the_same_time(flights: Sequence[Flight], shifts_s: Shifts) -> Iterator[tuple[Flight, Flight]]:
    """Gives the pairs whose records overlap, in the order of their ids."""
    by_id = sorted(flights, key=attrgetter("id"))
    starts_s = np.array([flight.start_s + shifts_s.get(flight.id, 0) for flight in by_id])
    ends_s = starts_s + [len(flight.recorded_m) for flight in by_id]
    for number, first in enumerate(by_id):
        later = slice(number + 1, None)
        overlaps = np.maximum(starts_s[later], starts_s[number]) < np.minimum(ends_s[later], ends_s[number])
        for other in np.flatnonzero(overlaps).tolist():
            yield first, by_id[number + 1 + other]


def _overlaps(flights: Sequence[Flight], shifts_s: Shifts) -> Iterator[_Overlap]:
    for first, second in _at_the_same_time(flights, shifts_s):
        first_start_s = first.start_s + shifts_s.get(first.id, 0)
        second_start_s = second.start_s + shifts_s.get(second.id, 0)
        start_s = max(first_start_s, second_start_s)
        end_s = min(first_start_s + len(first.recorded_m), second_start_s + len(second.recorded_m))
        first_rows = slice(start_s - first_start_s, end_s - first_start_s)
        second_rows = slice(start_s - second_start_s, end_s - second_start_s)
        yield _Overlap(
            pair=(first.id, second.id),
            start_s=start_s,
            both_flying=first.flying[first_rows] & second.flying[second_rows],
            apart_m=first.recorded_m[first_rows] - second.recorded_m[second_rows],
        )


def _encounters(overlap: _Overlap, inside: Bools) -> Iterator[Encounter]:
    clear = overlap.both_flying & ~inside
    crossings = np.flatnonzero(np.diff(inside, prepend=False, append=False)).tolist()
    for entry, end in zip(crossings[::2], crossings[1::2], strict=True):
        if entry < LEAD_IN_S or not clear[entry - LEAD_IN_S : entry].all():
            continue
        apart_m = overlap.apart_m[entry:end]
        entry_s = overlap.start_s + entry
        yield Encounter(
            pair=overlap.pair,
            entry_s=entry_s,
            close=bool(_within(apart_m, _CLOSE_HORIZONTAL_M, _CLOSE_VERTICAL_M).any()),
            closest_s=entry_s + int(np.linalg.norm(apart_m, axis=1).argmin()),
        )


def _within(apart_m: Floats, horizontal_m: float, vertical_m: float) -> Bools:
    is_near = apart_m[:, 0] ** 2 + apart_m[:, 1] ** 2 <= horizontal_m**2
    return is_near & (np.abs(apart_m[:, 2]) <= vertical_m)
