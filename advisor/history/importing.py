"""Fills the history from recordings. This is the work of `advisor import`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.engine import Engine, Step
from advisor.engine.blind_spot import blind_spot
from advisor.engine.runner import no_scene
from advisor.feeds.recording import Recording, join_track_logs
from advisor.history.database import Database, Row
from advisor.history.encounters.archive import add_encounters
from advisor.history.encounters.finder import Encounter, EncounterFinder
from advisor.history.encounters.rows import RowMaker
from advisor.history.event_log import event_row
from advisor.history.flight_log import ABSENCE_S, LONGEST_FLIGHT_S, FlightLog
from advisor.history.former_codes import move_rows
from advisor.history.listening import ListeningLog
from advisor.history.tables import EVENTS, FLIGHTS, LISTENING
from advisor.results.progress import Show, counted, show_nothing

# A judgement. A daemon that writes to the same file waits for no more rows than this.
_FLIGHTS_AT_A_TIME = 200
# A judgement of how far another release or receiver may move the beginning or the end of a flight.
_SLACK_S = 20


@dataclass
class Imported:
    source: Source
    # How many the recordings hold, and how many of those the history lacked.
    encounters: int = 0
    new_encounters: int = 0
    flights: int = 0
    new_flights: int = 0
    # By its name, why a recording gave no traffic.
    why_empty: dict[str, str] = field(default_factory=dict)


def import_recordings(
    engine: Engine, recordings: Sequence[Recording], database: Database, show: Show = show_nothing
) -> Imported:
    """Adds the encounters, flights and emergencies that the history lacks, and leaves all else as it is."""
    for recording in recordings:
        recording.require_full_time("the history")
    if len({recording.source for recording in recordings}) > 1:
        raise AdvisorError("some of these recordings are synthetic and some are real; import them apart")
    # A database that cannot be opened must show now, and not after minutes of work.
    with database.transaction():
        pass
    move_rows(database, engine.airport)

    # Real traffic belongs with the daemon's own, whoever recorded it.
    job = _Import(engine, database, "synthetic" if recordings[0].source == "synthetic" else "live")
    last = None
    for recording in join_track_logs(recordings):
        before = last
        for last in engine.run(counted(recording.ticks(), f"{recording.path.name}, second", show), no_scene):
            job.observe(last)
        if last and (cause := blind_spot(last, since=before)):
            job.imported.why_empty[recording.path.name] = cause
    job.finish()
    return job.imported


class _Import:
    def __init__(self, engine: Engine, database: Database, source: Source) -> None:
        self.imported = Imported(source)
        self._database = database
        self._owner = {"airport": engine.airport.icao, "source": source}
        self._finder = EncounterFinder(engine.airport, engine.settings)
        self._maker = RowMaker(engine.airport, source, engine.settings, imported=True)
        self._flight_log = FlightLog(engine.airport, gives_unfinished=False)
        self._listening_log = ListeningLog()
        # The latest state of each row, by its time.
        self._listening: dict[int, Row] = {}
        self._flights: list[Row] = []
        self._events: list[Row] = []

    def observe(self, step: Step) -> None:
        # The daemon would go on without a model, but what an import stores is there for good.
        if failure := step.model_error or step.risk_error:
            raise AdvisorError(f"the import has stopped, since a model failed: {failure}")
        self._add_encounters(self._finder.step(step))
        self._flights += self._flight_log.step(step.scene)
        self._events += [self._owner | event_row(event, step.airport) for event in step.events]
        self._listening |= {row["time"]: row for row in self._listening_log.step(step.tick)}

    def finish(self) -> None:
        self._add_encounters(self._finder.finish())
        self._add_flights()
        self._add_listening()
        with self._database.transaction() as connection:
            for row in self._events:
                _add_event(self._database, connection, row)

    def _add_flights(self) -> None:
        rows = [self._owner | row for row in (*self._flights, *self._flight_log.finish())]
        self.imported.flights = len(rows)
        for first in range(0, len(rows), _FLIGHTS_AT_A_TIME):
            with self._database.transaction() as connection:
                for row in rows[first : first + _FLIGHTS_AT_A_TIME]:
                    self.imported.new_flights += _add_flight(connection, row)

    def _add_listening(self) -> None:
        self._listening |= {row["time"]: row for row in self._listening_log.finish()}
        with self._database.transaction() as connection:
            for row in self._listening.values():
                insert = self._database.insert(LISTENING).values(self._owner | row)
                is_longer = LISTENING.c.last_time < row["last_time"]
                connection.execute(
                    insert.on_conflict_do_update(LISTENING.primary_key, set_=row, where=is_longer)
                )

    def _add_encounters(self, encounters: Sequence[Encounter]) -> None:
        if encounters:
            self.imported.encounters += len(encounters)
            rows = [self._maker.rows_of(encounter) for encounter in encounters]
            self.imported.new_encounters += add_encounters(self._database, rows)


def _add_event(database: Database, connection: sa.Connection, event: Row) -> None:
    """Stores an event unless it is there, at about that time."""
    stored = EVENTS.c
    twins = sa.select(stored.time).where(
        *(stored[name] == event[name] for name in ("airport", "source", "id", "emergency")),
        stored.time.between(event["time"] - _SLACK_S, event["time"] + _SLACK_S),
    )
    if connection.scalar(twins) is None:
        connection.execute(database.insert(EVENTS).on_conflict_do_nothing(), event)


def _add_flight(connection: sa.Connection, flight: Row) -> bool:
    """Stores a flight unless it is there, and says whether it did.

    It replaces rows that it covers if they lack a part, as from a file that has grown, or lack movements.
    """
    stored = FLIGHTS.c
    overlaps = sa.and_(
        *(stored[name] == flight[name] for name in ("airport", "source", "id")),
        # The lower bound lets the key's index serve.
        stored.time.between(flight["time"] - LONGEST_FLIGHT_S, flight["last_time"]),
        stored.last_time >= flight["time"],
    )
    query = sa.select(stored.time, stored.last_time, stored.movements.is_(None)).where(overlaps)
    for first_s, last_s, lacks_movements in connection.execute(query).all():
        is_covered = first_s > flight["time"] - _SLACK_S and last_s < flight["last_time"] + _SLACK_S
        is_partial = first_s > flight["time"] + _SLACK_S or last_s < flight["last_time"] - _SLACK_S
        # A running daemon may yet write that row again.
        may_go_on = last_s > time.time() - ABSENCE_S
        if may_go_on or not (is_covered and (is_partial or lacks_movements)):
            return False
    connection.execute(FLIGHTS.delete().where(overlaps))
    connection.execute(FLIGHTS.insert(), flight)
    return True
