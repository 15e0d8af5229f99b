"""Names the leg of the traffic pattern from position and direction of flight."""

import math
from typing import get_args

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.scene import Conditions, Leg
from advisor.domain.units import Floats, Ints

LEGS: tuple[Leg, ...] = get_args(Leg)
GROUND, DEPARTURE, CROSSWIND, DOWNWIND, BASE, FINAL, GO_AROUND, ENTRY, TRANSIT = range(len(LEGS))
NO_END = -1

_PATTERN_CEILING_M = 600.0
_SLOWEST_MPS = 10.0
_PATTERN_WIDTH_M = 3000.0
_PATTERN_OVERRUN_M = 4000.0
_CENTRE_LINE_M = 350.0
# This low and this near a centre line, an aircraft is using that runway, whichever the others use.
_COMMITTED_M, _LINED_UP_M = 200.0, 150.0
_LONGEST_FINAL_M = 10_000.0
_GO_AROUND_CLIMB_MPS = 1.5
# An approach that never came lower than this did not touch the runway.
_TOUCH_HEIGHT_M = 45.0
# In a turn an aircraft may match no leg for this long.
_TURN_S = 12
_LANDING_ROLL_S = 20


def classify(
    position_m: Floats, velocity_mps: Floats, airport: Airport, conditions: Conditions
) -> tuple[Ints, Ints]:
    """For (..., 3) states in flight, the index of each one's leg and that of its runway end, or NO_END."""
    (x, y, alt), (vx, vy, _) = np.moveaxis(position_m, -1, 0), np.moveaxis(velocity_mps, -1, 0)
    x, speed, height = x - airport.centre_m[0], np.hypot(vx, vy), alt - conditions.field_alt_m
    possible = ~(height > _PATTERN_CEILING_M) & (speed >= _SLOWEST_MPS)
    from_centre = np.hypot(x, y)
    inbound = (x * vx + y * vy < -0.7 * from_centre * speed) & (from_centre < _LONGEST_FINAL_M)
    leg, end = np.where(possible & inbound, ENTRY, TRANSIT), np.full(x.shape, NO_END)
    main = conditions.likeliest_end // 2
    # The runway in use gets the last word, except on an aircraft that is low on another's centre line.
    for index in sorted(range(len(airport.runways)), key=lambda index: index == main):
        runway = airport.runways[index]
        here, moving = runway.local(position_m), runway.turned(velocity_mps)
        claimed = (end != NO_END) & np.isin(leg, (FINAL, DEPARTURE, GO_AROUND)) & (height < _COMMITTED_M)
        # Each end sees the aircraft from its own threshold, and likewise the one in use comes last.
        for second in (0, 1) if conditions.flows[index] < 0 else (1, 0):
            number, forward = runway.first_end + second, 1 - 2 * second
            side = forward * (1 if airport.ends[number].traffic == "left" else -1)
            heading_deg = np.degrees(np.arctan2(moving[..., 1] * side, moving[..., 0] * forward))
            along, out = second * runway.length_m + forward * here[..., 0], here[..., 1] * side
            named = _pattern_leg(along, out, heading_deg, moving[..., 2], runway.length_m)
            matches = possible & (named != TRANSIT)
            if len(airport.runways) > 1:
                lined_up = np.isin(named, (FINAL, DEPARTURE, GO_AROUND)) & (np.abs(out) < _LINED_UP_M)
                matches &= lined_up | (~claimed & (index == main or conditions.is_in_use(index)))
                matches &= index == main or conditions.is_in_use(index) or height < _COMMITTED_M
            leg[matches], end[matches] = named[matches], number
    return leg, end


def _pattern_leg(along: Floats, out: Floats, heading_deg: Floats, climb: Floats, length: float) -> Ints:
    """`out` is toward the pattern's side, and the heading grows in the direction of its turns."""
    beyond, leg = np.maximum(-along, along - length).clip(min=0), np.full(along.shape, TRANSIT)
    beside = (out > 0) & (out < _PATTERN_WIDTH_M) & (beyond < _PATTERN_OVERRUN_M)
    leg[beside & (heading_deg <= -35) & (along < 0)] = BASE
    leg[beside & (heading_deg >= 35) & (along > length)] = CROSSWIND
    opposite = np.abs(heading_deg) > 140
    leg[opposite] = TRANSIT
    leg[opposite & beside & (out > _CENTRE_LINE_M)] = DOWNWIND
    aligned = (np.abs(heading_deg) < 35) & (np.abs(out) < _CENTRE_LINE_M + 0.1 * beyond)
    leg[aligned & (along >= 0) & (beyond < _PATTERN_OVERRUN_M)] = DEPARTURE
    leg[aligned & (along > -_LONGEST_FINAL_M) & ((along < 0) | ((along < length / 2) & (climb < 1)))] = FINAL
    # No take-off is climbing this early.
    leg[aligned & (along > -_PATTERN_OVERRUN_M) & (along < length / 8) & (climb > _GO_AROUND_CLIMB_MPS)] = (
        GO_AROUND
    )
    return leg


class LegMemory:
    """One aircraft's leg, where the present moment is not enough to name it."""

    def __init__(self) -> None:
        self._leg, self._end, self._named_s = TRANSIT, NO_END, -math.inf
        self._stayed_aloft = self._was_rolling = False

    def update(self, time_s: int, leg: int, end: int, height_m: float) -> tuple[int, int]:
        """`height_m` is NaN where it cannot be relied on."""
        if leg in (ENTRY, TRANSIT) and self._end != NO_END and time_s - self._named_s <= _TURN_S:
            return self._leg, self._end
        landing = self._leg == FINAL and time_s - self._named_s <= _LANDING_ROLL_S
        if leg == GROUND:
            self._stayed_aloft, self._was_rolling = False, True
            return leg, end
        # Before it climbs, a take-off looks like the end of a final.
        if leg == FINAL and (
            (self._was_rolling and not landing) or (self._leg, self._end) == (DEPARTURE, end)
        ):
            leg = DEPARTURE
        approaching = self._leg in (FINAL, GO_AROUND) and end == self._end and not self._was_rolling
        self._stayed_aloft = height_m > _TOUCH_HEIGHT_M and (self._stayed_aloft or not approaching)
        if leg == DEPARTURE and approaching and (self._stayed_aloft or self._leg == GO_AROUND):
            leg = GO_AROUND
        self._leg, self._end, self._named_s, self._was_rolling = leg, end, time_s, False
        return leg, end
