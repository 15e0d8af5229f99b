"""Gathers the rows of every table, and saves them when the database allows."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import orjson

from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.alert import LEVELS, Alert
from advisor.domain.forecast import Forecast
from advisor.domain.health import Health, HealthState
from advisor.domain.messages import Source
from advisor.engine.step import Step
from advisor.history.background import BackgroundWriter
from advisor.history.database import Database, Row
from advisor.history.encounters.archive import add_encounters
from advisor.history.encounters.finder import Encounter, EncounterFinder
from advisor.history.encounters.rows import EncounterRows, RowMaker
from advisor.history.event_log import MuteLog, event_row
from advisor.history.flight_log import FlightLog
from advisor.history.listening import ListeningLog
from advisor.history.tables import METADATA

# All of these are judgements.
_SAVE_EVERY_S = 0.5
_PRUNE_EVERY_S = 3600
_ROWS_IN_A_TRANSACTION = 500
_ENCOUNTERS_IN_A_TRANSACTION = 50
# Health is stored when its state changes, and otherwise this often.
_HEALTH_EVERY_S = 300
# With this many rows waiting, new rows of flights and health are dropped, and alerts lose their forecasts.
_MAX_WAITING = 10_000
# With this many, new alerts and events are dropped too.
_MAX_WAITING_ALERTS = 100_000
# With this many encounters waiting, new ones are dropped. An import can make up for that.
_MAX_WAITING_ENCOUNTERS = 2000

# A table's name, followed by the values of a row's primary key.
_Key = tuple[Any, ...]


class Payloads(Protocol):
    """Gives results in the form in which they are published. The store keeps them in that form too."""

    def alerts(self, alerts: Sequence[Alert]) -> Sequence[Mapping[str, Any]]: ...

    def predictions(self, time_s: int, forecasts: Sequence[Forecast]) -> Sequence[Mapping[str, Any]]: ...

    def health(self, time_s: int, health: Health) -> Mapping[str, Any]: ...


class _Entry(NamedTuple):
    table: str
    row: Row

    @property
    def key(self) -> _Key:
        columns = METADATA.tables[self.table].primary_key
        return self.table, *(self.row[column.name] for column in columns)


class Store(BackgroundWriter):
    def __init__(
        self,
        database: Database,
        airport: Airport,
        source: Source,
        payloads: Payloads,
        *,
        settings: AlertSettings | None = None,
        keep_days: Mapping[str, int] | None = None,
        spool: Path | None = None,
        former_spools: Sequence[Path] = (),
    ) -> None:
        """`keep_days` says, by table, how many days to keep. Without it nothing is deleted.

        Alerts that cannot be saved wait in the file `spool`, and so outlast the process. `former_spools` are
        such files under the airport's former codes. They are read and never changed.
        """
        super().__init__("store", _SAVE_EVERY_S)
        self._database = database
        self._airport = airport
        self._source = source
        self._payloads = payloads
        self._keep_days = keep_days or {}
        self._spool = spool
        self._former_spools = former_spools

        self._flights = FlightLog(airport)
        self._listening = ListeningLog()
        self._mutes = MuteLog()
        settings = settings or AlertSettings()
        self._encounter_finder = EncounterFinder(airport, settings)
        self._encounter_rows = RowMaker(airport, source, settings, imported=False)
        # Making an encounter's rows takes milliseconds, so that is left to the writer's thread.
        self._encounters: deque[Encounter] = deque()
        self._waiting_encounters: list[EncounterRows] = []
        # The rows of the alerts that are on, by their id and kind.
        self._open_alerts: dict[tuple[str, str], Row] = {}
        self._health_state: HealthState | None = None
        self._health_stored_s = 0

        self._waiting: dict[_Key, _Entry] = {}
        self._unspooled_alerts: list[Row] = []
        self._has_read_spools = False
        self._prune_due_s = 0.0

    @property
    def waiting(self) -> int:
        """The number of rows that are not yet in the database."""
        return len(self._waiting) + len(self._waiting_encounters)

    def observe(self, step: Step) -> None:
        for row in self._flights.step(step.scene):
            self._put("flights", row)
        for row in self._listening.step(step.tick):
            self._put("listening", row)
        for event in step.events:
            self._put("events", event_row(event, self._airport))
        for row in self._mutes.step(step):
            self._put("mutes", row)
        for alert in step.alert_changes:
            self._follow_alert(alert, step.forecasts)
        self._put_encounters(self._encounter_finder.step(step))

    def observe_alerts(self, changes: Sequence[Alert]) -> None:
        for alert in changes:
            if not alert.is_test:
                self._follow_alert(alert, forecasts=())

    def observe_health(self, time_s: int, health: Health) -> None:
        is_due = abs(time_s - self._health_stored_s) >= _HEALTH_EVERY_S
        if is_due or health["state"] != self._health_state:
            self._health_state = health["state"]
            self._health_stored_s = time_s
            payload = self._payloads.health(time_s, health)
            self._put("health", {"time": time_s, "state": health["state"], "payload": payload})

    def close(self, patience_s: float) -> None:
        for row in self._flights.finish():
            self._put("flights", row)
        for row in self._listening.finish():
            self._put("listening", row)
        for row in self._mutes.finish():
            self._put("mutes", row)
        self._put_encounters(self._encounter_finder.finish())
        super().close(patience_s)
        with suppress(OSError):
            self._spool_alerts()

    def write(self) -> None:
        # The spool comes first, since the database may hang. A failing spool must not keep rows from it.
        try:
            self._read_spools()
            self._spool_alerts()
        except OSError:
            self._save()
            raise
        self._save()
        if self._spool:
            self._spool.unlink(missing_ok=True)
        if time.monotonic() >= self._prune_due_s:
            self._database.rename_airport(self._airport.former_codes, self._airport.icao)
            self._database.prune(self._airport.icao, self._source, self._keep_days)
            self._prune_due_s = time.monotonic() + _PRUNE_EVERY_S

    def _follow_alert(self, alert: Alert, forecasts: Sequence[Forecast]) -> None:
        """An alert's row shows it as it was raised, but with its highest level and with how it ended."""
        key = alert.alert_id, alert.kind
        row = self._open_alerts.pop(key, None) or self._new_alert_row(alert, forecasts)
        updated = row | {
            "level": max(row["level"], alert.level, key=LEVELS.index),
            "reason": alert.reason,
            "cleared_time": alert.time_s if alert.state == "cleared" else None,
        }
        if updated != row:
            self._put("alerts", updated)
        if alert.state != "cleared":
            self._open_alerts[key] = updated

    def _new_alert_row(self, alert: Alert, forecasts: Sequence[Forecast]) -> Row:
        (payload,) = self._payloads.alerts([alert])
        predictions: Sequence[Mapping[str, Any]] = []
        if self.waiting < _MAX_WAITING:
            of_the_pair = [forecast for forecast in forecasts if forecast.id in alert.aircraft]
            predictions = self._payloads.predictions(alert.time_s, of_the_pair)
        first_id, second_id = alert.aircraft
        return {
            "time": alert.time_s,
            "kind": alert.kind,
            "alert_id": alert.alert_id,
            "level": alert.level,
            "probability": payload["probability"],
            "time_to_conflict_s": alert.time_to_conflict_s,
            "text": alert.text,
            "payload": payload,
            # The round trip turns every kind of sequence into a list, which the database needs.
            "forecasts": orjson.loads(orjson.dumps(predictions, default=list)),
            "first_id": first_id,
            "second_id": second_id,
        }

    def _put(self, table: str, row: Row) -> None:
        """Queues a row, in place of any that waits with the same key."""
        entry = _Entry(table, {"airport": self._airport.icao, "source": self._source} | row)
        limit = _MAX_WAITING_ALERTS if table in ("alerts", "events") else _MAX_WAITING
        with self.lock:
            if self.waiting >= limit and entry.key not in self._waiting:
                self.dropped += 1
                return
            self._waiting[entry.key] = entry
            if table == "alerts" and self._spool and len(self._unspooled_alerts) < _MAX_WAITING:
                self._unspooled_alerts.append(entry.row)

    def _put_encounters(self, encounters: Sequence[Encounter]) -> None:
        room = max(_MAX_WAITING_ENCOUNTERS - len(self._encounters) - len(self._waiting_encounters), 0)
        self._encounters.extend(encounters[:room])
        self.dropped += len(encounters[room:])

    def _save(self) -> None:
        try:
            self._save_entries()
        finally:
            # As rows, they take far less memory while the database is down.
            for _ in range(len(self._encounters)):
                self._waiting_encounters.append(self._encounter_rows.rows_of(self._encounters[0]))
                self._encounters.popleft()
        while batch := self._waiting_encounters[:_ENCOUNTERS_IN_A_TRANSACTION]:
            add_encounters(self._database, batch)
            del self._waiting_encounters[: len(batch)]

    def _save_entries(self) -> None:
        with self.lock:
            entries = list(self._waiting.values())
        for first in range(0, len(entries), _ROWS_IN_A_TRANSACTION):
            batch = entries[first : first + _ROWS_IN_A_TRANSACTION]
            self._database.save(batch)
            with self.lock:
                for entry in batch:
                    # A row that was replaced in the meantime must be saved again.
                    if self._waiting[entry.key] is entry:
                        del self._waiting[entry.key]

    def _spool_alerts(self) -> None:
        rows = self._unspooled_alerts.copy()
        if not self._spool or not rows:
            return
        self._spool.parent.mkdir(parents=True, exist_ok=True)
        with self._spool.open("ab") as file:
            # Each begins a line, so that one that was cut off spoils no other.
            file.writelines(b"\n" + orjson.dumps(row) for row in rows)
        with self.lock:
            del self._unspooled_alerts[: len(rows)]

    def _read_spools(self) -> None:
        """Queues the alerts that an earlier process could not save. It does so only once."""
        if self._has_read_spools or not self._spool:
            return
        found: dict[_Key, _Entry] = {}
        for spool in (*self._former_spools, self._spool):
            if spool.exists():
                found |= self._entries_in(spool)
        with self.lock:
            self._waiting = found | self._waiting
        self._has_read_spools = True

    def _entries_in(self, spool: Path) -> dict[_Key, _Entry]:
        entries = {}
        for line in spool.read_bytes().splitlines():
            with suppress(ValueError):
                entry = _Entry("alerts", orjson.loads(line))
                if entry.row["airport"] in self._airport.former_codes:
                    entry.row["airport"] = self._airport.icao
                entries[entry.key] = entry
        return entries
