"""Has each flight give way to those before it: by a longer downwind, by going around, or by coming later."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from advisor.domain.airport import RUNWAY_MARGIN_M, Airport, Runway
from advisor.domain.units import FOOT_M, Floats, Ints
from advisor.synthetic.airfield.manoeuvres import going_around, with_longer_downwind
from advisor.synthetic.airfield.runway_use import Use, uses_of
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.paths import level_norm

# All of these are judgements. Pilots keep this far apart, a little more than the usual conflict volume.
_HORIZONTAL_M = 1800 * FOOT_M
_VERTICAL_M = 500 * FOOT_M
_ROLLING_MPS = 15.0
# Slower aircraft keep only this far from each other.
_TAXIING_APART_M = 20.0
# An aircraft has the runway below this height, on it or this near its ends, and this long before and after.
_LOW_M = 45.0
_SHORT_FINAL_M = 600.0
_RUNWAY_GAP_S = 5

_DELAY_STEP_S = 20
# A pilot who can keep clear by coming this much later does so, since the generated flights already have as
# many long downwinds as real ones.
_PATIENCE_S = 420
LONGEST_DELAY_S = 3600
# A downwind is extended by this much at a time, and at most so often.
_EXTENSION_S = 10
_MOST_EXTENSIONS = 3
_MOST_IN_A_FLIGHT = 12
# An extension also lengthens the final, which is flown more slowly.
_MOST_ADDED_S = 3 * _MOST_IN_A_FLIGHT * _EXTENSION_S
# A clash this long after a touch-and-go still belongs to the approach before it.
_AFTER_TOUCH_S = 60
# With this many in the air at once there is no gap, and none is looked for.
_MOST_AT_ONCE = 25


class Slot(NamedTuple):
    start_s: int
    path_m: Floats  # in the pattern's frame


class _Presence(NamedTuple):
    """Where flights are, with a row for each second of each."""

    times_s: Ints
    positions_m: Floats  # in the airport's frame
    is_flying: np.ndarray
    # A bit for each runway that it is on, and for each that it keeps others from.
    uses: Ints
    blocks: Ints


class _Clash(NamedTuple):
    row: int
    is_over_a_runway: bool


class _Way:
    """One way to fly a flight. It keeps the ways that follow from it, since later starts try them again."""

    def __init__(
        self, path_m: Floats, presence_of: Callable[[Floats], _Presence], extended: tuple[int, ...] = ()
    ) -> None:
        """`extended` has the number of an approach for each time that its downwind has been extended."""
        self.path_m = path_m
        self.presence = presence_of(path_m)
        self._presence_of = presence_of
        self._extended = extended
        self._longer: dict[int, tuple[int, _Way] | None] = {}
        self._going_around: dict[int, _Way | None] = {}

    def avoiding(self, clash: _Clash) -> "_Way | None":
        """Gives the way with one more manoeuvre, or None if none could help."""
        number = next(
            (n for n, use in enumerate(self._approaches) if use.row > clash.row - _AFTER_TOUCH_S), None
        )
        if number is None:
            return None
        if number not in self._longer:
            self._longer[number] = self._with_longer_downwind(number)
        turn_row, longer = self._longer[number] or (clash.row, None)
        if turn_row < clash.row:
            return longer
        if not (clash.is_over_a_runway and self._approaches[number].kind == "touch_and_goes"):
            return None
        if number not in self._going_around:
            path_m = going_around(self.path_m, self._approaches[number])
            self._going_around[number] = (
                None if path_m is None else _Way(path_m, self._presence_of, self._extended)
            )
        return self._going_around[number]

    @cached_property
    def _approaches(self) -> list[Use]:
        return [use for use in uses_of(self.path_m) if use.kind != "takeoffs"]

    def _with_longer_downwind(self, number: int) -> "tuple[int, _Way] | None":
        if self._extended.count(number) >= _MOST_EXTENSIONS or len(self._extended) >= _MOST_IN_A_FLIGHT:
            return None
        longer = with_longer_downwind(self.path_m, self._approaches[number], by_s=_EXTENSION_S)
        if longer is None:
            return None
        return longer.turn_row, _Way(longer.path_m, self._presence_of, (*self._extended, number))


class Sequencer:
    def __init__(self, airport: Airport) -> None:
        self._runways = airport.runways
        self._crossings = [
            sum(1 << number for number, other in enumerate(self._runways) if _meet(runway, other))
            for runway in self._runways
        ]
        self._fixed: list[_Presence] = []
        self._spans_s = np.empty((0, 2), int)

    def fix(self, start_s: int, path_m: Floats) -> None:
        """Takes a flight, in the airport's frame, that later ones must keep clear of."""
        presence = self._presence(path_m)
        self._fixed.append(presence._replace(times_s=presence.times_s + start_s))
        self._spans_s = np.vstack([self._spans_s, (start_s, start_s + len(path_m))])

    def fit(self, wanted: Slot, strip: Strip) -> Slot | None:
        """Gives the flight as it is flown clear of all others, and fixes it. It is None without a gap."""
        starts_s, ends_s = self._spans_s.T
        if np.count_nonzero((starts_s <= wanted.start_s) & (ends_s > wanted.start_s)) >= _MOST_AT_ONCE:
            return None
        longest_s = LONGEST_DELAY_S + len(wanted.path_m) + _MOST_ADDED_S
        near = np.flatnonzero((starts_s < wanted.start_s + longest_s) & (ends_s > wanted.start_s))
        slot: Slot | None = wanted
        if len(near):
            slot = self._gap(wanted, strip, _joined(self._fixed[number] for number in near))
        if slot:
            self.fix(slot.start_s, strip.to_airport(slot.path_m))
        return slot

    def _gap(self, wanted: Slot, strip: Strip, others: _Presence) -> Slot | None:
        as_wanted = _Way(wanted.path_m, lambda path_m: self._presence(strip.to_airport(path_m)))
        for start_s in range(wanted.start_s, wanted.start_s + _PATIENCE_S + 1, _DELAY_STEP_S):
            if _first_clash(as_wanted.presence, start_s, others) is None:
                return Slot(start_s, wanted.path_m)
        for start_s in range(wanted.start_s, wanted.start_s + LONGEST_DELAY_S + 1, _DELAY_STEP_S):
            way: _Way | None = as_wanted
            while way and (clash := _first_clash(way.presence, start_s, others)):
                way = way.avoiding(clash)
            if way:
                return Slot(start_s, way.path_m)
        return None

    def _presence(self, path_m: Floats) -> _Presence:
        uses = np.zeros(len(path_m), int)
        blocks = np.zeros(len(path_m), int)
        for number, runway in enumerate(self._runways):
            along_m, left_m = runway.local_xy(path_m[:, 0], path_m[:, 1])
            is_abeam = (along_m > -_SHORT_FINAL_M) & (along_m < runway.length_m + _SHORT_FINAL_M)
            has_it = is_abeam & (np.abs(left_m) < RUNWAY_MARGIN_M) & (path_m[:, 2] < _LOW_M)
            has_it = maximum_filter1d(has_it, 2 * _RUNWAY_GAP_S + 1)
            uses[has_it] |= 1 << number
            blocks[has_it] |= self._crossings[number]
        steps_m = level_norm(np.diff(path_m, axis=0))
        is_flying = (np.append(steps_m, steps_m[-1]) > _ROLLING_MPS) | (path_m[:, 2] > 0)
        return _Presence(np.arange(len(path_m)), path_m, is_flying, uses=uses, blocks=blocks)


def _first_clash(own: _Presence, start_s: int, others: _Presence) -> _Clash | None:
    first, end = others.times_s.searchsorted((start_s, start_s + len(own.times_s)))
    then = slice(first, end)
    rows = others.times_s[then] - start_s
    apart_m = others.positions_m[then] - own.positions_m[rows]
    level_m = level_norm(apart_m)
    is_flying = own.is_flying[rows]
    is_near = (level_m < _HORIZONTAL_M) & (np.abs(apart_m[:, 2]) < _VERTICAL_M)
    in_the_air = is_near & is_flying & others.is_flying[then]
    on_the_ground = (level_m < _TAXIING_APART_M) & ~is_flying & ~others.is_flying[then]
    over_a_runway = (own.uses[rows] & others.blocks[then]) > 0
    clashes = np.flatnonzero(in_the_air | on_the_ground | over_a_runway)
    if not len(clashes):
        return None
    return _Clash(int(rows[clashes[0]]), is_over_a_runway=bool(over_a_runway[clashes[0]]))


def _joined(presences: Iterable[_Presence]) -> _Presence:
    """Gives all their rows in time order."""
    whole = _Presence._make(map(np.concatenate, zip(*presences, strict=True)))
    order = whole.times_s.argsort(kind="stable")
    return _Presence._make(column[order] for column in whole)


def _meet(first: Runway, second: Runway) -> bool:
    """Says whether two runways cross, or are one."""
    if first.is_parallel_to(second):
        return first == second
    for own, other in permutations((first, second)):
        _, from_left_m = own.local_xy(other.origin_m.real, other.origin_m.imag)
        far_end_m = other.origin_m + other.direction * other.length_m
        _, to_left_m = own.local_xy(far_end_m.real, far_end_m.imag)
        is_all_on_one_side = (
            from_left_m * to_left_m > 0 and min(abs(from_left_m), abs(to_left_m)) > RUNWAY_MARGIN_M
        )
        if is_all_on_one_side:
            return False
    return True
