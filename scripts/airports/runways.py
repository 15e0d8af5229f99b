"""Joins the runways of an airfield's two entries, and follows their renumbering."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from advisor.airports.layout import End, Runway, apart_m, of_one_field, plain_name
from advisor.domain.airport import WGS84
from scripts.airports.matching import Match
from scripts.airports.sources import Coordinates, FaaRunway, side_of

# These limits are judgements.
# A former runway end is today's if it points the same way within this angle.
SAME_DIRECTION_DEG = 25
# Runways are renumbered by one as the magnetic pole drifts.
RENUMBERED_BY = 1

# Six decimals of a degree are 0.1 m, and are what `advisor airport` prints.
DECIMALS = 6
RUNWAY_NAME = re.compile(r"(?P<number>\d\d?)(?P<letters>\D*)")


def runways_of(match: Match) -> tuple[Runway, ...]:
    """Gives the FAA's runways. OurAirports supplies the coordinates that the FAA lacks."""
    former_runways = match.former.runways if match.former else ()
    faa_runways = match.faa.faa_runways if match.faa else []
    runways = []
    for faa_runway in faa_runways:
        places = faa_places(faa_runway) or former_places(faa_runway, faa_runways, former_runways)
        if places:
            first, second = map(placed_end, faa_runway.ends, places)
            runways.append(Runway(ends=(first, second)))
    believable = of_one_field([runway for runway in runways if not runway.fault()])
    return tuple(runway.with_each_end(rounded) for runway in believable or former_runways)


def placed_end(end: dict[str, Any], place: Coordinates) -> End:
    return End(
        name=end["id"],
        lat=place.lat,
        lon=place.lon,
        traffic=side_of(end),
        displaced_ft=end.get("displacedThresholdFt", 0),
    )


def faa_places(runway: FaaRunway) -> list[Coordinates]:
    """Gives the places of both ends, or nothing if the FAA lacks either."""
    if all("lat" in end for end in runway.ends):
        return [Coordinates(lat=end["lat"], lon=end["lon"]) for end in runway.ends]
    return []


def former_places(
    runway: FaaRunway, faa_runways: Sequence[FaaRunway], former_runways: Sequence[Runway]
) -> list[Coordinates]:
    """Gives the places of both ends from OurAirports' runway of that name, or of the name that it had."""
    name = plain_name(runway.ends[0]["id"])
    present_names = {plain_name(end["id"]) for faa_runway in faa_runways for end in faa_runway.ends}
    same = []
    renumbered = []
    for end, far_end in both_directions(former_runways):
        former_name = plain_name(end.name)
        if former_name == name:
            same.append((end, far_end))
        elif former_name not in present_names and could_be_renumbered(former_name, name):
            renumbered.append((end, far_end))
    found = same or renumbered
    if not found:
        return []
    return [Coordinates(lat=end.lat, lon=end.lon) for end in found[0]]


def both_directions(runways: Sequence[Runway]) -> Iterator[tuple[End, End]]:
    """Gives each end, with the far end of its runway."""
    for runway in runways:
        first, second = runway.ends
        yield first, second
        yield second, first


def could_be_renumbered(former_name: str, name: str) -> bool:
    """Tells whether two names differ only as a runway's do over the years, such as 26L and 27L."""
    former = RUNWAY_NAME.fullmatch(former_name)
    present = RUNWAY_NAME.fullmatch(name)
    if not former or not present or former["letters"] != present["letters"]:
        return False
    # A runway's number is its bearing in tens of degrees.
    return angle_between_deg(10 * int(former["number"]), 10 * int(present["number"])) <= 10 * RENUMBERED_BY


def angle_between_deg(first_deg: float, second_deg: float) -> float:
    return abs((first_deg - second_deg + 180) % 360 - 180)


def rounded(end: End) -> End:
    return end.model_copy(update={"lat": round(end.lat, DECIMALS), "lon": round(end.lon, DECIMALS)})


class DirectedEnd(NamedTuple):
    # The name as `plain_name` spells it.
    name: str
    lat: float
    lon: float
    # The true bearing of a landing on it.
    bearing_deg: float


def directed_ends(runways: Sequence[Runway]) -> list[DirectedEnd]:
    ends = []
    for end, far_end in both_directions(runways):
        bearing_deg, _, _ = WGS84.inv(end.lon, end.lat, far_end.lon, far_end.lat)
        ends.append(DirectedEnd(name=plain_name(end.name), lat=end.lat, lon=end.lon, bearing_deg=bearing_deg))
    return ends


def renamed_ends(former_runways: Sequence[Runway], runways: Sequence[Runway]) -> dict[str, str | None]:
    """Finds today's name for each former name that is gone."""
    ends = directed_ends(runways)
    former_ends = directed_ends(former_runways)
    names = {end.name for end in ends}
    former_names = {end.name for end in former_ends}
    # An end that kept its name is another runway, such as the one beside a strip that has closed.
    newly_named = [end for end in ends if end.name not in former_names]
    return {end.name: successor_of(end, newly_named) for end in former_ends if end.name not in names}


def successor_of(former: DirectedEnd, ends: Sequence[DirectedEnd]) -> str | None:
    """Names the nearest of the ends that point the same way as a former one."""
    alike = [
        end for end in ends if angle_between_deg(end.bearing_deg, former.bearing_deg) <= SAME_DIRECTION_DEG
    ]
    if not alike:
        return None
    return min(alike, key=lambda end: apart_m(end, former)).name
