"""The figures of any days, months or years, from the history. It needs no recording."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from advisor.airports.clock import Clock
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.messages import Source
from advisor.feeds.ticks import Span
from advisor.history.database import Database, Row
from advisor.history.days import joined, spans_of
from advisor.history.encounters.finder import NEAR_VOLUMES
from advisor.history.flight_log import LONGEST_FLIGHT_S
from advisor.history.former_codes import move_rows
from advisor.history.listening import SHORTEST_OUTAGE_S
from advisor.history.report.closest import MOST_KEPT, rank
from advisor.history.report.counts import Figures, counts_of
from advisor.history.report.coverage import hours_in, without
from advisor.history.report.encounters import alert_figures, encounter_figures
from advisor.history.report.figures import ALERT_KINDS, outage_figures
from advisor.history.report.names import Names


class StoredPeriod:
    def __init__(self, database: Database, airport: Airport, source: Source, days: Sequence[str]) -> None:
        self.airport = airport
        self._database = database
        self._source = source
        self._former_codes = move_rows(database, airport)
        now_s = int(time.time())
        spans = [Span(int(first_s), min(int(end_s), now_s)) for first_s, end_s in spans_of(days, airport)]
        self._spans = [span for span in spans if span.first_s < span.end_s]
        self._flights = list(self._rows("flights"))
        # A flight shows that the receiver worked, also on days from before the history noted that.
        heard = joined(
            Span(row["time"], row["last_time"] + 1) for row in (*self._rows("listening"), *self._flights)
        )
        self._unheard = [
            gap for gap in without(self._spans, heard) if gap.end_s - gap.first_s >= SHORTEST_OUTAGE_S
        ]
        self.is_empty = not heard

    def figures(self, settings: AlertSettings, *, pseudonyms: bool) -> Figures:
        clock = Clock(self.airport)
        encounters = [row for row in self._rows("encounters") if self._holds(row["time"])]
        names = Names(
            {row["id"]: row["callsign"] for row in self._flights if row["callsign"]}, pseudonyms=pseudonyms
        )
        counts = counts_of(
            self._flights, without(self._spans, self._unheard), clock, names, within=self._spans
        )
        alerted = sorted((row for row in encounters if row["kind"]), key=_alerted_s)
        alerts = Counter(row["kind"] for row in alerted)
        return {
            "airport": self.airport.icao,
            "source": self._source,
            "from_history": True,
            "timezone": self.airport.timezone,
            "time_lacks": None,
            "first": clock.stamp(self._spans[0].first_s),
            "last": clock.stamp(self._spans[-1].end_s - 1),
            "periods": [[clock.stamp(span.first_s), clock.stamp(span.end_s - 1)] for span in self._spans],
            "hours": hours_in(self._spans),
            "aircraft": len({row["id"] for row in self._flights}),
            **counts,
            "encounters": [
                encounter_figures(place, row, clock, names)
                for place, row in enumerate(_closest(encounters, settings), 1)
            ],
            "alerts": {kind: alerts[kind] for kind in ALERT_KINDS},
            "raised_alerts": [
                alert_figures(
                    _alerted_s(row),
                    row["kind"],
                    (row["first_id"], row["second_id"]),
                    clock,
                    names,
                )
                for row in alerted
            ],
            "coverage": {"outages": [outage_figures(gap, "not heard", clock) for gap in self._unheard]},
        }

    def _holds(self, time_s: int) -> bool:
        return any(span.holds(time_s) for span in self._spans)

    def _rows(self, table: str) -> Iterator[Row]:
        """Gives the rows that reach into the period."""
        if not self._spans:
            return
        searched_s = self._spans[0].first_s - LONGEST_FLIGHT_S, self._spans[-1].end_s
        for row in self._database.rows(
            table, self.airport.icao, self._source, searched_s, self._former_codes
        ):
            if any(row["time"] < span.end_s and row["last_time"] >= span.first_s for span in self._spans):
                yield row


def _alerted_s(encounter: Row) -> int:
    """Gives the time of its caution or warning, or else its beginning, which an advisory usually is."""
    warning_s = encounter["warning_s"]
    return encounter["first_time"] if warning_s is None else encounter["time"] - warning_s


def _closest(encounters: Iterable[Row], settings: AlertSettings) -> list[Row]:
    near = [
        row
        for row in encounters
        if row["horizontal_ft"] < NEAR_VOLUMES * settings.horizontal_ft
        and row["vertical_ft"] is not None
        and row["vertical_ft"] < NEAR_VOLUMES * settings.vertical_ft
    ]
    return sorted(near, key=lambda row: rank(row["seconds_in_volume"], row["closeness"]))[:MOST_KEPT]
