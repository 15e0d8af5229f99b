"""Finds an airport: in a TOML file, or by its code in OurAirports' tables."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, StringConstraints, ValidationError

from advisor.domain.airport import KBTP, WGS84, Airport, RunwayEnd
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import Table, read_table
from advisor.domain.units import FOOT_M
from advisor.feeds.files import read_lines

_RUNWAY_LENGTHS_M = 100, 6000
_MOST_RUNWAYS, _WIDEST_FIELD_M = 16, 15_000
_PARTS = ("ident", "latitude_deg", "longitude_deg")
# These go into topics, file names and spoken text.
_Code = Annotated[
    str, StringConstraints(pattern=r"^[A-Za-z0-9-]{1,10}$", to_upper=True, strip_whitespace=True)
]


class _End(Table):
    name: Annotated[_Code, BeforeValidator(lambda name: f"{name:02}" if isinstance(name, int) else name)]
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)
    traffic: Annotated[Literal["left", "right"], BeforeValidator(lambda side: str(side).lower())] = "left"


class _Runway(Table):
    ends: tuple[_End, _End]


class _AirportFile(Table):
    icao: _Code
    elevation_ft: float = Field(ge=-1500, le=15_000)
    runways: list[_Runway] = Field(min_length=1, max_length=_MOST_RUNWAYS)


def is_code(text: str) -> bool:
    return bool(re.fullmatch(r"[\w-]*", text.strip()))


def load_airport(
    code_or_path: str, runways_file: Path | None = None, right_traffic: Sequence[str] = ()
) -> Airport:
    if is_code(code_or_path):
        airport = _look_up(code_or_path.strip().upper(), runways_file)
    else:
        airport = _built(read_table(Path(code_or_path), _AirportFile), code_or_path)
    names = {name.strip().upper().lstrip("0") for name in right_traffic}
    if unknown := names - {end.name.lstrip("0") for end in airport.ends}:
        known = ", ".join(end.name for end in airport.ends)
        raise AdvisorError(f"right_traffic: {airport.icao} has no runway {min(unknown)}; it has {known}")
    ends = (replace(end, traffic="right") if end.name.lstrip("0") in names else end for end in airport.ends)
    return replace(airport, ends=tuple(ends))


def as_toml(airport: Airport) -> str:
    ends = [
        f'name = "{e.name}", lat = {e.lat:.6f}, lon = {e.lon:.6f}, traffic = "{e.traffic}"'
        for e in airport.ends
    ]
    return _toml(airport.icao, f"{airport.elevation_m / FOOT_M:.0f}", ends)


def nearest_airport(lat: float, lon: float) -> str:
    """Among those whose runways are known."""
    rows = [row for row in _rows(_packaged("runways")) if row["le_latitude_deg"] and row["le_longitude_deg"]]
    lats, lons = (np.array([float(row[f"le_{name}"]) for row in rows]) for name in _PARTS[1:])
    apart_m = np.nan_to_num(
        WGS84.inv(np.full(len(rows), lon), np.full(len(rows), lat), lons, lats)[2], nan=np.inf
    )
    return rows[apart_m.argmin()]["airport_ident"]


def _built(file: _AirportFile, origin: object) -> Airport:
    ends = tuple(RunwayEnd(**dict(end)) for runway in file.runways for end in runway.ends)
    for first, second in zip(ends[::2], ends[1::2], strict=True):
        if not _RUNWAY_LENGTHS_M[0] <= (length_m := _apart_m(first, second)) <= _RUNWAY_LENGTHS_M[1]:
            raise AdvisorError(
                f"{origin}: the runway ends {first.name} and {second.name} are {length_m:.0f} m apart"
            )
        if (away_m := _apart_m(first, ends[0])) > _WIDEST_FIELD_M:
            raise AdvisorError(
                f"{origin}: runway {first.name} is {away_m / 1000:.0f} km from runway {ends[0].name}"
            )
    return Airport(file.icao, file.elevation_ft * FOOT_M, ends)


def _look_up(code: str, runways_file: Path | None) -> Airport:
    if code == KBTP.icao and not runways_file:
        return KBTP
    field = _field(code)
    ident = field.get("ident", code)
    rows = (
        [row for row in _rows(runways_file) if row["airport_ident"].upper() == ident] if runways_file else []
    )
    if not rows and ident == KBTP.icao:
        return KBTP
    rows = rows or [row for row in _rows(_packaged("runways")) if row["airport_ident"] == ident]
    rows = [row for row in rows if row.get("closed") != "1"]
    runways = sorted(filter(None, map(_runway, rows)), key=lambda runway: -_apart_m(*runway.ends))
    heights = [
        field.get("elevation_ft"),
        *(row.get(f"{side}_elevation_ft") for row in rows for side in ("le", "he")),
    ]
    elevation_ft = next(filter(None, heights), "")
    if runways and elevation_ft:
        near = [
            runway for runway in runways if _apart_m(runway.ends[0], runways[0].ends[0]) <= _WIDEST_FIELD_M
        ]
        try:
            file = _AirportFile(icao=ident, elevation_ft=elevation_ft, runways=near[:_MOST_RUNWAYS])  # type: ignore[arg-type]
            return _built(file, ident)
        except ValidationError:
            pass
    names = [row[f"{side}_ident"] for row in rows[:1] for side in ("le", "he")] or ["09", "27"]
    blanks = [
        f'name = "{re.sub(r"[^A-Z0-9]", "", name)}", lat = 0.0, lon = 0.0, traffic = "left"' for name in names
    ]
    lacking = "elevation" if runways else "runway coordinates"
    cause = f"the table has no {lacking} for {ident}" if field or rows else f"unknown airport {code}"
    raise AdvisorError(
        f"{cause}; fill in this as airport.toml, and give --airport airport.toml",
        _toml(re.sub(r"[^A-Z0-9-]", "", ident), elevation_ft or "0", blanks),
    )


def _field(code: str) -> dict[str, str]:
    matches = [row for row in _rows(_packaged("airports"), code) if row["type"] != "closed"]
    for columns in (("ident",), ("gps_code",), ("local_code", "iata_code")):
        found = [row for row in matches if code in (row[column] for column in columns)]
        if code and len(found) > 1:
            meanings = " or ".join(f"{row['ident']} ({row['name']})" for row in found[:5])
            raise AdvisorError(f"{code} could be {meanings}; give one of those")
        if code and found:
            return found[0]
    return {}


def _runway(row: dict[str, str]) -> _Runway | None:
    try:
        cells = ([row[f"{side}_{part}"] for part in _PARTS] for side in ("le", "he"))
        runway = _Runway.model_validate({"ends": [{"name": n, "lat": a, "lon": o} for n, a, o in cells]})
    except ValidationError:
        return None
    return runway if _RUNWAY_LENGTHS_M[0] <= _apart_m(*runway.ends) <= _RUNWAY_LENGTHS_M[1] else None


def _packaged(table: str) -> Path:
    # Found without importing the package, which would load all its tables.
    return Path(str(distribution("ourairports").locate_file(f"ourairports/data/{table}.csv.gz")))


def _rows(path: Path, containing: str = "") -> Iterator[dict[str, str]]:
    lines = (line for number, line in enumerate(read_lines(path)) if not number or containing in line)
    rows = csv.DictReader(lines, restval="")
    needed = {"airport_ident", *(f"{side}_{part}" for side in ("le", "he") for part in _PARTS)}
    try:
        if path != _packaged("airports") and (missing := needed - set(rows.fieldnames or ())):
            raise csv.Error(f"it has no column {min(missing)}")
        yield from rows
    except csv.Error as error:
        raise AdvisorError(f"{path}: not OurAirports' runways.csv as downloaded ({error})") from error


def _apart_m(a: _End | RunwayEnd, b: _End | RunwayEnd) -> float:
    return WGS84.inv(a.lon, a.lat, b.lon, b.lat)[2]


def _toml(icao: str, elevation_ft: str, ends: Sequence[str]) -> str:
    runways = (
        f"\n[[runways]]\nends = [\n    {{ {a} }},\n    {{ {b} }},\n]\n"
        for a, b in zip(ends[::2], ends[1::2], strict=True)
    )
    note = (
        "# The main runway first. Each end has its place in degrees, and the side that its pattern turns to."
    )
    return f'icao = "{icao}"\nelevation_ft = {elevation_ft}\n\n{note}' + "".join(runways)
