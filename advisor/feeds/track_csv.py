"""Reads and writes track CSV: `time,id,lat,lon,alt_ft`, and optionally what else an aircraft says."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import IO, Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from advisor.domain.messages import Report, Source
from advisor.domain.units import FOOT_A_MINUTE_MPS, FOOT_M, KNOT_MPS
from advisor.feeds import details, fields
from advisor.feeds.file_time import Lack
from advisor.feeds.table import Dialect, Row, flag

REQUIRED = ("time", "id", "lat", "lon", "alt_ft")
# This column is written only for times that lack their zone or date, lest they be taken for Unix seconds.
TIME_LACKS = "time_lacks"


class _Column(NamedTuple):
    """The field of a report that a column holds. A number has a unit, and so many decimals."""

    field: str
    unit: float = 1.0
    decimals: int | None = None


# These are written, in this order. The numbers are rounded to finer steps than any aircraft broadcasts.
COLUMNS = {
    "time": _Column("time_s", decimals=6),
    "id": _Column("id"),
    "lat": _Column("lat", decimals=7),
    "lon": _Column("lon", decimals=7),
    "alt_ft": _Column("pressure_alt_m", FOOT_M, decimals=0),
    "gnss_alt_ft": _Column("gnss_alt_m", FOOT_M, decimals=0),
    "on_ground": _Column("on_ground", decimals=0),
    "callsign": _Column("callsign"),
    "source": _Column("source"),
    "speed_kt": _Column("speed_mps", KNOT_MPS, decimals=1),
    "track_deg": _Column("track_deg", decimals=1),
    "climb_fpm": _Column("climb_mps", FOOT_A_MINUTE_MPS, decimals=0),
    "category": _Column("category"),
    "squawk": _Column("squawk"),
    "emergency": _Column("emergency"),
    "source_kind": _Column("source_kind"),
    "nac_p": _Column("nac_p", decimals=0),
}
# A judgement. Rows take far more memory as Python objects than in a table, so few are held that way.
ROWS_AT_A_TIME = 20_000

# Some reports, as a list or an array for each of their fields. One that is left out is unknown in all.
Batch = Mapping[str, Any]


def in_batches(reports: Iterable[Report]) -> Iterator[Batch]:
    names = [column.field for column in COLUMNS.values() if column.field != "source"]
    rows = map(attrgetter(*names), reports)
    while some := list(islice(rows, ROWS_AT_A_TIME)):
        yield dict(zip(names, zip(*some, strict=True), strict=True))


def track_columns(batch: Batch, source: Source) -> dict[str, NDArray[Any]]:
    """Gives the columns in their units. An unknown number is NaN, and unknown text is None."""
    rows = len(batch["id"])
    batch = {**batch, "source": np.full(rows, source, object)}
    columns = {}
    for name, column in COLUMNS.items():
        if column.field not in batch:
            columns[name] = np.full(rows, None, object if column.decimals is None else float)
        elif column.decimals is None:
            columns[name] = np.asarray(batch[column.field], object)
        else:
            values = np.asarray(batch[column.field], float) / column.unit
            # Adding zero turns -0 into 0.
            columns[name] = values.round(column.decimals) + 0.0
    return columns


def write_tracks(
    reports: Iterable[Report], source: Source, out: IO[bytes], time_lacks: Lack | None = None
) -> int:
    """Writes track CSV, and returns the number of rows."""
    return write_batches(in_batches(reports), source, out, time_lacks)


def write_batches(
    batches: Iterable[Batch], source: Source, out: IO[bytes], time_lacks: Lack | None = None
) -> int:
    out.write(",".join([*COLUMNS, *([TIME_LACKS] if time_lacks else [])]).encode() + b"\n")
    line_end = f",{time_lacks}\n" if time_lacks else "\n"
    count = 0
    for batch in batches:
        cells = [_cells(name, values) for name, values in track_columns(batch, source).items()]
        out.write((line_end.join(map(",".join, zip(*cells, strict=True))) + line_end).encode())
        count += len(batch["id"])
    return count


def stated_lack(row: Row) -> Lack | None:
    """Gives what a row says that its time lacks."""
    stated = row.get(TIME_LACKS, "").lower()
    return next((lack for lack in get_args(Lack) if lack == stated), None)


def _cells(name: str, values: NDArray[Any]) -> list[str]:
    """Most columns repeat a few values, so each is written only once."""
    decimals = COLUMNS[name].decimals
    if decimals is None:
        return list(map(_text_cell, values.tolist()))
    numbers, places = np.unique(values, return_inverse=True)
    pattern = f"%.{decimals}f"
    texts = np.array([pattern % number for number in numbers.tolist()], object)
    texts[np.isnan(numbers)] = ""
    if name == "time":
        texts[:] = [text.rstrip("0").rstrip(".") for text in texts]
    return texts[places].tolist()


@lru_cache(ROWS_AT_A_TIME)
def _text_cell(text: str | None) -> str:
    """Quotes text as CSV does. It is given a neighbour, since an empty cell on its own would be quoted."""
    line = io.StringIO()
    csv.writer(line).writerow([fields.inert(text), ""])
    return line.getvalue().rstrip().removesuffix(",")


def _read_row(row: Row) -> list[Report]:
    says_ground = row["alt_ft"].lower() == "ground"
    report = Report(
        time_s=fields.time_s(row["time"]),
        id=fields.address(row["id"]),
        lat=fields.latitude(row["lat"]),
        lon=fields.longitude(row["lon"]),
        pressure_alt_m=None if says_ground else fields.altitude_m(row["alt_ft"]),
        gnss_alt_m=fields.altitude_m(row.get("gnss_alt_ft", "")),
        on_ground=flag(row, "on_ground") or says_ground,
        callsign=fields.callsign(row.get("callsign", "").removeprefix("'")),
        source_kind=details.source_kind(row.get("source_kind", "")),
        speed_mps=details.speed_mps(row.get("speed_kt")),
        track_deg=details.track_deg(row.get("track_deg")),
        climb_mps=details.climb_mps(row.get("climb_fpm", "")),
        category=details.category(row.get("category", "")),
        squawk=details.squawk(row.get("squawk", "")),
        emergency=details.emergency(row.get("emergency", "")),
        nac_p=details.nac_p(row.get("nac_p", "")),
    )
    return [report]


TRACKS = Dialect(
    name="tracks",
    required=REQUIRED,
    new_reader=lambda: _read_row,
    aliases={"latitude": "lat", "longitude": "lon"},
)
