"""Chooses among the stored rows. `advisor list` and the pages share this."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Literal

from pydantic import Field

from advisor.domain.airport import Airport
from advisor.domain.alert import LEVELS, AlertLevel
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.domain.registration import Fleet
from advisor.domain.settings_file import Table
from advisor.feeds.ticks import ALL_TIME
from advisor.history.database import Database, Row
from advisor.history.days import spans_of
from advisor.history.encounters.archive import Mark, places_with_encounters
from advisor.history.former_codes import move_rows

_Test = Callable[[Row], bool]

# The tables that each choice applies to, beside the days and the source.
_APPLIES_TO = {
    "aircraft": ("encounters", "alerts", "flights", "events"),
    "level": ("encounters", "alerts"),
    "within_ft": ("encounters",),
    "within_vertical_ft": ("encounters",),
    "mark": ("encounters",),
    "sort": ("encounters",),
}


class Selection(Table):
    day: Sequence[str] = ()
    source: Source | None = None
    aircraft: Sequence[str] = ()
    # The least level. `none` chooses the encounters that had no alert.
    level: AlertLevel | Literal["none"] | None = None
    within_ft: float | None = Field(default=None, ge=0)
    within_vertical_ft: float | None = Field(default=None, ge=0)
    # `none` chooses those that are not yet marked.
    mark: Mark | Literal["none"] | None = None
    sort: Literal["time", "closeness"] = "time"

    def source_in(self, database: Database, table: str, airport: Airport) -> Source:
        """Gives the source that was asked for. Otherwise it is `live`, unless only another has encounters."""
        if self.source or table != "encounters":
            return self.source or "live"
        places = places_with_encounters(database)
        sources: tuple[Source, ...] = ("live", "replay", "synthetic")
        return next((source for source in sources if (airport.icao, source) in places), "live")

    def rows(self, database: Database, table: str, airport: Airport) -> Iterator[Row]:
        """Gives the rows, the earliest or the closest first."""
        for name, tables in _APPLIES_TO.items():
            if table not in tables and getattr(self, name) != Selection.model_fields[name].default:
                raise AdvisorError(f"--{name.replace('_', '-')} applies only to {' and '.join(tables)}")
        spans = spans_of(self.day, airport) or [ALL_TIME]
        former_codes = move_rows(database, airport)
        source = self.source_in(database, table, airport)
        rows: Iterator[Row] = (
            row for span in spans for row in database.rows(table, airport.icao, source, span, former_codes)
        )
        for test in self._tests(table):
            rows = filter(test, rows)
        return iter(sorted(rows, key=itemgetter("closeness"))) if self.sort == "closeness" else rows

    def _tests(self, table: str) -> Iterator[_Test]:
        if fleet := Fleet(self.aircraft):
            yield lambda row: any(fleet.includes(id, callsign) for id, callsign in _aircraft_in(table, row))
        if self.level:
            levels = (None,) if self.level == "none" else LEVELS[LEVELS.index(self.level) :]
            yield lambda row: row["level"] in levels
        if (within_ft := self.within_ft) is not None:
            yield lambda row: row["horizontal_ft"] <= within_ft
        if (within_vertical_ft := self.within_vertical_ft) is not None:
            # An unknown height may be any, so it is never ruled out.
            yield lambda row: (row["vertical_ft"] or 0) <= within_vertical_ft
        if self.mark:
            yield lambda row: (row["mark"] or "none") == self.mark


def _aircraft_in(table: str, row: Row) -> list[tuple[str, str | None]]:
    """Gives each id in a row, with a callsign that may be its own."""
    if table in ("flights", "events"):
        return [(row["id"], row["callsign"])]
    if table == "encounters":
        return [(row["first_id"], row["first_callsign"]), (row["second_id"], row["second_callsign"])]
    # An alert has the callsigns only in its text, where they are the words in capitals.
    capitals = [word for word in row["text"].replace(",", " ").split() if word.isupper()]
    return [(row["second_id"], None), *((row["first_id"], word) for word in (None, *capitals))]
