"""Finds the aircraft that mean to use a runway at the same time, or from opposite ends."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np

from advisor.conflicts.conflict import FAINT, UNKNOWN_ALTITUDE_CHANCE, Conflict, RunwayCase
from advisor.conflicts.crowding import MOST_ON_A_RUNWAY, Crowding
from advisor.conflicts.parallels import lane_of
from advisor.conflicts.relations import TIGHT_M, find_relations, is_tight
from advisor.conflicts.runway_uses import Arrival, Inbound, Roll, direction_of, find_roll
from advisor.domain.airport import RUNWAY_MARGIN_M, Airport, Runway
from advisor.domain.categories import LARGE, VEHICLES
from advisor.domain.compiled import compiled
from advisor.domain.forecast import Forecast
from advisor.domain.risk import Course
from advisor.domain.scene import Aircraft, Scene
from advisor.domain.units import FOOT_M, KNOT_MPS, Floats

# How far down the runway an aircraft must be, and moving on, for a light single or a light twin to land
# behind it (FAA JO 7110.65, 3-10-3). If either is larger, the runway must be clear.
_ROOM_FOR_SINGLE_M = 3000 * FOOT_M
_ROOM_FOR_TWIN_M = 4500 * FOOT_M
# The other limits in this file are judgements.
# The category A1 holds singles and twins, and many sources give none, so the approach speed tells the rest.
_TWIN_MPS = 90 * KNOT_MPS
_JET_MPS = 115 * KNOT_MPS
# Two arrivals this close in time land together.
_TOGETHER_S = 15.0
# Whether the runway will be clear is judged no further ahead than this.
_OCCUPIED_HORIZON_S = 30.0
_MOVING_ON_MPS = 3.0
# A drift across the runway is a turn-off from this speed, and this share of the whole speed.
_TURNING_OFF_MPS = 1.0
_TURNING_OFF_SHARE = 0.3
# Scatter makes one that stands seem to creep, so less than so many standard deviations is no motion.
_NOISE_SDS = 2.0
# Receivers lose aircraft on the ground. One that has been quiet for this long may have left the runway,
# unless it had stopped.
_QUIET_S = 10.0
_STOPPED_MPS = 2.0
# A roll threatens what lies ahead if it gains on it this fast, and is not already climbing away over it.
_GAINING_MPS = 5.0
_CLIMBING_MPS = 1.5

# The time and the weight with which something that is already on the runway uses it.
_NOW_S = np.zeros(1)
_CERTAIN = np.ones(1)


class _OnRunway(NamedTuple):
    """An aircraft or a vehicle on a runway or low over it, in the runway's own frame."""

    aircraft: Aircraft
    along_m: float
    across_m: float
    along_mps: float
    across_mps: float
    # Its straight line, in the airport's frame.
    path_m: Floats


class _Rolling(NamedTuple):
    """A take-off, or a landing that has passed the threshold."""

    roll: Roll
    place: _OnRunway


class _Clash(NamedTuple):
    """A conflict in the making. A pair may have several, of which the likeliest is reported."""

    name: Literal["occupied", "take-off", "together", "opposite"]
    first: Arrival | _OnRunway
    second: Arrival | _OnRunway
    first_end: int
    second_end: int
    probability: float
    time_s: float


def find_runway_conflicts(
    scene: Scene, forecasts: Sequence[Forecast], airport: Airport, crowding: Crowding
) -> list[Conflict]:
    """Gives at most one conflict for each pair, the likeliest."""
    inbound = Inbound(scene.aircraft, forecasts, scene.conditions)
    clashes: list[_Clash] = []
    for runway in airport.runways:
        arrivals = inbound.arrivals(runway, lane_of(runway, airport))
        present = [aircraft for aircraft in scene.aircraft if _is_on(aircraft, runway)]
        if len(arrivals) + len(present) < 2:
            continue
        arrivals.sort(key=lambda arrival: arrival.earliest_s)
        present.sort(key=lambda aircraft: not aircraft.on_ground)
        kept_arrivals = crowding.first(arrivals, MOST_ON_A_RUNWAY)
        places = [_place(aircraft, runway) for aircraft in crowding.first(present, MOST_ON_A_RUNWAY)]
        clashes += filter(None, _clashes(kept_arrivals, places, runway))

    if not clashes:
        return []
    likeliest = {}
    # A pair's likelier clash comes later, and replaces its others.
    for clash in sorted(clashes, key=lambda clash: clash.probability):
        conflict = _conflict(clash, airport)
        likeliest[conflict.ids] = conflict
    return _with_station_keeping(list(likeliest.values()))


def _is_on(aircraft: Aircraft, runway: Runway) -> bool:
    if not (aircraft.over_runway and aircraft.confirmed):
        return False
    if aircraft.age_s <= _QUIET_S:
        return runway.holds(aircraft.position_m)
    # It is judged by its last reports, since a track that has coasted for long has lost its velocity.
    times_s = aircraft.history[:, 0]
    recent = aircraft.history[times_s >= times_s[-1] - _QUIET_S]
    elapsed_s, moved_x_m, moved_y_m, _ = (recent[-1] - recent[0]).tolist()
    had_stopped = math.hypot(moved_x_m, moved_y_m) < _STOPPED_MPS * elapsed_s
    return had_stopped and runway.holds(recent[-1, 1:])


def _place(aircraft: Aircraft, runway: Runway) -> _OnRunway:
    along_m, across_m, _ = runway.local(aircraft.position_m).tolist()
    along_mps, across_mps, _ = runway.turned(aircraft.velocity_mps).tolist()
    return _OnRunway(
        aircraft=aircraft,
        along_m=along_m,
        across_m=across_m,
        along_mps=along_mps,
        across_mps=across_mps,
        path_m=aircraft.line_m(),
    )


def _clashes(
    arrivals: Sequence[Arrival], places: Sequence[_OnRunway], runway: Runway
) -> Iterator[_Clash | None]:
    occupants = [place for place in places if _occupies(place.aircraft)]
    rollers = _rollers(places, runway)
    take_off_ends = {roll.aircraft.id: roll.end for roll, _ in rollers if roll.is_take_off}
    for arrival, occupant in product(arrivals, occupants):
        yield _landing_on_occupied(arrival, occupant, runway)
    for rolling, occupant in product(rollers, occupants):
        # One that takes off ahead, in the same direction, is getting out of the way.
        if take_off_ends.get(occupant.aircraft.id) != rolling.roll.end:
            yield _rolling_toward(rolling, occupant, runway)
    # These come last, so that of two equally likely clashes the opposite directions are told.
    for number, arrival in enumerate(arrivals):
        for later_arrival in arrivals[number + 1 :]:
            yield _two_arrivals(arrival, later_arrival)
        for rolling in rollers:
            yield _arrival_against_roll(arrival, rolling)
    for first, second in combinations(rollers, 2):
        yield _two_rolls(first, second)


def _occupies(aircraft: Aircraft) -> bool:
    """A landing takes the runway from its threshold on, though it may float for a while before it touches."""
    return aircraft.on_ground or (aircraft.leg == "final" and aircraft.has_altitude)


def _rollers(places: Sequence[_OnRunway], runway: Runway) -> list[_Rolling]:
    rollers = []
    for place in places:
        if place.aircraft.category in VEHICLES:
            continue
        roll = find_roll(place.aircraft, runway)
        if roll and (roll.is_fast or roll.is_take_off):
            rollers.append(_Rolling(roll, place))
    return rollers


def _landing_on_occupied(arrival: Arrival, occupant: _OnRunway, runway: Runway) -> _Clash | None:
    if arrival.earliest_s > _OCCUPIED_HORIZON_S or arrival.aircraft is occupant.aircraft:
        return None
    room_m = _landing_room_m(arrival.aircraft, occupant.aircraft)
    blocked_for_s = min(_OCCUPIED_HORIZON_S, _time_to_clear_s(occupant, runway, arrival.end, room_m))
    probability, time_s = _landings_within(arrival, blocked_for_s)
    if probability <= FAINT:
        return None
    return _Clash(
        "occupied",
        first=arrival,
        second=occupant,
        first_end=arrival.end,
        second_end=arrival.end,
        probability=min(probability, 1.0),
        time_s=time_s,
    )


def _rolling_toward(rolling: _Rolling, occupant: _OnRunway, runway: Runway) -> _Clash | None:
    """Gives the clash of a roll with something further down the runway."""
    roll, place = rolling
    direction = direction_of(roll.end)
    gap_m = direction * (occupant.along_m - place.along_m)
    gaining_mps = roll.speed_mps - direction * occupant.along_mps
    if gap_m <= 0 or gaining_mps < _GAINING_MPS or roll.aircraft.velocity_mps[2] > _CLIMBING_MPS:
        return None
    is_taking_off = roll.is_take_off and roll.aircraft.on_ground
    if is_taking_off:
        # The root of gap = gaining t + acceleration t² / 2.
        time_s = 2 * gap_m / (gaining_mps + math.sqrt(gaining_mps**2 + 2 * roll.acceleration_mps2 * gap_m))
        blocked_for_s = _time_to_clear_s(occupant, runway, roll.end, room_m=math.inf)
    else:
        time_s = gap_m / gaining_mps
        room_m = _landing_room_m(roll.aircraft, occupant.aircraft)
        blocked_for_s = min(_OCCUPIED_HORIZON_S, _time_to_clear_s(occupant, runway, roll.end, room_m))
    if time_s > blocked_for_s:
        return None
    return _Clash(
        "take-off" if is_taking_off else "occupied",
        first=place,
        second=occupant,
        first_end=roll.end,
        second_end=roll.end,
        probability=UNKNOWN_ALTITUDE_CHANCE if roll.aircraft.height_unknown else 1.0,
        time_s=time_s,
    )


def _two_arrivals(first: Arrival, second: Arrival) -> _Clash | None:
    if first.aircraft is second.aircraft:
        return None
    is_one_end = first.end == second.end
    within_s = _TOGETHER_S if is_one_end else math.inf
    probability, time_s, _ = _weigh_uses(
        first.times_s, first.weights, second.times_s, second.weights, within_s
    )
    if not (first.aircraft.has_altitude or second.aircraft.has_altitude):
        # The doubt about altitudes counts once for a pair.
        probability /= UNKNOWN_ALTITUDE_CHANCE
    if probability <= FAINT:
        return None
    return _Clash(
        "together" if is_one_end else "opposite",
        first=first,
        second=second,
        first_end=first.end,
        second_end=second.end,
        probability=min(probability, 1.0),
        time_s=time_s,
    )


def _arrival_against_roll(arrival: Arrival, rolling: _Rolling) -> _Clash | None:
    roll, place = rolling
    if arrival.end == roll.end or arrival.aircraft is roll.aircraft or arrival.probability <= FAINT:
        return None
    # The one on the runway is in the way from the moment that the other arrives.
    probability, time_s = _landings_within(arrival, math.inf)
    return _Clash(
        "opposite",
        first=arrival,
        second=place,
        first_end=arrival.end,
        second_end=roll.end,
        probability=min(probability, 1.0),
        time_s=time_s,
    )


def _two_rolls(first: _Rolling, second: _Rolling) -> _Clash | None:
    if first.roll.end == second.roll.end:
        return None
    return _Clash(
        "opposite",
        first=first.place,
        second=second.place,
        first_end=first.roll.end,
        second_end=second.roll.end,
        probability=1.0,
        time_s=0.0,
    )


def _landing_room_m(arrival: Aircraft, occupant: Aircraft) -> float:
    """Says how far past the threshold the occupant must be. It is infinite if the runway must be clear."""
    if arrival.category in LARGE or occupant.category in LARGE or occupant.category in VEHICLES:
        return math.inf
    speed_mps = arrival.speed_mps
    if arrival.category is None and speed_mps > _JET_MPS:
        return math.inf
    return _ROOM_FOR_TWIN_M if speed_mps > _TWIN_MPS else _ROOM_FOR_SINGLE_M


def _time_to_clear_s(occupant: _OnRunway, runway: Runway, end: int, room_m: float) -> float:
    """Says when it will be out of the way of traffic from that end, if it keeps its velocity."""
    clear_s = math.inf
    onward_mps = direction_of(end) * occupant.along_mps
    noise_mps = _NOISE_SDS * occupant.aircraft.velocity_sd_mps
    if onward_mps > max(_MOVING_ON_MPS, noise_mps):
        to_make_room_m = room_m - runway.past_threshold_m(occupant.along_m, end)
        to_far_end_m = runway.length_m - runway.past_end_m(occupant.along_m, end)
        clear_s = min(to_make_room_m, to_far_end_m) / onward_mps
    speed_mps = math.hypot(occupant.along_mps, occupant.across_mps)
    if abs(occupant.across_mps) > max(_TURNING_OFF_MPS, _TURNING_OFF_SHARE * speed_mps, noise_mps):
        edge_m = math.copysign(RUNWAY_MARGIN_M, occupant.across_mps)
        clear_s = min(clear_s, (edge_m - occupant.across_m) / occupant.across_mps)
    return clear_s


def _conflict(clash: _Clash, airport: Airport) -> Conflict:
    return Conflict(
        kind="runway",
        aircraft=(clash.first.aircraft, clash.second.aircraft),
        probability=clash.probability,
        time_s=clash.time_s,
        course=Course(clash.first.path_m, clash.second.path_m, clash.time_s),
        case=RunwayCase(
            clash.name,
            runway=airport.ends[clash.first_end].name,
            others_runway=airport.ends[clash.second_end].name,
        ),
    )


def _with_station_keeping(conflicts: list[Conflict]) -> list[Conflict]:
    """Marks the pairs that use the runway as one, such as a formation or an aerotow."""
    tight = [number for number, conflict in enumerate(conflicts) if is_tight(*conflict.aircraft)]
    aircraft = [one for number in tight for one in conflicts[number].aircraft]
    pairs = [(first, first + 1) for first in range(0, len(aircraft), 2)]
    relations = find_relations(aircraft, pairs, horizontal_m=TIGHT_M, vertical_m=TIGHT_M)
    for number, relation in zip(tight, relations, strict=True):
        conflicts[number] = conflicts[number]._replace(station_keeping=relation.station_keeping)
    return conflicts


def _landings_within(arrival: Arrival, seconds: float) -> tuple[float, float]:
    """Gives the weight of an arrival's landings up to that time, and their mean time."""
    probability, _, time_s = _weigh_uses(arrival.times_s, arrival.weights, _NOW_S, _CERTAIN, seconds)
    return probability, time_s


@compiled
def _weigh_uses(
    times_s: Floats, weights: Floats, other_times_s: Floats, other_weights: Floats, within_s: float
) -> tuple[float, float, float]:
    """Weighs the ways in which two aircraft use the runway within that time of each other.

    It gives their weight, and the mean time of the earlier use and of the later one.
    """
    total = 0.0
    earlier_s = 0.0
    later_s = 0.0
    for own in range(len(times_s)):
        for other in range(len(other_times_s)):
            if abs(times_s[own] - other_times_s[other]) <= within_s:
                weight = weights[own] * other_weights[other]
                total += weight
                earlier_s += weight * min(times_s[own], other_times_s[other])
                later_s += weight * max(times_s[own], other_times_s[other])
    return total, earlier_s / total, later_s / total
