"""Who is about to use a runway, or is using it: arrivals, take-offs and fast rolls."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from advisor.conflicts.candidates import Candidates, stack_candidates
from advisor.conflicts.conflict import FAINT, UNKNOWN_ALTITUDE_CHANCE
from advisor.conflicts.parallels import Lane
from advisor.domain.airport import Runway
from advisor.domain.compiled import compiled
from advisor.domain.forecast import STEP_S, Forecast
from advisor.domain.motion import reports_in
from advisor.domain.scene import FLYING_SPEED_MPS, LANDING_DOUBT_M, Aircraft, Conditions
from advisor.domain.units import Floats, Ints

# All the limits in this file are judgements.
# An arrival passes the threshold within this time, and within this distance of the centre line,
# but no further out than half way to a parallel runway.
ARRIVAL_HORIZON_S = 60
_GATE_HALF_WIDTH_M = 150.0
# An aircraft that descends straight toward the threshold, and is this near it, is an arrival whatever the
# model expects. Its straight line is used unless the model gives the landing this share of the weight.
_SHORT_FINAL_S = 20.0
_DESCENDING_MPS = 0.7
_STRAIGHT_RADPS = math.radians(2)
_TRUSTED_SHARE = 0.8
# Without an altitude, an aircraft that is faster than any approach is passing overhead.
_FASTEST_APPROACH_MPS = 85.0
# A roll goes this many times as fast along the runway as across it.
_ALONG_RATIO = 2.0
# Its acceleration is fitted to the reports of this long, or to the last few if they are sparse.
_ROLL_FIT_S = 10.0
_ROLL_FIT_REPORTS = 4
# Reports that scatter more than this are fitted over a longer time, up to so many times as long.
_FINE_SCATTER_M = 5.0
_MOST_FIT_STRETCH = 1.6
# A take-off is told from taxiing early by a brisk acceleration, or later by a gentle one.
_EARLY_TAKE_OFF_MPS = 8.0
_EARLY_TAKE_OFF_MPS2 = 0.7
_LATE_TAKE_OFF_MPS = 14.0
_LATE_TAKE_OFF_MPS2 = 0.35


class Arrival(NamedTuple):
    """An aircraft that may land at one runway end."""

    aircraft: Aircraft
    end: int
    # For each of its candidates that land there: when it crosses the threshold, and its weight.
    times_s: Floats
    weights: Floats
    # The sum of those weights, the earliest of those times, and the likeliest of those candidates.
    probability: float
    earliest_s: float
    path_m: Floats


class Roll(NamedTuple):
    """An aircraft's motion along a runway, as seen from the end that it moves away from."""

    aircraft: Aircraft
    end: int
    speed_mps: float
    acceleration_mps2: float

    @property
    def is_take_off(self) -> bool:
        if self.speed_mps > _EARLY_TAKE_OFF_MPS and self.acceleration_mps2 > _EARLY_TAKE_OFF_MPS2:
            return True
        return self.speed_mps > _LATE_TAKE_OFF_MPS and self.acceleration_mps2 > _LATE_TAKE_OFF_MPS2

    @property
    def is_fast(self) -> bool:
        return self.aircraft.speed_mps > FLYING_SPEED_MPS


class Inbound:
    """The aircraft that are in the air and could land, made ready once for all the runways."""

    def __init__(
        self, aircraft: Sequence[Aircraft], forecasts: Sequence[Forecast], conditions: Conditions
    ) -> None:
        self._conditions = conditions
        self._aircraft = []
        own_forecasts = []
        for one, forecast in zip(aircraft, forecasts, strict=True):
            if (
                one.confirmed
                and not one.on_ground
                and (one.has_altitude or one.speed_mps < _FASTEST_APPROACH_MPS)
            ):
                self._aircraft.append(one)
                own_forecasts.append(forecast)
        self._candidates = stack_candidates(own_forecasts) if own_forecasts else None

    def arrivals(self, runway: Runway, lane: Lane) -> list[Arrival]:
        """Gives at most one arrival for each aircraft and each end of this runway."""
        if self._candidates is None:
            return []
        expected = self._crossings(self._aircraft, self._candidates, runway, lane)
        arrivals = {(arrival.aircraft.id, arrival.end): arrival for arrival in expected}
        for straight_in in self._on_short_final(runway, lane):
            key = (straight_in.aircraft.id, straight_in.end)
            if key not in arrivals or arrivals[key].probability < _TRUSTED_SHARE * straight_in.probability:
                arrivals[key] = straight_in
        return list(arrivals.values())

    def _on_short_final(self, runway: Runway, lane: Lane) -> list[Arrival]:
        """Gives the arrivals that follow from the present velocities alone."""
        lined_up = [aircraft for aircraft in self._aircraft if _descends_along(aircraft, runway)]
        if not lined_up:
            return []
        lines = Candidates(
            paths_m=np.array([aircraft.line_m() for aircraft in lined_up]),
            weights=np.ones(len(lined_up)),
            starts=np.arange(len(lined_up) + 1),
        )
        arrivals = self._crossings(lined_up, lines, runway, lane)
        return [arrival for arrival in arrivals if arrival.earliest_s <= _SHORT_FINAL_S]

    def _crossings(
        self, aircraft: Sequence[Aircraft], candidates: Candidates, runway: Runway, lane: Lane
    ) -> list[Arrival]:
        """Finds the candidates that cross either threshold, low and near the centre line."""
        local_paths_m = np.ascontiguousarray(runway.local(candidates.paths_m))
        ceilings_m = np.array([self._ceiling_m(one) for one in aircraft], float)
        steps = ARRIVAL_HORIZON_S // STEP_S
        rows = np.empty(len(local_paths_m) * steps, np.int64)
        times_s = np.empty(len(rows))
        arrivals = []
        for end in (runway.first_end, runway.first_end + 1):
            starts = np.empty(len(aircraft) + 1, np.int64)
            found = _list_crossings(
                local_paths_m,
                candidates.starts,
                ceilings_m,
                float(runway.past_threshold_m(0.0, end)),
                direction_of(end),
                min(lane.right_m, _GATE_HALF_WIDTH_M),
                min(lane.left_m, _GATE_HALF_WIDTH_M),
                steps,
                STEP_S,
                rows,
                times_s,
                starts,
            )
            if not found:
                continue
            for one, (start, stop) in zip(aircraft, pairwise(starts.tolist()), strict=True):
                if start < stop:
                    arrival = _arrival(one, end, candidates, rows[start:stop], times_s[start:stop].copy())
                    if arrival:
                        arrivals.append(arrival)
        return arrivals

    def _ceiling_m(self, aircraft: Aircraft) -> float:
        """Gives the highest altitude over the threshold from which this aircraft may be landing."""
        if not self._conditions.field_alt_observed and aircraft.velocity_mps[2] < -_DESCENDING_MPS:
            return self._conditions.threshold_ceiling_m + LANDING_DOUBT_M
        return self._conditions.threshold_ceiling_m


def direction_of(end: int) -> float:
    """Gives +1 for the end whose traffic moves along the runway's own x axis, and -1 for the other."""
    return -1.0 if end % 2 else 1.0


def find_roll(aircraft: Aircraft, runway: Runway) -> Roll | None:
    """Gives None for an aircraft that crosses the runway, as one on another runway may."""
    along_mps, across_mps, _ = runway.turned(aircraft.velocity_mps).tolist()
    if abs(along_mps) <= _ALONG_RATIO * abs(across_mps):
        return None
    end = runway.first_end if along_mps > 0 else runway.first_end + 1
    reports = reports_in(aircraft.window)
    if len(reports) < _ROLL_FIT_REPORTS:
        return Roll(aircraft, end, speed_mps=abs(along_mps), acceleration_mps2=0.0)
    # Times count from the last report, so they are negative.
    times_s = reports[0, 0] - reports[:, 0]
    fit_s = _ROLL_FIT_S * min(max(aircraft.scatter_m / _FINE_SCATTER_M, 1), _MOST_FIT_STRETCH)
    recent = max(_ROLL_FIT_REPORTS, np.count_nonzero(times_s >= -fit_s))
    along_m = runway.past_end_m(runway.local(reports[:recent, 1:3])[:, 0], end)
    # A parabola has the speed of the last report, where the track's straight line lags behind.
    coefficients, *_ = np.linalg.lstsq(np.vander(times_s[:recent], 3), along_m)
    half_acceleration_mps2, speed_mps, _ = coefficients.tolist()
    return Roll(aircraft, end, speed_mps=speed_mps, acceleration_mps2=2 * half_acceleration_mps2)


def _descends_along(aircraft: Aircraft, runway: Runway) -> bool:
    """Says whether it descends without turning, near the extended centre line."""
    if abs(aircraft.turn_radps) > _STRAIGHT_RADPS or aircraft.velocity_mps[2] > -_DESCENDING_MPS:
        return False
    return bool(abs(runway.local(aircraft.position_m)[1]) < 2 * _GATE_HALF_WIDTH_M)


def _arrival(
    aircraft: Aircraft, end: int, candidates: Candidates, rows: Ints, times_s: Floats
) -> Arrival | None:
    """Sums up one aircraft's crossings of one threshold. It gives None if their weight is faint."""
    weights = candidates.weights[rows]
    probability = sum(weights.tolist())
    if probability <= FAINT:
        return None
    if not aircraft.has_altitude:
        # It may as well be passing overhead.
        weights *= UNKNOWN_ALTITUDE_CHANCE
        probability *= UNKNOWN_ALTITUDE_CHANCE
    return Arrival(
        aircraft=aircraft,
        end=end,
        times_s=times_s,
        weights=weights,
        probability=probability,
        earliest_s=min(times_s.tolist()),
        path_m=candidates.paths_m[rows[weights.argmax()]],
    )


@compiled
def _list_crossings(
    paths_m: Floats,
    candidate_starts: Ints,
    ceilings_m: Floats,
    origin_past_threshold_m: float,
    direction: float,
    gate_right_m: float,
    gate_left_m: float,
    steps: int,
    step_s: int,
    rows: Ints,
    times_s: Floats,
    starts: Ints,
) -> int:
    """Lists the row and the time of each landing over one threshold, and gives their number.

    The paths are in the runway's own frame. The landings of aircraft i are listed from `starts[i]` on.
    """
    found = 0
    for aircraft in range(len(ceilings_m)):
        starts[aircraft] = found
        for row in range(candidate_starts[aircraft], candidate_starts[aircraft + 1]):
            for step in range(steps):
                before_m = origin_past_threshold_m + direction * paths_m[row, step, 0]
                after_m = origin_past_threshold_m + direction * paths_m[row, step + 1, 0]
                if not before_m < 0 <= after_m:
                    continue
                run_m = after_m - before_m
                share = -before_m / run_m
                sideways_m = paths_m[row, step + 1, 1] - paths_m[row, step, 1]
                rise_m = paths_m[row, step + 1, 2] - paths_m[row, step, 2]
                across_m = paths_m[row, step, 1] + share * sideways_m
                is_lined_up = -gate_right_m < across_m < gate_left_m and abs(sideways_m) < run_m
                # An unknown altitude is NaN, which is never too high.
                is_too_high = paths_m[row, step, 2] + share * rise_m > ceilings_m[aircraft]
                if is_lined_up and not is_too_high:
                    rows[found] = row
                    times_s[found] = (step + share) * step_s
                    found += 1
    starts[len(ceilings_m)] = found
    return found
