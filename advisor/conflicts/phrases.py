"""An alert in a pilot's words. It describes; it never tells anyone what to do."""

import math

from advisor.conflicts.conflict import Conflict, RunwayCase
from advisor.domain.airport import Airport
from advisor.domain.alert import AlertKind
from advisor.domain.categories import VEHICLES
from advisor.domain.messages import Emergency
from advisor.domain.registration import name_of
from advisor.domain.scene import STALE_S, Aircraft
from advisor.domain.units import FOOT_M, NAUTICAL_MILE_M, Floats

_COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_LEGLESS = ("entry", "transit")
_EMERGENCIES = {
    "general": "an emergency",
    "lifeguard": "a medical emergency",
    "minfuel": "minimum fuel",
    "nordo": "a radio failure",
    "unlawful": "unlawful interference",
    "downed": "that it is down",
}
# The rest are judgements. Times and heights are told in these steps, since they are no more exact. A time is
# rounded down, so that it never promises more than there is.
_STEP_S = 5
_STEP_FT = 100
# A slower aircraft may be facing any way, and one that is nearer than this is in no clear direction.
_HAS_HEADING_MPS = 10.0
_BESIDE_M = 60.0


class Phrasing:
    """Words the alerts of one tick. An aircraft that is in several of them is placed only once."""

    def __init__(self, airport: Airport) -> None:
        self._airport = airport
        self._placed: dict[str, tuple[str, str]] = {}

    def describe(self, conflict: Conflict, countdown_s: int) -> str:
        first, second = conflict.aircraft
        if conflict.case:
            situation = self._runway_situation(first, second, conflict.case)
        elif second.leg in _LEGLESS:
            situation = f"{self._who(first, first.runway)}, {self._relative(second, first)}"
        elif first.leg in _LEGLESS:
            situation = f"{self._who(second, second.runway)}, {self._relative(first, second)}"
        elif first.runway and first.runway == second.runway:
            situation = f"{self._who(first)}, {self._who(second)}, runway {first.runway}"
        else:
            situation = f"{self._who(first, first.runway)}, {self._who(second, second.runway)}"
        return f"{situation}, {_when(conflict.kind, countdown_s)}"

    def _relative(self, aircraft: Aircraft, reference: Aircraft) -> str:
        """Places an aircraft that is on no leg as a traffic call would, from the other aircraft."""
        x_m, y_m, above_m = (aircraft.position_m - reference.position_m).tolist()
        vx_mps, vy_mps, _ = reference.velocity_mps.tolist()
        if math.hypot(x_m, y_m) < _BESIDE_M:
            direction = "right by it"
        elif reference.speed_mps < _HAS_HEADING_MPS:
            direction = f"{compass_point((x_m, y_m), self._airport)} of it"
        else:
            clockwise_turns = (math.atan2(vy_mps, vx_mps) - math.atan2(y_m, x_m)) / math.tau
            direction = f"at its {round(12 * clockwise_turns) % 12 or 12} o'clock"
        if aircraft.speed_mps >= _HAS_HEADING_MPS:
            direction = f"{compass_point(aircraft.velocity_mps, self._airport)}bound {direction}"
        return f"{_name(aircraft)} {direction}{_relative_height(above_m)}{_doubts(aircraft)}"

    def _runway_situation(self, first: Aircraft, second: Aircraft, case: RunwayCase) -> str:
        if case.name == "take-off":
            return f"Runway {case.runway} occupied, {_name(first)} taking off, {self._who(second)}"
        if case.name == "opposite":
            one = _with_runway(self._who(first), case.runway)
            other = _with_runway(self._who(second), case.others_runway)
            return f"Opposite directions, {one}, {other}"
        situation = "occupied" if case.name == "occupied" else "two landing together"
        return f"Runway {case.runway} {situation}, {self._who(first)}, {self._who(second)}"

    def _who(self, aircraft: Aircraft, runway: str | None = None) -> str:
        """Names an aircraft, says where it is, and adds what is in doubt about that."""
        if aircraft.id not in self._placed:
            name_and_place = f"{_name(aircraft)} {_whereabouts(aircraft, self._airport)}"
            self._placed[aircraft.id] = (name_and_place, _doubts(aircraft))
        name_and_place, doubts = self._placed[aircraft.id]
        if runway:
            return f"{name_and_place} runway {runway}{doubts}"
        return name_and_place + doubts


def emergency_text(
    airport: Airport, aircraft: Aircraft, emergency: Emergency | None, squawk: str | None
) -> str:
    """Without an `emergency`, it says that the last one is over."""
    if emergency is None:
        news = "no longer declares an emergency"
    elif squawk:
        news = f"squawks {squawk}, {_EMERGENCIES[emergency]}"
    else:
        news = f"declares {_EMERGENCIES[emergency]}"
    return f"{name_of(aircraft.id, aircraft.callsign)} {news}, {_whereabouts(aircraft, airport)}"


def retimed(text: str, kind: AlertKind, countdown_s: int) -> str:
    """Gives an alert's text with another time at its end."""
    situation, _, _ = text.rpartition(", ")
    return f"{situation}, {_when(kind, countdown_s)}"


def _when(kind: AlertKind, countdown_s: int) -> str:
    if countdown_s >= _STEP_S:
        return f"{countdown_s - countdown_s % _STEP_S} seconds"
    return "now" if kind == "runway" else "close now"


def _relative_height(above_m: float) -> str:
    if math.isnan(above_m):
        return ""
    above_ft = _STEP_FT * round(above_m / FOOT_M / _STEP_FT)
    if not above_ft:
        return ", same altitude"
    return f", {abs(above_ft)} feet {'above' if above_ft > 0 else 'below'}"


def compass_point(vector: Floats | tuple[float, float], airport: Airport) -> str:
    return _COMPASS[round(airport.true_track_deg(vector) / 360 * len(_COMPASS)) % len(_COMPASS)]


def _with_runway(who: str, runway: str) -> str:
    if who.endswith("on the runway"):
        return f"{who.removesuffix('the runway')}runway {runway}"
    return f"{who} runway {runway}"


def _name(aircraft: Aircraft) -> str:
    name = aircraft.callsign or aircraft.id
    return f"vehicle {name}" if aircraft.category in VEHICLES else name


def _doubts(aircraft: Aircraft) -> str:
    doubts = []
    if aircraft.height_unknown:
        doubts.append("altitude unknown")
    if aircraft.age_s > STALE_S:
        doubts.append(f"position {aircraft.age_s:.0f} seconds old")
    return f" ({', '.join(doubts)})" if doubts else ""


def _whereabouts(aircraft: Aircraft, airport: Airport) -> str:
    if aircraft.on_ground and aircraft.over_runway:
        return "on the runway"
    if aircraft.on_ground:
        return "on the ground" if aircraft.state == "ground" else "on or just above the field"
    if aircraft.leg == "go-around":
        return "going around"
    if aircraft.leg == "final":
        return "landing" if aircraft.over_runway else _place_on_final(aircraft, airport)
    if aircraft.leg == "departure":
        return "departing"
    if aircraft.leg in ("crosswind", "downwind", "base"):
        return f"on {aircraft.leg}"
    return _place_around_the_field(aircraft, airport)


def _place_on_final(aircraft: Aircraft, airport: Airport) -> str:
    runway = airport.runway_of(aircraft.end or 0)
    half_length_m = runway.length_m / 2
    from_middle_m = abs(float(runway.local(aircraft.position_m)[0]) - half_length_m)
    miles = round((from_middle_m - half_length_m) / NAUTICAL_MILE_M)
    return f"on a {miles} mile final" if miles > 0 else "on short final"


def _place_around_the_field(aircraft: Aircraft, airport: Airport) -> str:
    x_m, y_m = (aircraft.position_m[:2] - airport.centre_m).tolist()
    miles = round(math.hypot(x_m, y_m) / NAUTICAL_MILE_M)
    if miles == 0:
        return "over the field"
    direction = compass_point((x_m, y_m), airport)
    place = f"1 mile {direction}" if miles == 1 else f"{miles} miles {direction}"
    return f"{place} inbound" if aircraft.leg == "entry" else place
