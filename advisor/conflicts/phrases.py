"""An alert in a pilot's words. It describes; it never tells anyone what to do."""

import math

from advisor.domain.airport import Airport
from advisor.domain.scene import Aircraft
from advisor.domain.units import NAUTICAL_MILE_M

_COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")


def describe(pair: tuple[Aircraft, Aircraft], time_to_conflict_s: float, airport: Airport) -> str:
    one_runway = pair[0].runway if pair[0].runway == pair[1].runway else None
    parts = []
    for aircraft in pair:
        runway = f" runway {aircraft.runway}" if aircraft.runway and not one_runway else ""
        altitude = " (altitude unknown)" if math.isnan(aircraft.position_m[2]) else ""
        parts.append(
            f"{aircraft.callsign or aircraft.id} {_whereabouts(aircraft, airport)}{runway}{altitude}"
        )
    if one_runway:
        parts.append(f"runway {one_runway}")
    seconds = 5 * round(time_to_conflict_s / 5)
    return ", ".join([*parts, f"{seconds} seconds" if seconds else "close now"])


def _whereabouts(aircraft: Aircraft, airport: Airport) -> str:
    from_centre = aircraft.position_m[:2] - airport.centre_m
    if aircraft.leg == "final":
        miles = round((abs(from_centre[0]) - airport.runway_length_m / 2) / NAUTICAL_MILE_M)
        return f"on a {miles} mile final" if miles > 0 else "on short final"
    if aircraft.leg == "departure":
        return "departing"
    if aircraft.leg in ("crosswind", "downwind", "base"):
        return f"on {aircraft.leg}"
    miles = round(math.hypot(*from_centre) / NAUTICAL_MILE_M)
    direction = _COMPASS[round(airport.true_track_deg(from_centre) / 45) % 8]
    place = f"{miles} mile{'s' * (miles > 1)} {direction}" if miles else "over the field"
    return f"{place} inbound" if aircraft.leg == "entry" and miles else place
