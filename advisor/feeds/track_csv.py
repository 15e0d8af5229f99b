"""Track CSV: `time,id,lat,lon,alt_ft`, and optionally `gnss_alt_ft,on_ground,callsign,source`."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from typing import IO

from advisor.domain.messages import Report, Source
from advisor.domain.units import FOOT_M
from advisor.feeds import fields

REQUIRED = ("time", "id", "lat", "lon", "alt_ft")
_OPTIONAL = ("gnss_alt_ft", "on_ground", "callsign", "source")
_EMPTY = {"nan", "na", "n/a", "#n/a", "null", "none", "-"}
_TRUE, _FALSE = {"1", "1.0", "-1", "true", "t", "yes", "y"}, {"", "0", "0.0", "false", "f", "no", "n"}
# A spreadsheet would run a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@")


def header_of(line: str) -> tuple[str, list[str]] | None:
    """The separator and column names, if the line names some of the required columns."""
    if line.lstrip().startswith(("{", "[")):  # JSON has such names too
        return None
    for separator in ",;\t|":
        cells = next(csv.reader([line[:4096]], delimiter=separator, skipinitialspace=True), [])
        names = [re.sub(r"[^a-z0-9]+", "_", cell.lower()).strip("_") for cell in cells]
        if len(set(names) & set(REQUIRED)) >= 2:
            return separator, names
    return None


def read_rows(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and rows, without what is above the header, empty rows and repeated headers."""
    numbered = enumerate(lines, 1)
    separator, names = next(filter(None, (header_of(line) for _, line in numbered)))
    if missing := [name for name in REQUIRED if name not in names]:
        raise ValueError(f"the header lacks {', '.join(missing)}; it needs {','.join(REQUIRED)}")
    if twice := [name for name in REQUIRED if names.count(name) > 1]:
        raise ValueError(f"the header has {twice[0]} twice")
    for number, line in numbered:
        # A line at a time, so that a stray quote cannot swallow the rows after it.
        cells = [
            cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        ]
        row = dict(zip(names, ("" if cell.lower() in _EMPTY else cell for cell in cells), strict=False))
        if any(cells[len(names) :]):
            row = {}
        if any(cells) and row.get("time", "").lower() != "time":
            yield number, row


def to_report(row: dict[str, str]) -> Report:
    if not row.keys() >= set(REQUIRED):
        raise ValueError("the row's cells do not match the header's")
    says_ground = row["alt_ft"].lower() == "ground"
    flag = row.get("on_ground", "").lower()
    if flag not in _TRUE | _FALSE:
        raise ValueError(f"on_ground {flag!r} is neither 1 nor 0")
    return Report(
        fields.time_s(row["time"]),
        fields.address(row["id"]),
        fields.number(row["lat"], "latitude", -90, 90),
        fields.number(row["lon"], "longitude", -180, 180),
        pressure_alt_m=None if says_ground else fields.altitude_m(row["alt_ft"]),
        gnss_alt_m=fields.altitude_m(row.get("gnss_alt_ft", "")),
        on_ground=says_ground or flag in _TRUE,
        callsign=fields.callsign(row.get("callsign", "").removeprefix("'")),
    )


def write_tracks(reports: Iterable[Report], source: Source, out: IO[bytes]) -> int:
    """Returns the number of rows."""

    def feet(metres: float | None) -> float | None:
        return None if metres is None else round(metres / FOOT_M)

    writer = csv.writer(codecs.getwriter("utf-8")(out), lineterminator="\n")
    writer.writerow(REQUIRED + _OPTIONAL)
    count = 0
    for r in reports:
        callsign = f"'{r.callsign}" if r.callsign and r.callsign.startswith(_FORMULA_STARTS) else r.callsign
        place = f"{r.lat:.7f}", f"{r.lon:.7f}", feet(r.pressure_alt_m), feet(r.gnss_alt_m)
        writer.writerow(
            [f"{r.time_s:.6f}".rstrip("0").rstrip("."), r.id, *place, int(r.on_ground), callsign, source]
        )
        count += 1
    return count
