"""Names the leg of the traffic pattern from position and direction of flight."""

import math

from advisor.domain.airport import Airport
from advisor.domain.scene import Conditions, Leg
from advisor.domain.units import Floats

_PATTERN_CEILING_M = 600.0
_SLOWEST_MPS = 10.0
_PATTERN_WIDTH_M = 3000.0
_PATTERN_OVERRUN_M = 4000.0
_CENTRE_LINE_M = 350.0
_LONGEST_FINAL_M = 10_000.0


def name_leg(
    position_m: Floats, velocity_mps: Floats, airport: Airport, conditions: Conditions
) -> tuple[Leg, str | None]:
    """The leg of an aircraft in flight, and the runway that the leg belongs to."""
    x, y, alt = position_m.tolist()
    vx, vy, climb = velocity_mps.tolist()
    length = airport.runway_length_m
    if alt - conditions.field_alt_m > _PATTERN_CEILING_M or math.hypot(vx, vy) < _SLOWEST_MPS:
        return "transit", None
    # Each end sees the aircraft from its own threshold. The one in use gets the first say.
    views = [(airport.ends[0], x, y, vx, vy), (airport.ends[1], length - x, -y, -vx, -vy)]
    for end, along, left, forward, leftward in views[:: -1 if conditions.runway_flow < 0 else 1]:
        side = 1 if end.traffic == "left" else -1
        heading_deg = math.degrees(math.atan2(leftward * side, forward))
        if leg := _pattern_leg(along, left * side, heading_deg, climb, length):
            return leg, end.name
    x -= length / 2
    inbound = x * vx + y * vy < -0.7 * math.hypot(x, y) * math.hypot(vx, vy)
    return ("entry" if inbound and math.hypot(x, y) < _LONGEST_FINAL_M else "transit"), None


def _pattern_leg(along: float, out: float, heading_deg: float, climb: float, length: float) -> Leg | None:
    """`out` is toward the pattern's side, and the heading grows in the direction of its turns."""
    if abs(heading_deg) < 35 and abs(out) < _CENTRE_LINE_M + 0.1 * max(-along, along - length, 0):
        if -_LONGEST_FINAL_M < along < 0 or (0 <= along < length / 2 and climb < 1):
            return "final"
        return "departure" if 0 <= along < length + _PATTERN_OVERRUN_M else None
    if not (0 < out < _PATTERN_WIDTH_M and -_PATTERN_OVERRUN_M < along < length + _PATTERN_OVERRUN_M):
        return None
    if abs(heading_deg) > 140:
        return "downwind" if out > _CENTRE_LINE_M else None
    if heading_deg >= 35 and along > length:
        return "crosswind"
    return "base" if heading_deg <= -35 and along < 0 else None
