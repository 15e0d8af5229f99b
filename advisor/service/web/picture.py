"""The present state, as a browser is told it in server-sent events."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from datetime import UTC

import numpy as np

from advisor.airports.clock import Clock
from advisor.airports.outline import outline_of
from advisor.domain.airport import Airport
from advisor.domain.registration import registration_of
from advisor.domain.scene import Aircraft
from advisor.domain.units import FOOT_M
from advisor.service.payloads.schema import HealthPayload, PredictionPayload, TrafficPayload
from advisor.service.payloads.wire import TickPublications, as_json
from advisor.service.web.controls import Controls

# Both are judgements. A trail reaches this far back, with a point for each span of the second length.
_TRAIL_S = 90
_TRAIL_EVERY_S = 3


class Picture:
    def __init__(self, airport: Airport, controls: Controls | None, *, has_history: bool = False) -> None:
        """Only a replay has `controls`."""
        self.traffic: TrafficPayload | None = None
        self.predictions: list[PredictionPayload] = []
        self.health: HealthPayload | None = None
        self.ticks = 0
        # It is set at the next change, and then replaced.
        self.changed = asyncio.Event()

        self._airport = airport
        self._controls = controls
        self._has_history = has_history
        self._aircraft: Sequence[Aircraft] = ()
        self._traffic_at_s = time.monotonic()
        self._health_at_s = time.monotonic()
        self._tick_event: bytes | None = None

    def update(self, tick: TickPublications) -> None:
        self._aircraft = tick.scene.aircraft
        self.traffic = tick.traffic
        self.predictions = tick.predictions
        self.ticks += 1
        self._traffic_at_s = time.monotonic()
        self._tick_event = None
        self.wake()

    def update_health(self, health: HealthPayload) -> None:
        self.health = health
        self._health_at_s = time.monotonic()
        self.wake()

    def wake(self) -> None:
        """Tells everyone who waits for a change that there is one."""
        self.changed.set()
        self.changed = asyncio.Event()

    def airport_event(self) -> bytes:
        return _event(
            "airport",
            outline_of(self._airport) | {"has_history": self._has_history, "is_daemon": not self._controls},
        )

    def tick_event(self) -> bytes:
        """Gives the latest tick. It is written only when someone looks, and once for all who do."""
        if self._tick_event is None:
            flown = None
            if self._controls:
                flown = {id: _as_rows(path) for id, path in self._controls.flown.items()}
            data = {
                "traffic": self.traffic,
                "clock": self._clock(),
                "predictions": {prediction["id"]: prediction for prediction in self.predictions},
                "trails": {aircraft.id: self._trail(aircraft) for aircraft in self._aircraft},
                "registrations": {aircraft.id: registration_of(aircraft.id) for aircraft in self._aircraft},
                "flown": flown,
            }
            self._tick_event = _event("tick", data)
        return self._tick_event

    def status_event(self) -> bytes:
        replay = None
        if self._controls:
            replay = {name: value for name, value in vars(self._controls).items() if name != "flown"}
            replay["search"] = self._controls.search and self._controls.search.goal
        data = {
            "health": self.health,
            "replay": replay,
            "traffic_age_s": time.monotonic() - self._traffic_at_s,
            "health_age_s": time.monotonic() - self._health_at_s,
        }
        return _event("status", data)

    def _clock(self) -> dict[str, str | None] | None:
        """Gives the tick's time at the airport, since the browser may be in another zone."""
        if not self.traffic:
            return None
        time_s = self.traffic["time"]
        clock = Clock(self._airport, self._controls.time_lacks if self._controls else None)
        moment = clock.moment(time_s)
        return {
            "time": f"{moment:%H:%M:%S}",
            # It is left out where it would say the same, or where the file's zone is unknown.
            "utc": f"{moment.astimezone(UTC):%H:%M:%S}" if moment.utcoffset() else None,
            "zone": clock.zone(time_s),
            "date": clock.date(time_s),
        }

    def _trail(self, aircraft: Aircraft) -> list[list[float]]:
        """Gives rows of latitude, longitude, altitude in feet and time.

        They come from the track itself, so that a trail is the same however the replay came to this tick.
        """
        history = aircraft.history
        recent = history[history[:, 0] > history[-1, 0] + aircraft.age_s - _TRAIL_S]
        _, firsts = np.unique(recent[:, 0] // _TRAIL_EVERY_S, return_index=True)
        points = recent[firsts]
        degrees = self._airport.to_lat_lon(points[:, 1:3]).round(5)
        return np.column_stack([degrees, (points[:, 3] / FOOT_M).round(), points[:, 0].round()]).tolist()


def _as_rows(points: Iterable[tuple[object, ...]]) -> list[tuple[object, ...]]:
    """Gives plain tuples, since orjson does not write named ones."""
    return [tuple(point) for point in points]


def _event(name: str, data: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), as_json(data))
