"""Times flights of the pool so that they meet at a chosen separation.

Two paths are set against each other by a lag: row `i` of the first is at the time of row `i + lag` of the
second. Every constant here is a judgement.
"""

from typing import NamedTuple, get_args

import numpy as np

from advisor.domain.errors import AdvisorError
from advisor.domain.units import FOOT_M, Bools, Floats
from advisor.synthetic.airfield.runway_use import uses_of
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.flights import AltitudeFault, SyntheticFlight
from advisor.synthetic.paths import level_norm
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS, Course, Participant, Separation
from advisor.synthetic.scenarios.pool import FLIGHTS_OF_EACH_TYPE, FlightPool

# Each has flown for this long before they meet, so that an early warning is possible, and flies on after.
_BEFORE_S = 60
_AFTER_S = 5
# For their first seconds in the air together, they are also outside the usual alert volume.
_CLEAR_S = 46
_CLEAR_M = 1500 * FOOT_M
# Timing gets the separation nearly right. The rest is a slow bend of the second path, of at most these.
_MOST_LEVEL_BEND_M = 150.0
_MOST_VERTICAL_BEND_M = 100.0
_BEND_S = 30.0
# So that it still uses the runway, the bend fades below this height, and leaves it this share of its height.
_UNBENT_M = 30.0
_LEAST_HEIGHT_SHARE = 0.5
_TOLERANCE_M = 10.0
# A flight that is moved to cross another meets it two thirds of the way along, and must last this long.
_SHORTEST_CROSSING_S = _BEFORE_S + 15
_EARLIEST_CROSSING_S = _BEFORE_S + 5
# It flies level, apart from any descent, which begins this long before they meet.
_DESCENT_S = 45
_MOST_ATTEMPTS = 800
# It keeps a division from being by zero.
_TINY = 1e-9


class EncounterPlan(NamedTuple):
    kind: str
    picks: tuple[int, ...]  # which flight of the pool each participant is
    separation: Separation


class StagedFlight(NamedTuple):
    path_m: Floats  # in the pattern's frame
    meeting_row: int
    altitude_fault: AltitudeFault | None = None


class StagedEncounter(NamedTuple):
    plan: EncounterPlan
    # The flights are in its pattern's frame. Each may use another end, or a runway that is only imagined.
    strip: Strip
    flights: list[StagedFlight]
    own_strips: list[Strip | None]

    def scheduled(self, *, meeting_s: int, first_number: int) -> list[SyntheticFlight]:
        """Gives the flights, numbered in order, and timed to meet at that moment."""
        flights = []
        for number, (flight, own) in enumerate(zip(self.flights, self.own_strips, strict=True), first_number):
            path_m = self.strip.to_airport(flight.path_m)
            flights.append(
                SyntheticFlight(
                    number=number,
                    start_s=meeting_s - flight.meeting_row,
                    path_m=path_m,
                    runway=own.name if own else None,
                    uses=uses_of(own.from_airport(path_m)) if own else (),
                    altitude_fault=flight.altitude_fault,
                )
            )
        return flights


class _Meeting(NamedTuple):
    """A way for a second flight to meet the first."""

    first_row: int
    second: StagedFlight

    @property
    def lag(self) -> int:
        return self.second.meeting_row - self.first_row


class _Approach(NamedTuple):
    """The closest approach of two paths, over the ground."""

    first_row: int  # it falls between this row and the next
    gap_m: Floats  # from the first to the second
    miss_m: float


class _Timing(NamedTuple):
    """A lag that nearly gives the separation, and the bend that then makes it exact."""

    effort: float  # the bend, as a share of the most that is allowed
    first_row: int
    lag: int
    bend_m: Floats


def stage_any(
    pool: FlightPool, kind: str, separation: Separation, rng: np.random.Generator
) -> StagedEncounter:
    """Tries flights of the pool at random until some can meet like that."""
    participants = ENCOUNTERS[kind].aircraft
    for _ in range(_MOST_ATTEMPTS):
        picks = tuple(rng.integers(FLIGHTS_OF_EACH_TYPE, size=participants).tolist())
        staged = stage(pool, EncounterPlan(kind, picks, separation))
        if staged:
            return staged
    miss_ft = separation.miss_m / FOOT_M
    vertical_ft = separation.vertical_m / FOOT_M
    raise AdvisorError(f"no {kind} can be flown with miss_ft {miss_ft:.0f} and vertical_ft {vertical_ft:.0f}")


def stage(pool: FlightPool, plan: EncounterPlan) -> StagedEncounter | None:
    """Gives None if the picked flights cannot meet as planned."""
    if script := ENCOUNTERS[plan.kind].script:
        *paths_m, row = script(np.random.default_rng([pool.seed, *plan.picks]), pool.strip, *plan.separation)
        flights = [StagedFlight(path_m, row) for path_m in paths_m]
        return StagedEncounter(plan, pool.strip, flights, own_strips=[pool.strip] * len(flights))
    participants = ENCOUNTERS[plan.kind].participants
    first_m, *others_m = [
        pool.paths_m(participant.flight_type)[pick]
        for participant, pick in zip(participants, plan.picks, strict=True)
    ]
    may_meet = _may_meet(first_m, participants[0])
    if not may_meet.any():
        return None
    others = []
    for participant, second_m in zip(participants[1:], others_m, strict=True):
        arrange = _meet_by_timing if participant.crossing_deg is None else _meet_by_moving
        meeting = arrange(first_m, may_meet, second_m, participant, plan.separation)
        if meeting is None or not _is_as_planned(first_m, meeting, plan.separation):
            return None
        fault = get_args(AltitudeFault)[sum(plan.picks) % 2] if participant.has_bad_altitude else None
        others.append(meeting.second._replace(altitude_fault=fault))
        first_row = meeting.first_row
        # A third aircraft has to arrive at the same moment.
        may_meet = np.arange(len(first_m)) == first_row
    own_strips = [pool.strip_of(participant.flight_type) for participant in participants]
    return StagedEncounter(plan, pool.strip, [StagedFlight(first_m, first_row), *others], own_strips)


def _may_meet(path_m: Floats, participant: Participant) -> Bools:
    """Says at which rows of its flight a participant may be at the closest approach."""
    x_m, y_m, height_m = path_m.T
    tracks_deg = np.degrees(np.arctan2(np.gradient(y_m), np.gradient(x_m)))
    is_in_place = participant.where(Course(x_m=x_m, y_m=y_m, height_m=height_m, track_deg=tracks_deg))
    rows = np.arange(len(path_m))
    return is_in_place & (rows >= _BEFORE_S) & (rows < len(path_m) - _AFTER_S)


def _is_as_planned(first_m: Floats, meeting: _Meeting, separation: Separation) -> bool:
    """Says whether the two begin well apart, and pass no closer anywhere else."""
    second_m = meeting.second.path_m
    approach = _closest_approach(first_m, second_m, meeting.lag)
    # A bend moves the closest approach of a slow closure, to where the heights may differ by more.
    errors_m = np.array([approach.miss_m, approach.gap_m[2]]) - separation
    if (np.abs(errors_m) > _TOLERANCE_M).any():
        return False
    _, gaps_m = _gaps_m(first_m, second_m, meeting.lag)
    return bool((level_norm(gaps_m[:_CLEAR_S]) > _CLEAR_M).all())


def _meet_by_timing(
    first_m: Floats, first_may_meet: Bools, second_m: Floats, second: Participant, separation: Separation
) -> _Meeting | None:
    """Finds the lag that needs the least bend, and bends the second path there."""
    second_may_meet = _may_meet(second_m, second)
    first_rows = np.flatnonzero(first_may_meet)
    second_rows = np.flatnonzero(second_may_meet)
    distances_m = level_norm(second_m[second_rows] - first_m[first_rows, None])
    lags = second_rows - first_rows[:, None]
    timings = []
    for lag in np.unique(lags[distances_m < separation.miss_m + 2 * _MOST_LEVEL_BEND_M]).tolist():
        timing = _timing(first_m, second_m, lag, separation)
        is_in_place = first_may_meet[timing.first_row] and second_may_meet[timing.first_row + lag]
        if is_in_place and timing.effort <= 1:
            timings.append(timing)
    if not timings:
        return None
    best = min(timings, key=lambda timing: timing.effort)
    second_row = best.first_row + best.lag
    shares = np.exp(-(((np.arange(len(second_m)) - second_row) / _BEND_S) ** 2))
    shares *= np.tanh(np.square(second_m[:, 2] / _UNBENT_M))
    bent_m = second_m + shares[:, None] * best.bend_m
    if (bent_m[:, 2] < _LEAST_HEIGHT_SHARE * second_m[:, 2]).any():
        return None
    return _Meeting(best.first_row, StagedFlight(bent_m, second_row))


def _timing(first_m: Floats, second_m: Floats, lag: int, separation: Separation) -> _Timing:
    approach = _closest_approach(first_m, second_m, lag)
    level_bend_m = approach.gap_m[:2] * (separation.miss_m / (approach.miss_m + _TINY) - 1)
    rise_m = 0.0 if np.isnan(separation.vertical_m) else separation.vertical_m - approach.gap_m[2]
    level_effort = abs(separation.miss_m - approach.miss_m) / _MOST_LEVEL_BEND_M
    vertical_effort = abs(rise_m) / _MOST_VERTICAL_BEND_M
    return _Timing(
        effort=max(level_effort, vertical_effort),
        first_row=approach.first_row,
        lag=lag,
        bend_m=np.array([*level_bend_m, rise_m]),
    )


def _meet_by_moving(
    first_m: Floats, first_may_meet: Bools, second_m: Floats, second: Participant, separation: Separation
) -> _Meeting | None:
    """Turns and moves the second path so that it crosses the first, unless that puts it under the ground."""
    if len(second_m) < _SHORTEST_CROSSING_S:
        return None
    first_rows = np.flatnonzero(first_may_meet)
    first_row = int(first_rows[len(first_rows) // 2])
    second_row = max(_EARLIEST_CROSSING_S, 2 * len(second_m) // 3)

    # Places are complex numbers here, x + iy, so that a product turns them.
    first_places = first_m[:, 0] + 1j * first_m[:, 1]
    second_places = second_m[:, 0] + 1j * second_m[:, 1]
    first_velocity = first_places[first_row + 1] - first_places[first_row]
    second_velocity = second_places[second_row + 1] - second_places[second_row]
    turn = np.exp(1j * (np.angle(first_velocity / second_velocity) + np.radians(second.crossing_deg or 0)))
    # At the closest approach, the gap is at right angles to the relative velocity.
    closure = second_velocity * turn - first_velocity
    meeting_place = first_places[first_row] + 1j * closure / abs(closure) * separation.miss_m
    moved_places = meeting_place + (second_places - second_places[second_row]) * turn

    to_go_s = (second_row - np.arange(len(second_m))).clip(-_AFTER_S, _DESCENT_S)
    heights_m = first_m[first_row, 2] + separation.vertical_m + second.descent_mps * to_go_s
    if not (heights_m > 0).all():
        return None
    moved_m = np.column_stack([moved_places.real, moved_places.imag, heights_m])
    return _Meeting(first_row, StagedFlight(moved_m, second_row))


def _closest_approach(first_m: Floats, second_m: Floats, lag: int) -> _Approach:
    """Looks between the rows too, since two aircraft may close by 100 m in a second."""
    first_shared_row, gaps_m = _gaps_m(first_m, second_m, lag)
    starts_m = gaps_m[:-1]
    steps_m = np.diff(gaps_m, axis=0)
    # For each step, the share of it after which the gap is least.
    toward = -(starts_m[:, :2] * steps_m[:, :2]).sum(axis=1)
    shares = (toward / (np.square(steps_m[:, :2]).sum(axis=1) + _TINY)).clip(0, 1)
    least_gaps_m = starts_m + shares[:, None] * steps_m
    misses_m = level_norm(least_gaps_m)
    step = int(misses_m.argmin())
    return _Approach(
        first_row=first_shared_row + step, gap_m=least_gaps_m[step], miss_m=float(misses_m[step])
    )


def _gaps_m(first_m: Floats, second_m: Floats, lag: int) -> tuple[int, Floats]:
    """Gives the first's row at which both are flying, and from then on the vector from it to the second."""
    begin = max(0, -lag)
    end = min(len(first_m), len(second_m) - lag)
    return begin, second_m[begin + lag : end + lag] - first_m[begin:end]
