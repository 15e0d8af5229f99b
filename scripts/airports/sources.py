"""Reads the FAA's and OurAirports' entries."""

import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from advisor.airports import ourairports
from advisor.airports.layout import Runway, Side, UnplacedEnd
from advisor.feeds.files import read_lines

# The FAA lists some foreign fields too, but keeps only these countries' complete.
US_AND_TERRITORIES = {"US", "PR", "VI", "GU", "MP", "AS", "UM"}


class Coordinates(NamedTuple):
    lat: float
    lon: float


@dataclass(frozen=True)
class FaaRunway:
    """A runway as the FAA lists it, which may be without coordinates."""

    ends: list[dict[str, Any]]
    length_ft: float
    is_water: bool


@dataclass(frozen=True)
class Entry:
    """An airfield as one source describes it."""

    code: str
    name: str
    country: str
    lat: float
    lon: float
    elevation_ft: float | None
    longest_ft: float
    on_land: bool
    unplaced_ends: tuple[UnplacedEnd, ...]
    # These are the local code, such as the FAA's identifier, and any IATA code.
    short_codes: tuple[str, ...]
    # Only OurAirports gives these.
    gps_code: str = ""
    closed: bool = False
    runways: tuple[Runway, ...] = ()
    # Only the FAA's entries give these.
    faa_runways: list[FaaRunway] = field(default_factory=list)
    timezone: str = ""

    @property
    def codes(self) -> set[str]:
        return {self.code, self.gps_code, *self.short_codes} - {""}

    @property
    def usable(self) -> bool:
        """Tells whether release 0.3.0, which read OurAirports alone, could load it."""
        return bool(self.runways) and self.elevation_ft is not None


def read_nasr(path: Path) -> Iterator[Entry]:
    for record in json.loads(gzip.decompress(path.read_bytes()))["records"]:
        is_airfield = record["facilityType"] not in ("HELIPORT", "BALLOONPORT")
        if is_airfield and record["country"] in US_AND_TERRITORIES:
            yield faa_entry(record)


def faa_entry(record: dict[str, Any]) -> Entry:
    runways = [
        FaaRunway(
            ends=runway["ends"],
            length_ft=runway.get("lengthFt", 0),
            is_water=runway.get("surfaceType") == "WATER",
        )
        for runway in record["runways"]
        # A helipad is listed as a runway with one end.
        if len(runway["ends"]) == 2
    ]
    # The first becomes the main runway, which a long water lane should not be.
    runways.sort(key=lambda runway: (runway.is_water, -runway.length_ft))
    main_ends = runways[0].ends if runways else []
    return Entry(
        code=record.get("icao", record["faaId"]),
        name=record["name"],
        country="US",
        lat=record["lat"],
        lon=record["lon"],
        elevation_ft=record["elevationFt"],
        longest_ft=runways[0].length_ft if runways else 0,
        on_land=record["facilityType"] != "SEAPLANE_BASE",
        unplaced_ends=tuple(UnplacedEnd(name=end["id"], traffic=side_of(end)) for end in main_ends),
        short_codes=(record["faaId"],),
        faa_runways=runways,
        timezone=record["timezone"],
    )


def side_of(end: dict[str, Any]) -> Side:
    return "right" if end.get("rightTraffic") else "left"


def read_ourairports(airports_path: Path, runways_path: Path) -> Iterator[Entry]:
    rows_by_ident = defaultdict(list)
    for row in ourairports.open_runway_rows(runways_path):
        rows_by_ident[row["airport_ident"]].append(row)
    for airport in csv.DictReader(read_lines(airports_path)):
        rows = rows_by_ident[airport["ident"]]
        runways = ourairports.runways_of(rows)
        if not runways and airport["type"] in ("heliport", "balloonport", "closed"):
            continue
        closed = airport["type"] == "closed"
        # A closed field's row may describe another place than its runways do.
        stated_elevation = "" if closed else airport["elevation_ft"]
        yield Entry(
            code=airport["ident"].upper(),
            name=airport["name"],
            country=airport["iso_country"],
            lat=float(airport["latitude_deg"]),
            lon=float(airport["longitude_deg"]),
            elevation_ft=ourairports.elevation_ft_of(rows, stated=stated_elevation),
            longest_ft=max((float(row["length_ft"] or 0) for row in rows), default=0),
            on_land=airport["type"] not in ("seaplane_base", "heliport", "balloonport"),
            unplaced_ends=ourairports.unplaced_ends_of(rows),
            short_codes=(airport["local_code"], airport["iata_code"]),
            gps_code=airport["gps_code"],
            closed=closed,
            runways=runways,
        )
