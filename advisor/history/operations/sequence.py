"""Reads a visit's movements from its phases. What lies in a gap is inferred from the reports on each side."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.units import FOOT_M
from advisor.history.operations.movement import Movement, OperationKind
from advisor.history.operations.phases import (
    GAP_S,
    LONG_GAP_S,
    SHORT_FINAL_M,
    SURE_TOUCH_M,
    TOUCH_HEIGHT_M,
    Phase,
    PhaseFinder,
    RunwayView,
    Stage,
)
from advisor.history.operations.track import LOCAL_AREA_M, Track

# All the limits here are judgements. A movement that was not heard below this height, and this near
# to the runway, is inferred.
_SEEN_M = 60.0
_SEEN_BEYOND_M = 1000.0
# The least and the greatest speed of a light aeroplane near the field, and its fastest change of height.
_SLOWEST_MPS = 25.0
_FASTEST_MPS = 70.0
_VERTICAL_MPS = 6.0
# An aircraft has stopped if it was unheard for this much longer than flying on by the runway takes.
_STOP_S = 90
# From a final to its climb-out the way is known, so less will do. This was chosen on TrajAir's training days.
_STOP_AND_GO_S = 27
# A silence of this length near the runway may hide a touch, whatever the heights on each side of it.
_HIDES_A_TOUCH_S = 45
# An aircraft touches down at about this share of the runway's length.
_TOUCH_DOWN_SHARE = 0.25
# One that is heard this much further back after a gap has been round again.
_BACKWARD_M = 300.0
# Nothing flies a circuit in less time.
_CIRCUIT_S = 45
# Below this height it has not yet left the runway for good.
_CLIMBED_AWAY_M = 45.0
# An approach that is broken off counts if it came below this height on the short final.
_COMMITTED_M = 180.0


class _Stretch(NamedTuple):
    """Reports in a row that have one phase, by their numbers in the track."""

    stage: Stage
    end: int | None
    first: int
    last: int


def movements_of(track: Track, phase_finder: PhaseFinder, airport: Airport) -> list[Movement]:
    views = [RunwayView(track, airport, end) for end in range(len(airport.ends))]
    return _MovementReader(track, airport, views).movements(phase_finder.phases_of(track, views))


def missed_between(
    earlier: Movement, later: list[Movement], time_s: int, *, has_flown: bool
) -> list[Movement]:
    """Gives what an aircraft must have done, unheard, between a movement and its visit at that time."""
    takes_off = bool(later) and later[0].kind == "takeoffs"
    before_s = min([time_s, *(movement.time_s for movement in later)]) - 1
    if earlier.kind != "landings" and takes_off:
        return [Movement(before_s, "landings", later[0].runway, inferred=True)]
    if earlier.kind == "landings" and has_flown and not takes_off:
        return [Movement(before_s, "takeoffs", earlier.runway, inferred=True)]
    return []


def _without_repeats(movements: list[Movement]) -> list[Movement]:
    """Two arrivals with no time for a circuit between them are one, which ends as the later does."""
    return [
        movement
        for movement, later in zip(movements, [*movements[1:], None], strict=False)
        if not later
        or "takeoffs" in (movement.kind, later.kind)
        or later.time_s - movement.time_s >= _CIRCUIT_S
    ]


class _MovementReader:
    def __init__(self, track: Track, airport: Airport, views: list[RunwayView]) -> None:
        self._track = track
        self._airport = airport
        self._views = views

    def movements(self, phases: list[Phase]) -> list[Movement]:
        stretches = list(self._stretches(self._without_bounces(phases)))
        # The first few reports may be too rough to show a climb-out.
        if len(stretches) > 1 and stretches[0].stage == "away" and self._is_brief(stretches[0], stretches[1]):
            del stretches[0]
        movements = []
        if stretches[0].stage == "climb":
            movements.append(self._takeoff(stretches[0]))
        for before, after in pairwise(stretches):
            movements += self._between(before, after)
        if stretches[-1].stage == "final":
            movements.append(self._landing(stretches[-1]))
        return self._with_local(_without_repeats(movements))

    def _without_bounces(self, phases: list[Phase]) -> list[Phase]:
        """A step in the altitude during a landing roll looks like a climb, but leads nowhere."""
        phases = phases.copy()
        stretches = list(self._stretches(phases))
        for before, climb, after in zip(stretches, stretches[1:], [*stretches[2:], None], strict=False):
            reports = slice(climb.first, climb.last + 1)
            if (before.stage, climb.stage) != ("final", "climb") or (
                after and after.stage in ("away", "climb")
            ):
                continue
            is_prompt = self._track.time_s[climb.last] - self._track.time_s[before.last] < _STOP_S
            if is_prompt and not (self._track.height_m[reports] > _CLIMBED_AWAY_M).any():
                phases[reports] = [phases[before.last]] * len(phases[reports])
        return phases

    def _is_brief(self, stretch: _Stretch, next_stretch: _Stretch) -> bool:
        return self._track.time_s[next_stretch.first] - self._track.time_s[stretch.first] < GAP_S

    def _stretches(self, phases: list[Phase]) -> Iterator[_Stretch]:
        first = 0
        for next_, (phase, next_phase) in enumerate(pairwise([*phases, None]), 1):
            if phase and (phase != next_phase or self._has_been_round(phase, next_)):
                yield _Stretch(phase.stage, phase.end, first, next_ - 1)
                first = next_

    def _has_been_round(self, phase: Phase, report: int) -> bool:
        if phase.end is None:
            return False
        gap_s = self._track.time_s[report] - self._track.time_s[report - 1]
        past_end_m = self._views[phase.end].past_end_m
        went_back = past_end_m[report] < past_end_m[report - 1] - _BACKWARD_M
        return gap_s >= LONG_GAP_S or (gap_s >= _STOP_S and went_back)

    def _between(self, before: _Stretch, after: _Stretch) -> list[Movement]:
        gap_s = self._track.time_s[after.first] - self._track.time_s[before.last]
        if after.stage == "ground":
            # A helicopter that is seen to land beside the runways uses none.
            return [self._landing(before)] if before.stage == "final" or gap_s >= GAP_S else []
        if before.stage == "ground":
            return [self._takeoff(after)] if after.stage == "climb" or gap_s >= GAP_S else []
        if before.stage != "final" and after.stage != "climb":
            return []
        end = self._end_of(before if before.stage == "final" else after)
        way_m = self._way_by_runway_m(before.last, after.first, end)
        could_reach_runway = gap_s >= GAP_S and way_m < _FASTEST_MPS * gap_s
        spare_s = gap_s - way_m / self._speed_mps(before.last, after.first)
        is_straight = (before.stage, after.stage) == ("final", "climb")
        if could_reach_runway and spare_s > (_STOP_AND_GO_S if is_straight else _STOP_S):
            return [self._landing(before), self._takeoff(after)]
        if could_reach_runway or (before.stage == "final" and self._was_committed(before, after)):
            return [self._flown_on(before, after, end, unheard_s=gap_s if could_reach_runway else 0)]
        return []

    def _speed_mps(self, last: int, next_: int) -> float:
        """Gives the speed at which it would have flown on through a gap."""
        mean_mps = np.abs(self._track.velocity_mps[[last, next_]]).mean()
        return float(np.clip(mean_mps, _SLOWEST_MPS, _FASTEST_MPS))

    def _way_by_runway_m(self, last: int, next_: int, end: int) -> float:
        """Gives the distance from one report to the next, by the touch-down zone if that lies ahead."""
        runway = self._airport.runway_of(end)
        touch_down_m = _TOUCH_DOWN_SHARE * runway.length_m
        place_m = self._track.place_m
        past_end_m = self._views[end].past_end_m[last]
        is_past = self._views[end].is_lined_up[last] and past_end_m > touch_down_m
        touch_m = place_m[last] if is_past else runway.point_m(end, touch_down_m)
        return abs(touch_m - place_m[last]) + abs(place_m[next_] - touch_m)

    def _was_committed(self, final: _Stretch, after: _Stretch) -> bool:
        view = self._views[self._end_of(final)]
        reports = slice(final.first, final.last + 1)
        is_short = view.is_lined_up[reports] & (view.past_end_m[reports] > -SHORT_FINAL_M)
        is_low = ~(self._track.height_m[reports] > _COMMITTED_M + self._track.doubt_m)
        # One that only changes to another runway's final has not yet ended its approach.
        return after.stage != "final" and bool((is_short & is_low).any())

    def _landing(self, stretch: _Stretch) -> Movement:
        end = self._end_of(stretch)
        if stretch.stage != "final":
            return self._movement("landings", stretch.last, end, is_on_leg=False)
        landing = self._movement("landings", self._lowest(stretch), end, is_on_leg=True)
        # Many send no altitude once they are down, so such a report on the runway shows the landing roll.
        is_on_runway = self._views[end].past_end_m[stretch.last] > 0
        if is_on_runway and math.isnan(self._track.height_m[stretch.last]):
            return landing._replace(time_s=int(self._track.time_s[stretch.last]), inferred=False)
        return landing

    def _takeoff(self, stretch: _Stretch) -> Movement:
        report = self._lowest(stretch) if stretch.stage == "climb" else stretch.first
        return self._movement("takeoffs", report, self._end_of(stretch), is_on_leg=stretch.stage == "climb")

    def _flown_on(self, before: _Stretch, after: _Stretch, end: int, unheard_s: float) -> Movement:
        """Tells a touch-and-go from a go-around, as far as the reports do."""
        track = self._track
        on_legs = [one for one, stage in ((before, "final"), (after, "climb")) if one.stage == stage]
        report = min(
            map(self._lowest, on_legs), key=lambda one: np.nan_to_num(track.height_m[one], nan=math.inf)
        )
        # The lowest point may also lie in a gap within the final or the climb.
        reports = slice(on_legs[0].first, max(on_legs[-1].last, after.first) + 1)
        gaps_s = np.diff(track.time_s[reports])
        down_and_up_m = track.height_m[reports][1:] + track.height_m[reports][:-1] - 2 * TOUCH_HEIGHT_M
        may_hide_touch = (
            unheard_s >= _HIDES_A_TOUCH_S
            or ((gaps_s >= GAP_S) & (down_and_up_m < _VERTICAL_MPS * gaps_s)).any()
        )
        lowest_m = track.height_m[report]
        touched = may_hide_touch or not lowest_m >= TOUCH_HEIGHT_M
        movement = self._movement("touch_and_goes" if touched else "go_arounds", report, end, is_on_leg=True)
        return movement._replace(
            inferred=bool(movement.inferred and touched),
            touch_unknown=bool(touched and not self._known_height_m(report) < SURE_TOUCH_M),
            local=True,
        )

    def _movement(self, kind: OperationKind, report: int, end: int, *, is_on_leg: bool) -> Movement:
        height_m = self._known_height_m(report) if is_on_leg else math.nan
        return Movement(
            time_s=int(self._track.time_s[report]),
            kind=kind,
            runway=self._airport.ends[end].name,
            inferred=not (height_m < _SEEN_M and self._views[end].beyond_m[report] < _SEEN_BEYOND_M),
            lowest_ft=None if math.isnan(height_m) else round(height_m / FOOT_M),
        )

    def _known_height_m(self, report: int) -> float:
        is_guess = self._track.has_guessed_ground and not self._track.on_ground[report]
        return math.nan if is_guess else float(self._track.height_m[report])

    def _lowest(self, stretch: _Stretch) -> int:
        heights_m = self._track.height_m[stretch.first : stretch.last + 1]
        return stretch.last if np.isnan(heights_m).all() else stretch.first + int(np.nanargmin(heights_m))

    def _end_of(self, stretch: _Stretch) -> int:
        """Where the aircraft's own runway was not heard, it is the one that other traffic was using."""
        return int(self._track.likeliest_end[stretch.last]) if stretch.end is None else stretch.end

    def _with_local(self, movements: list[Movement]) -> list[Movement]:
        """Marks both ends of each flight that stayed within the local area."""
        track = self._track
        is_far = np.abs(track.place_m - complex(*self._airport.centre_m)) > LOCAL_AREA_M
        stayed = [
            earlier.kind != "landings"
            and not is_far[(track.time_s > earlier.time_s) & (track.time_s < later.time_s)].any()
            for earlier, later in pairwise(movements)
        ]
        return [
            movement._replace(local=movement.local or came_from_here or comes_back)
            for movement, came_from_here, comes_back in zip(
                movements, [False, *stayed], [*stayed, False], strict=False
            )
        ]
