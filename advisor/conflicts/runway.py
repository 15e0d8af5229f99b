"""Which aircraft mean to use the runway at the same time, or from opposite ends. Keeps no state."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from advisor.conflicts.conflict import Conflict, Course, RunwayCase
from advisor.conflicts.detection import FAINT, UNKNOWN_ALTITUDE_CHANCE
from advisor.domain.airport import RUNWAY_MARGIN_M, Airport, Runway
from advisor.domain.forecast import STEP_S, Forecast, stack_paths
from advisor.domain.scene import FLYING_SPEED_MPS, Aircraft, Conditions, Scene
from advisor.domain.units import FOOT_M, Floats

_HORIZON_S = 60
# An arrival passes the threshold within this of the centre line.
_GATE_HALF_WIDTH_M = 150.0
_TOGETHER_S = 15.0
_OCCUPIED_HORIZON_S = 30.0
# A light aeroplane may land behind another that is this far down the runway and still moving on.
_LANDING_ROOM_M, _MOVING_ON_MPS = 3000 * FOOT_M, 3.0
# Receivers lose aircraft on the ground, and one that has gone quiet may have left the runway.
_FRESH_S = 10.0


class _Use(NamedTuple):
    """One aircraft's use of one runway end: its candidates that do so, and when."""

    aircraft: Aircraft
    end: int
    time_s: Floats
    weight: Floats
    path_m: Floats  # the likeliest of them
    arriving: bool


def find_runway_conflicts(scene: Scene, forecasts: Sequence[Forecast], airport: Airport) -> list[Conflict]:
    """At most one for each pair, the likeliest."""
    known = [(a, f) for a, f in zip(scene.aircraft, forecasts, strict=True) if a.confirmed]
    if len(known) < 2:
        return []
    flying, found = [(a, f) for a, f in known if not a.on_ground], []
    for runway in airport.runways:
        arrivals = list(_arrivals(flying, runway, scene.conditions))
        present = [
            a for a, _ in known if a.over_runway and a.age_s <= _FRESH_S and runway.holds(a.position_m)
        ]
        rolling = [use for a in present if (use := _rolling(a, runway))]
        found += [_between(*pair, airport) for pair in combinations([*arrivals, *rolling], 2)]
        found += [_occupied(use, a, airport) for use in arrivals for a in present if a.on_ground]
    likeliest_last = sorted(filter(None, found), key=lambda conflict: conflict.probability)
    return list({conflict.ids: conflict for conflict in likeliest_last}.values())


def _arrivals(
    flying: Sequence[tuple[Aircraft, Forecast]], runway: Runway, conditions: Conditions
) -> Iterator[_Use]:
    if not flying:
        return
    in_frame_m, owner = stack_paths([f for _, f in flying])
    paths_m = runway.local(in_frame_m)
    weight = np.concatenate([f.conflict_weights for _, f in flying])
    for end in (runway.first_end, runway.first_end + 1):
        along = runway.past_threshold_m(paths_m[:, : _HORIZON_S // STEP_S + 1, 0], end)
        rows, step = np.nonzero((along[:, :-1] < 0) & (along[:, 1:] >= 0))
        run_m, step_m = (
            along[rows, step + 1] - along[rows, step],
            paths_m[rows, step + 1] - paths_m[rows, step],
        )
        share = -along[rows, step] / run_m
        _, across, alt = (paths_m[rows, step] + share[:, None] * step_m).T
        lands = (
            (np.abs(across) < _GATE_HALF_WIDTH_M)
            & (np.abs(step_m[:, 1]) < run_m)
            & ~(alt > conditions.threshold_ceiling_m)
        )
        rows, time_s = rows[lands], STEP_S * (step + share)[lands]
        for number in np.flatnonzero(np.bincount(owner[rows], weight[rows]) > FAINT).tolist():
            own, aircraft = owner[rows] == number, flying[number][0]
            # Without an altitude it may as well be passing overhead.
            weights = weight[rows[own]] * (1 if aircraft.has_altitude else UNKNOWN_ALTITUDE_CHANCE)
            yield _Use(aircraft, end, time_s[own], weights, in_frame_m[rows[own][weights.argmax()]], True)


def _rolling(aircraft: Aircraft, runway: Runway) -> _Use | None:
    along_mps, across_mps, _ = runway.turned(aircraft.velocity_mps).tolist()
    # A faster sideways motion is that of an aircraft on a runway that crosses this one.
    if abs(along_mps) <= max(FLYING_SPEED_MPS, 2 * abs(across_mps)):
        return None
    return _Use(
        aircraft, runway.first_end + (along_mps < 0), np.zeros(1), np.ones(1), aircraft.line_m(), False
    )


def _between(a: _Use, b: _Use, airport: Airport) -> Conflict | None:
    if a.aircraft is b.aircraft or (a.end == b.end and not (a.arriving and b.arriving)):
        return None
    weight = a.weight[:, None] * b.weight
    if a.end == b.end:
        weight = weight * (np.abs(a.time_s[:, None] - b.time_s) <= _TOGETHER_S)
    # One that is already on the runway is in the way from the moment that the other arrives.
    time_s = (np.minimum if a.arriving and b.arriving else np.maximum)(a.time_s[:, None], b.time_s)
    case = RunwayCase(
        "together" if a.end == b.end else "opposite", *(airport.ends[use.end].name for use in (a, b))
    )
    return _conflict(a, b.aircraft, b.path_m, weight, time_s, case)


def _occupied(arrival: _Use, occupant: Aircraft, airport: Airport) -> Conflict | None:
    runway = airport.runway_of(arrival.end)
    velocity_mps = runway.turned(occupant.velocity_mps)
    x, y = runway.local(occupant.position_m)[:2, None] + velocity_mps[:2, None] * arrival.time_s
    moving_on = velocity_mps[0] * (-1) ** arrival.end > _MOVING_ON_MPS
    out_of_the_way = (moving_on & (runway.past_threshold_m(x, arrival.end) > _LANDING_ROOM_M)) | (
        # A drift of the track along the runway is noise; one across it is a turn-off.
        (np.abs(y) > RUNWAY_MARGIN_M) & (abs(velocity_mps[1]) > max(1, 0.3 * occupant.speed_mps))
    )
    weight = arrival.weight * (arrival.time_s <= _OCCUPIED_HORIZON_S) * ~out_of_the_way
    case = RunwayCase("occupied", *[airport.ends[arrival.end].name] * 2)
    return _conflict(arrival, occupant, occupant.line_m(), weight, arrival.time_s, case)


def _conflict(
    use: _Use, other: Aircraft, other_path_m: Floats, weight: Floats, time_s: Floats, case: RunwayCase
) -> Conflict | None:
    if (total := float(weight.sum())) <= FAINT:
        return None
    when_s = float((weight * time_s).sum()) / total
    return Conflict(
        "runway",
        (use.aircraft, other),
        min(total, 1),
        when_s,
        Course(use.path_m, other_path_m, when_s),
        case=case,
    )
