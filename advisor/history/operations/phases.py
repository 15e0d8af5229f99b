"""Finds the likeliest phase of flight at each report of a track, by Viterbi's algorithm.

Each report has a cost in each phase, and each change of phase has a cost. Some changes, such as from the
ground straight to a final, can happen only in a gap. The phases with the least cost in all are the answer.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.compiled import compiled
from advisor.domain.units import Floats
from advisor.history.operations.track import Track

Stage = Literal["ground", "away", "final", "climb"]

# All the limits and costs here are judgements. docs/report.md says how the counts were checked.
# A silence of this length may hide a change of phase.
GAP_S = 12
# One of this length may hide a whole circuit, or a stop.
LONG_GAP_S = 150
# Heights come in steps of up to 30 m, and altimeters differ by as much. Below the first of these it may be
# rolling, and below the second it has surely touched.
TOUCH_HEIGHT_M = 35.0
SURE_TOUCH_M = 15.0
_TAXIING_MPS = 10.0
_ROLLING_MPS = 45.0
# An aircraft on the ground is at this field if it is this near to a runway.
_APRON_M = 1200.0

# An aircraft is lined up within this distance of the centre line, which widens by this share of the distance
# from the runway's middle, and while the cosine of its angle to the runway is above the last.
_HALF_WIDTH_M = 90.0
_WIDENING = 0.16
_LINED_UP_COSINE = 0.8
# A turn to final, or from the climb-out, lies this near to the centre line and below this height.
_TURN_WIDTH_M = 1000.0
_TURN_HEIGHT_M = 240.0
# It heads at most a little more than a right angle away from the runway's direction.
_TURN_COSINE = -0.2
# A final may go on over this share of the runway.
_LANDING_SHARE = 0.7
# A final and a climb-out are this long, and lie below these slopes, which begin at the last height.
_LEG_M = 2800.0
_STEEPEST_APPROACH = 0.1
_STEEPEST_CLIMB = 0.2
_THRESHOLD_HEIGHT_M = 90.0
_LEG_HEIGHT_M = 270.0
# A go-around may begin this far before the runway.
SHORT_FINAL_M = 1200.0
_CLIMBING_MPS = 1.0
_DESCENDING_MPS = -0.5
_LATELY_S = 40
_STEP_M = 25.0

# The cost of a report in a phase: one that it shows, one that it allows, one in which it is unusual, and
# one that it speaks against.
_SHOWS = -1.0
_ALLOWS = 0.0
_UNUSUAL = 0.3
_DENIES = 2.0
# Of two parallel runways the nearer is the likelier, so a report costs up to this much more at the side.
_OFF_CENTRE = 0.2
# A roll that is this much nearer to another runway is not on this one.
_OTHER_RUNWAY_M = 45.0
# A report stands for the time since the last, in units of the first of these, and for at most the second.
_USUAL_INTERVAL_S = 2.0
_MOST_WEIGHT = 3.0
_NEVER = 1e6
# The cost of a change of stage: without a gap, and in one.
_CHANGES: dict[tuple[Stage, Stage], tuple[float, float]] = {
    ("ground", "climb"): (1, 1),
    ("ground", "away"): (8, 3),
    ("ground", "final"): (_NEVER, 8),
    ("climb", "away"): (0, 0),
    ("climb", "final"): (8, 2),
    ("climb", "ground"): (12, 6),
    ("away", "final"): (1, 1),
    ("away", "climb"): (2, 1.5),
    ("away", "ground"): (8, 3),
    ("final", "climb"): (1.5, 1.5),
    ("final", "ground"): (1, 1),
    ("final", "away"): (2, 0.5),
}
_SAME_STAGE_ANEW = (2.0, 2.0)
# The further cost of going on at another runway end.
_OTHER_END = (6.0, 2.0)
# The cost of being first heard on a final or a climb-out, which one stray report must not outweigh.
_FIRST_HEARD_IN_USE = 1.5


class Phase(NamedTuple):
    stage: Stage
    # The runway end of a final or a climb.
    end: int | None = None


class PhaseFinder:
    def __init__(self, airport: Airport) -> None:
        self._phases = [Phase("away"), Phase("ground")]
        for end in range(len(airport.ends)):
            self._phases += [Phase("final", end), Phase("climb", end)]
        self._change_costs = np.array(
            [
                [[_change_cost(old, new, gap_s) for new in self._phases] for old in self._phases]
                for gap_s in (0, GAP_S, LONG_GAP_S)
            ]
        )

        # This compiles the search now, so that no tick has to wait for that.
        _cheapest_path(np.zeros((1, len(self._phases))), self._change_costs, np.zeros(1, np.int64))

    def phases_of(self, track: Track, views: Sequence["RunwayView"]) -> list[Phase]:
        interval_s = np.diff(track.time_s, prepend=track.time_s[0] - GAP_S)
        costs = (
            _report_costs(track, views) * np.minimum(interval_s / _USUAL_INTERVAL_S, _MOST_WEIGHT)[:, None]
        )
        costs[0, 2:] += _FIRST_HEARD_IN_USE
        path = _cheapest_path(costs, self._change_costs, np.digitize(interval_s, (GAP_S, LONG_GAP_S)))
        return [self._phases[number] for number in path.tolist()]


def _report_costs(track: Track, views: Sequence["RunwayView"]) -> Floats:
    """Gives a row for each report, with a column for each phase."""
    speed_mps = np.abs(track.velocity_mps)
    is_moving = speed_mps > _TAXIING_MPS
    # Many send no altitude once they are down.
    is_down = (track.height_m < TOUCH_HEIGHT_M + track.doubt_m) | (
        np.isnan(track.height_m) & (speed_mps < _ROLLING_MPS)
    )
    is_at_field = np.any([np.hypot(view.beyond_m, view.left_m) < _APRON_M for view in views], axis=0)
    rolls = [view.is_lined_up & is_moving & is_down & (view.beyond_m == 0) for view in views]
    is_rolling = np.any(rolls, axis=0)
    is_aloft = ~track.on_ground & ~(is_rolling & (track.height_m < SURE_TOUCH_M))
    # A final may stray toward a parallel runway, but the roll shows which of the two it was.
    asides_m = np.where(rolls, np.abs([view.left_m for view in views]), np.inf)
    rolls_beside = rolls & (asides_m > asides_m.min(axis=0) + _OTHER_RUNWAY_M)
    runway_costs = []
    for view, rolls_here, is_beside in zip(views, rolls, rolls_beside, strict=True):
        costs = view.costs(is_moving=is_moving, is_aloft=is_aloft, rolls=rolls_here)
        runway_costs += [np.where(is_beside, _DENIES, cost) for cost in costs]
    is_taxiing = is_at_field & track.on_ground & ~is_rolling
    is_taxiing |= is_at_field & ~is_moving & ~(track.height_m >= TOUCH_HEIGHT_M)
    away = np.select([is_taxiing | (is_rolling & track.on_ground), is_rolling], [_DENIES, _UNUSUAL], _ALLOWS)
    ground = np.select([is_taxiing, is_rolling], [_ALLOWS, _UNUSUAL], _DENIES)
    return np.column_stack([away, ground, *runway_costs])


class RunwayView:
    """A track as seen from one runway end, looking along the runway."""

    def __init__(self, track: Track, airport: Airport, end: int) -> None:
        runway = airport.runway_of(end)
        self._track = track
        self._length_m = runway.length_m
        place_m = (track.place_m - runway.point_m(end)) / runway.forward(end)
        velocity_mps = track.velocity_mps / runway.forward(end)
        self.past_end_m = place_m.real
        self.left_m = place_m.imag
        self.beyond_m = np.maximum(np.maximum(-self.past_end_m, self.past_end_m - runway.length_m), 0)
        self._cosine = np.cos(np.angle(velocity_mps))
        self._nears_centre_line = self.left_m * velocity_mps.imag < 0
        half_width_m = _HALF_WIDTH_M + _WIDENING * np.abs(self.past_end_m - runway.length_m / 2)
        self._off_centre = np.abs(self.left_m) / half_width_m
        self.is_lined_up = (self._off_centre < 1) & (self._cosine > _LINED_UP_COSINE)

    def costs(self, *, is_moving: np.ndarray, is_aloft: np.ndarray, rolls: np.ndarray) -> list[Floats]:
        """Gives each report's cost on this end's final, and on its climb-out."""
        track = self._track
        # An unknown height allows a final or a climb-out, and shows neither.
        height_m = np.nan_to_num(track.height_m) - track.doubt_m
        on_final = is_moving & self._lies_on_final(height_m)
        on_climb = is_moving & self._lies_on_climb(height_m)
        shows_final = on_final & self._is_coming_down() & is_aloft
        shows_climb = on_climb & (track.climb_mps > _CLIMBING_MPS) & ~track.on_ground
        allows_final = rolls | (on_final & self.is_lined_up)
        allows_climb = rolls | (on_climb & self.is_lined_up)
        off_centre = _OFF_CENTRE * np.minimum(self._off_centre, 1)
        return [
            np.select([shows_final, allows_final], [_SHOWS, _ALLOWS], _DENIES) + off_centre,
            np.select([shows_climb, allows_climb], [_SHOWS, _ALLOWS], _DENIES) + off_centre,
        ]

    def _is_coming_down(self) -> np.ndarray:
        """Heights come in steps, so one that has lately come down may seem level."""
        track = self._track
        earlier_m = track.height_m[np.searchsorted(track.time_s, track.time_s - _LATELY_S)]
        return (track.climb_mps < _DESCENDING_MPS) | (earlier_m - track.height_m > _STEP_M)

    def _lies_on_final(self, height_m: Floats) -> np.ndarray:
        before_m = np.maximum(-self.past_end_m, 0)
        is_turning_in = self._is_in_a_turn(height_m) & self._nears_centre_line & (before_m > 0)
        is_along = (before_m < _LEG_M) & (self.past_end_m < _LANDING_SHARE * self._length_m)
        ceiling_m = _THRESHOLD_HEIGHT_M + _STEEPEST_APPROACH * (before_m + np.abs(self.left_m))
        is_low = height_m < np.minimum(ceiling_m, _LEG_HEIGHT_M)
        return (
            (self.is_lined_up | is_turning_in) & is_along & is_low & (self._track.climb_mps < _CLIMBING_MPS)
        )

    def _lies_on_climb(self, height_m: Floats) -> np.ndarray:
        is_turning_out = self._is_in_a_turn(height_m) & ~self._nears_centre_line
        is_turning_out &= self.past_end_m > self._length_m / 2
        is_along = (self.past_end_m > -SHORT_FINAL_M) & (self.past_end_m < self._length_m + _LEG_M)
        ceiling_m = _THRESHOLD_HEIGHT_M + _STEEPEST_CLIMB * np.abs(self.past_end_m)
        return (
            (self.is_lined_up | is_turning_out) & is_along & (height_m < np.minimum(ceiling_m, _LEG_HEIGHT_M))
        )

    def _is_in_a_turn(self, height_m: Floats) -> np.ndarray:
        return (
            (np.abs(self.left_m) < _TURN_WIDTH_M)
            & (self._cosine > _TURN_COSINE)
            & (height_m < _TURN_HEIGHT_M)
        )


def _change_cost(old: Phase, new: Phase, gap_s: int) -> float:
    in_gap = gap_s >= GAP_S
    if old == new and (old.end is None or gap_s < LONG_GAP_S):
        return 0.0
    cost = _CHANGES.get((old.stage, new.stage), _SAME_STAGE_ANEW)[in_gap]
    changes_end = None not in (old.end, new.end) and old.end != new.end
    return cost + _OTHER_END[in_gap] * changes_end


@compiled
def _cheapest_path(costs: Floats, change_costs: Floats, kind_of_gap: np.ndarray) -> np.ndarray:
    reports, phases = costs.shape
    totals = costs.copy()
    came_from = np.zeros((reports, phases), np.int64)
    for report in range(1, reports):
        for phase in range(phases):
            least = np.inf
            for earlier in range(phases):
                total = totals[report - 1, earlier] + change_costs[kind_of_gap[report], earlier, phase]
                if total < least:
                    least = total
                    came_from[report, phase] = earlier
            totals[report, phase] += least
    path = np.zeros(reports, np.int64)
    path[-1] = np.argmin(totals[-1])
    for report in range(reports - 1, 0, -1):
        path[report - 1] = came_from[report, path[report]]
    return path
