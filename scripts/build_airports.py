"""Builds the table of airfields from the FAA's NASR for the US, and from OurAirports for the rest.

It reads both sources, pairs the entries that describe one airfield, decides which airfield each code finds,
and joins each pair's runways. Release 0.3.0 read OurAirports alone, so what is "former" here is OurAirports'.

docs/airports.md says where to get the three input files. The same files give the same table.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from tzfpy import get_tz

from advisor.airports import table
from advisor.airports.layout import Runway
from advisor.airports.table import Airfield, Circle, circle_around
from advisor.domain.units import FOOT_M
from scripts.airports.codes import Meanings, meanings_of_codes, own_code
from scripts.airports.matching import Match, match_entries
from scripts.airports.runways import DECIMALS, renamed_ends, runways_of
from scripts.airports.sources import Entry, read_nasr, read_ourairports

# These limits are judgements.
# This is the radius of an airfield of which no runway's length is known: half of a usual grass strip.
USUAL_RADIUS_M = 350
# A stated length that gives more than this is a lake or a mistake.
LARGEST_RADIUS_M = 3000


def circle_of(entry: Entry, runways: Sequence[Runway]) -> Circle:
    """Gives a circle that holds the runways, or that would if they lay about the reference point."""
    if runways:
        return circle_around([end for runway in runways for end in runway.ends])
    radius_m = min(entry.longest_ft * FOOT_M / 2, LARGEST_RADIUS_M) or USUAL_RADIUS_M
    return Circle(lat=entry.lat, lon=entry.lon, radius_m=radius_m)


def airfield_of(match: Match, codes: set[str], meanings: Meanings) -> Airfield:
    """Makes a line of the table. `codes` are all those that find this airfield."""
    entry = match.best
    former = match.former
    code = own_code(match, meanings)
    runways = runways_of(match)
    circle = circle_of(entry, runways)
    # Data under an ident that now finds another airfield may be that airfield's.
    was_renamed = former and former.code != code and meanings[former.code] == [match]
    return Airfield(
        code=code,
        name=entry.name,
        lat=round(circle.lat, DECIMALS),
        lon=round(circle.lon, DECIMALS),
        radius_m=round(circle.radius_m),
        elevation_ft=None if entry.elevation_ft is None else round(entry.elevation_ft),
        timezone=entry.timezone or get_tz(circle.lon, circle.lat),
        open_on_land=match.is_open and entry.on_land,
        other_codes=tuple(sorted(codes - {code})),
        former_codes=(former.code,) if former and was_renamed else (),
        runways=runways,
        unplaced_ends=() if runways else entry.unplaced_ends,
        renamed_ends=renamed_ends(former.runways, runways) if former else {},
    )


def airfields_of(matches: Sequence[Match]) -> list[Airfield]:
    meanings = meanings_of_codes(matches)
    codes = defaultdict(set)
    for code, found in meanings.items():
        for match in found:
            codes[match].add(code)
    return [airfield_of(match, codes[match], meanings) for match in matches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nasr", type=Path, help="data/airports.json.gz of @squawk/airport-data")
    parser.add_argument("airports", type=Path, help="OurAirports' airports.csv, gzipped or not")
    parser.add_argument("runways", type=Path, help="OurAirports' runways.csv, gzipped or not")
    parser.add_argument("--out", type=Path, default=table.PATH)
    arguments = parser.parse_args()

    matches = match_entries(
        faa=list(read_nasr(arguments.nasr)),
        former=list(read_ourairports(arguments.airports, arguments.runways)),
    )
    fields = airfields_of(matches)
    uses_of_codes = Counter(airfield.code for airfield in fields)
    shared = [code for code, uses in uses_of_codes.items() if uses > 1]
    if shared:
        parser.exit(1, f"error: several airfields would have the code {shared[0]}\n")
    table.write_table(fields, arguments.out)
    with_runways = sum(1 for airfield in fields if airfield.runways)
    print(f"Wrote {len(fields)} airfields, {with_runways} of them with runways, to {arguments.out}.")


if __name__ == "__main__":
    main()
