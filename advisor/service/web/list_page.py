"""The page that lists encounters, with its filters, its map and its totals by month."""

import math
from collections import deque
from collections.abc import Mapping
from urllib.parse import urlencode

from advisor.airports.clock import local_time
from advisor.airports.outline import outline_of
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import checked
from advisor.history.database import Database, Row
from advisor.history.days import spans_of
from advisor.history.encounters.archive import places_with_encounters
from advisor.history.encounters.totals import totals_by_month
from advisor.history.listing import names_in, what_was_heard
from advisor.history.selection import Selection
from advisor.service.web.templating import render

# These are judgements. The map shows the first so many of the list.
_ROWS_ON_A_PAGE = 50
_MOST_ON_THE_MAP = 5000
_MOST_EMERGENCIES = 20


class Question:
    """What the address asks for. Its keys are the options of `advisor list`, and `page`."""

    def __init__(self, query: Mapping[str, str]) -> None:
        self.typed = {name: text for name in Selection.model_fields if (text := query.get(name, "").strip())}
        page = query.get("page", "")
        self.page = int(page) if page.isdecimal() and len(page) < 10 else 1

    def selection(self) -> Selection:
        values: dict[str, object] = dict(self.typed)
        if "day" in self.typed:
            values["day"] = self.typed["day"].split(",")
        if "aircraft" in self.typed:
            values["aircraft"] = [self.typed["aircraft"]]
        return checked(values, Selection, origin="The filter")

    def problem(self, airport: Airport) -> str | None:
        """Says why the question cannot be answered, if it cannot."""
        try:
            spans_of(self.selection().day, airport)
        except AdvisorError as error:
            return str(error).replace("--day", "Days")
        return None

    def query(self, **changes: object) -> str:
        """Gives the end of an address that asks the same, but for some changes."""
        return f"?{urlencode(self.typed | changes)}"


def list_page(database: Database, airport: Airport, question: Question, *, has_scope: bool) -> str:
    problem = question.problem(airport)
    selection = Selection() if problem else question.selection()
    rows = [] if problem else list(selection.rows(database, "encounters", airport))
    if selection.sort == "time":
        rows.reverse()
    pages = max(math.ceil(len(rows) / _ROWS_ON_A_PAGE), 1)
    page = min(max(question.page, 1), pages)
    shown = rows[(page - 1) * _ROWS_ON_A_PAGE : page * _ROWS_ON_A_PAGE]
    places = places_with_encounters(database)
    return render(
        "list.html",
        icao=airport.icao,
        has_scope=has_scope,
        question=question,
        problem=problem,
        source=selection.source_in(database, "encounters", airport),
        stored_sources=sorted(
            (source, source.capitalize()) for code, source in places if code == airport.icao
        ),
        heard=None if rows or problem else what_was_heard(database, airport, selection),
        count=len(rows),
        page=page,
        pages=pages,
        rows=[row | {"names": names_in(row), "moment": local_time(airport, row["time"])} for row in shown],
        emergencies=[] if problem else _latest_emergencies(database, airport, selection),
        totals=totals_by_month(rows, airport),
        mapped=min(len(rows), _MOST_ON_THE_MAP),
        map={"airport": outline_of(airport), "dots": [_dot(row) for row in rows[:_MOST_ON_THE_MAP]]},
    )


def _latest_emergencies(database: Database, airport: Airport, selection: Selection) -> list[Row]:
    source = selection.source_in(database, "encounters", airport)
    events = Selection(day=selection.day, aircraft=selection.aircraft, source=source)
    latest = deque(events.rows(database, "events", airport), maxlen=_MOST_EMERGENCIES)
    return [row | {"moment": local_time(airport, row["time"])} for row in reversed(latest)]


def _dot(row: Row) -> tuple[object, ...]:
    return row["lat"], row["lon"], row["level"], row["id"]
