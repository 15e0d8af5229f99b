"""Follows each aircraft's visit, and sums it up as a row of the table of flights."""

import math

from advisor.domain.airport import Airport
from advisor.domain.scene import FRESH_S, THIS_TICK_S, Aircraft, Scene
from advisor.domain.units import DAY_S, FOOT_M, NAUTICAL_MILE_M
from advisor.history.database import Row
from advisor.history.operations.movement import OPERATIONS, Movement
from advisor.history.operations.phases import PhaseFinder
from advisor.history.operations.sequence import missed_between, movements_of
from advisor.history.operations.track import TrackBuilder

# All of these are judgements. An aircraft that has not been heard for this long begins another flight.
ABSENCE_S = 600
_SAVE_EVERY_S = 60
# A search by time looks this far back for the beginning of a flight. A parked aircraft may be heard for days.
LONGEST_FLIGHT_S = 30 * DAY_S
# Its last movement is remembered this long, since the next flight must follow from it. A movement that went
# unheard in a longer time could not be given its hour.
_REMEMBERED_S = 3600
# A new address belongs to a flight that was heard this lately, if it appears where that one should be:
# within the first distance, the second for each second of silence, and the difference in height.
_HANDOVER_S = 60
_HANDOVER_M = 300.0
_HANDOVER_MPS = 15.0
_HANDOVER_HEIGHT_M = 120.0
# Its reports count once the flight has been silent for this long.
_ECHO_AFTER_S = 8


class _Flight:
    def __init__(
        self, track: TrackBuilder, aircraft: Aircraft, time_s: int, earlier: Movement | None
    ) -> None:
        self.row: Row = {
            "time": time_s,
            "id": aircraft.id,
            "last_time": time_s,
            "callsign": None,
            "category": None,
            "nearest_nm": math.inf,
            "lowest_ft": None,
        }
        self.track = track
        # The last movement before this flight, and the last of all.
        self.earlier = earlier
        self.latest = earlier
        self.has_flown = False
        # As it was last heard.
        self.aircraft = aircraft
        self.has_changed = True

    def is_also(self, aircraft: Aircraft, time_s: int) -> bool:
        """Says whether another target is this aircraft, under an anonymous address or as a radar's echo."""
        silent_s = time_s - self.row["last_time"]
        if "~" not in self.row["id"] + aircraft.id or not 0 <= silent_s <= _HANDOVER_S:
            return False
        level_m, vertical_m = self.distances_m(aircraft, time_s)
        return level_m < _HANDOVER_M + _HANDOVER_MPS * silent_s and not vertical_m > _HANDOVER_HEIGHT_M

    def distances_m(self, aircraft: Aircraft, time_s: int) -> tuple[float, float]:
        """Says how far a target is from where this aircraft should be, over the ground and in height."""
        silent_s = time_s - self.row["last_time"]
        expected_m = self.aircraft.position_m + silent_s * self.aircraft.velocity_mps
        x_m, y_m, up_m = (aircraft.position_m - expected_m).tolist()
        return math.hypot(x_m, y_m), abs(up_m)

    def has_better_source(self, aircraft: Aircraft, time_s: int) -> bool:
        """An echo comes late, so it counts only while the flight's own address is silent."""
        is_echo = aircraft.id not in (self.row["id"], self.aircraft.id)
        return is_echo and time_s - self.row["last_time"] < _ECHO_AFTER_S

    def is_elsewhere(self, aircraft: Aircraft, time_s: int) -> bool:
        """Says whether a target that was taken for this aircraft has parted from it, as a wingman does."""
        return time_s - self.row["last_time"] <= FRESH_S and not self.is_also(aircraft, time_s)


class FlightLog:
    """A row's movements are the likeliest for all that has been heard so far, so a later row may differ."""

    def __init__(self, airport: Airport, *, gives_unfinished: bool = True) -> None:
        """Without `gives_unfinished`, each flight's row is given once, when the flight is over."""
        self._airport = airport
        self._gives_unfinished = gives_unfinished
        self._phase_finder = PhaseFinder(airport)
        # The flights that are under way, by each address under which they have been heard.
        self._flights: dict[str, _Flight] = {}
        # The reports of unconfirmed targets. One or two may be all that is heard of a take-off.
        self._first_reports: dict[str, TrackBuilder] = {}
        self._last_movements: dict[str, Movement] = {}
        self._saved_s = 0

    def step(self, scene: Scene) -> list[Row]:
        """Follows the flights through one tick, and gives the rows that are due to be saved."""
        due = []
        if not 0 <= scene.time_s - self._saved_s < _SAVE_EVERY_S:
            self._saved_s = scene.time_s
            due = self._rows_due(scene.time_s)
        heard = [aircraft for aircraft in scene.aircraft if aircraft.age_s < THIS_TICK_S]
        for aircraft in heard:
            flight = (
                self._flight_of(aircraft, scene.time_s)
                if aircraft.confirmed
                else self._flights.get(aircraft.id)
            )
            if not flight:
                self._first_reports_of(aircraft.id).add(aircraft, scene)
            elif not flight.has_better_source(aircraft, scene.time_s):
                flight.track.add(aircraft, scene)
                self._update(flight, aircraft, scene)
        return due

    def finish(self) -> list[Row]:
        """Gives the rows that are not yet saved."""
        return [self._row_of(flight) for flight in self._flights.values() if flight.has_changed]

    def _rows_due(self, time_s: int) -> list[Row]:
        due = []
        for id, flight in list(self._flights.items()):
            is_over = not 0 <= time_s - flight.row["last_time"] < ABSENCE_S
            if flight.has_changed and (is_over or self._gives_unfinished):
                due.append(self._row_of(flight))
            if is_over:
                del self._flights[id]
                if flight.latest:
                    self._last_movements[id] = flight.latest
        self._last_movements = {
            id: last for id, last in self._last_movements.items() if 0 <= time_s - last.time_s < _REMEMBERED_S
        }
        self._first_reports = {
            id: track for id, track in self._first_reports.items() if 0 <= time_s - track.last_s < ABSENCE_S
        }
        return due

    def _first_reports_of(self, id: str) -> TrackBuilder:
        if id not in self._first_reports:
            self._first_reports[id] = TrackBuilder(self._airport)
        return self._first_reports[id]

    def _flight_of(self, aircraft: Aircraft, time_s: int) -> _Flight:
        id = aircraft.id
        flight = self._flights.get(id)
        if (
            flight
            and id not in (flight.row["id"], flight.aircraft.id)
            and flight.is_elsewhere(aircraft, time_s)
        ):
            flight = None
        if not flight:
            track = self._first_reports.pop(id, None) or TrackBuilder(self._airport)
            fitting = [one for one in self._flights.values() if one.is_also(aircraft, time_s)]
            flight = min(fitting, key=lambda one: one.distances_m(aircraft, time_s), default=None)
            flight = flight or _Flight(track, aircraft, time_s, self._last_movements.pop(id, None))
            self._flights[id] = flight
        return flight

    def _update(self, flight: _Flight, aircraft: Aircraft, scene: Scene) -> None:
        flight.has_changed = True
        if not aircraft.confirmed:
            return
        flight.aircraft = aircraft
        flight.has_flown |= aircraft.in_flight and not aircraft.over_runway
        row = flight.row
        row["last_time"] = scene.time_s
        row["callsign"] = aircraft.callsign or row["callsign"]
        row["category"] = aircraft.category or row["category"]

        x_m, y_m, alt_m = aircraft.position_m.tolist()
        distance_nm = self._airport.from_centre_m(x_m, y_m) / NAUTICAL_MILE_M
        row["nearest_nm"] = min(row["nearest_nm"], round(distance_nm, 1))
        if not aircraft.height_unknown:
            height_ft = 0 if aircraft.on_ground else round((alt_m - scene.conditions.field_alt_m) / FOOT_M)
            if row["lowest_ft"] is None or height_ft < row["lowest_ft"]:
                row["lowest_ft"] = height_ft

    def _row_of(self, flight: _Flight) -> Row:
        flight.has_changed = False
        movements = []
        if flight.track.is_near_a_runway:
            track = flight.track.track()
            movements = movements_of(track, self._phase_finder, self._airport)
        if flight.earlier:
            missed = missed_between(flight.earlier, movements, flight.row["time"], has_flown=flight.has_flown)
            movements = missed + movements
        flight.latest = movements[-1] if movements else flight.earlier
        counts: Row = {kind: sum(movement.kind == kind for movement in movements) for kind in OPERATIONS}
        return {
            **flight.row,
            **counts,
            "runway": movements[-1].runway if movements else None,
            "movements": [movement._asdict() for movement in movements],
        }
