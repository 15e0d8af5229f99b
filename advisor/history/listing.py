"""Reads the database's rows back for people: as a table to print, or as a file."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from advisor.airports.clock import local_time
from advisor.config import Config
from advisor.domain.airport import Airport
from advisor.domain.registration import name_of
from advisor.history.database import Database, Row
from advisor.history.encounters.archive import places_with_encounters
from advisor.history.opening import required_database
from advisor.history.operations.movement import OPERATIONS
from advisor.history.selection import Selection
from advisor.history.tables import METADATA
from advisor.results.files import check_outputs, format_by_name, staged_output, write_csv
from advisor.results.table import Table

# A judgement of how many rows are of use on a terminal.
_MOST_SHOWN = 500
_SHOWN_COLUMNS = {
    "encounters": (
        "id",
        "time",
        "names",
        "place",
        "horizontal_ft",
        "vertical_ft",
        "level",
        "warning_s",
        "muted",
        "mark",
    ),
    "alerts": ("time", "cleared_time", "kind", "level", "first_id", "second_id", "reason", "text"),
    "flights": ("time", "last_time", "id", "callsign", "nearest_nm", "lowest_ft", "runway", *OPERATIONS),
    "events": ("time", "kind", "id", "text"),
    "mutes": ("time", "until_time", "ended_time", "text", "reason"),
    "health": ("time", "state", "problems"),
}
# These hold JSON, which does not fit a cell of a CSV file.
_NESTED_COLUMNS = ("payload", "forecasts", "movements")
_FORMATS = {".csv": "csv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def latest_rows(config: Config, table: str, selection: Selection | None = None) -> Table:
    """Gives the latest of the chosen rows, or the closest, with the columns that fit a terminal."""
    selection = selection or Selection()
    airport = config.load_airport()
    database = required_database(config)
    rows = _listed(selection.rows(database, table, airport), table)
    is_by_time = selection.sort == "time"
    kept = deque(rows, maxlen=_MOST_SHOWN) if is_by_time else islice(rows, _MOST_SHOWN)
    columns = _SHOWN_COLUMNS[table]
    shown = [["-" if cell is None else str(cell) for cell in _cells(row, columns, airport)] for row in kept]
    title = f"{len(shown)} {table} rows of {airport.icao}, {selection.source_in(database, table, airport)}"
    if len(shown) == _MOST_SHOWN:
        title = f"The {'last' if is_by_time else 'closest'} {title}"
    if not shown and table == "encounters":
        title += f". {what_was_heard(database, airport, selection)}"
    return Table(title=title, header=columns, rows=shown)


def export_rows(config: Config, table: str, out: Path, selection: Selection | None = None) -> None:
    """Writes the chosen rows in the format that the file's name says."""
    file_format = format_by_name(out, _FORMATS)
    airport = config.load_airport()
    database = required_database(config)
    if str(out) != "-":
        check_outputs([database.file] if database.file else [], out)
    rows = (selection or Selection()).rows(database, table, airport)
    with staged_output(out) as file:
        if file_format == "jsonl":
            file.writelines(orjson.dumps(row) + b"\n" for row in _listed(rows, table))
        elif file_format == "json":
            _write_json_array(file, _listed(rows, table))
        else:
            write_rows_as_csv(file, table, rows, airport)


def write_rows_as_csv(file: IO[bytes], table: str, rows: Iterable[Row], airport: Airport) -> None:
    columns = [column.name for column in METADATA.tables[table].columns if column.name not in _NESTED_COLUMNS]
    if table == "health":
        columns.append("problems")
    if table == "encounters":
        columns = list(dict.fromkeys(["id", "time", "aircraft", "names", *columns]))
    write_csv(file, columns, (_cells(row, columns, airport) for row in _listed(rows, table)))


def what_was_heard(database: Database, airport: Airport, selection: Selection) -> str:
    """Tells days without an encounter from days of which the history knows nothing."""
    source = selection.source_in(database, "encounters", airport)
    flights = sum(1 for _ in Selection(day=selection.day, source=source).rows(database, "flights", airport))
    if flights:
        return f"The history has {flights:,} flights in that time."
    others = other_airports(database, airport)
    elsewhere = f" With --airport it has encounters at {', '.join(others)}." if others else ""
    return f"The history has no flight in that time either.{elsewhere}"


def other_airports(database: Database, airport: Airport) -> list[str]:
    """Gives the other airports that have encounters, one of which the user may have meant."""
    return sorted({code for code, _ in places_with_encounters(database)} - {airport.icao})


def names_in(encounter: Row) -> list[str]:
    return [
        name_of(encounter[f"{which}_id"], encounter[f"{which}_callsign"]) for which in ("first", "second")
    ]


def _listed(rows: Iterable[Row], table: str) -> Iterator[Row]:
    for row in rows:
        if table == "encounters":
            row |= {"aircraft": [row["first_id"], row["second_id"]], "names": names_in(row)}
        yield row


def _cells(row: Row, columns: Sequence[str], airport: Airport) -> list[Any]:
    """Gives a row as people read it: with the airport's times, and the problems out of its payload."""
    cells = []
    for column in columns:
        if column == "problems":
            cells.append("; ".join(row["payload"].get("problems", ())))
        elif column in ("aircraft", "names"):
            cells.append(" ".join(row[column]))
        elif column.endswith("time") and row[column] is not None:
            cells.append(local_time(airport, row[column]).isoformat())
        else:
            cells.append(row[column])
    return cells


def _write_json_array(file: IO[bytes], rows: Iterable[Row]) -> None:
    """Writes a row at a time, since years of them may not fit in memory."""
    file.write(b"[")
    separator = b"\n"
    for row in rows:
        file.write(separator + orjson.dumps(row))
        separator = b",\n"
    file.write(b"\n]\n")
