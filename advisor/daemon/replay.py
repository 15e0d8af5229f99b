"""Plays recordings through the engine. Nothing is ever skipped for being late: it waits for its outlets."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import structlog

from advisor.daemon.health import FRESH_S, blind_spot, summarise
from advisor.domain.advisory import Advisory
from advisor.domain.errors import AdvisorError
from advisor.engine import Engine
from advisor.feeds.recording import Recording
from advisor.feeds.ticks import into_ticks
from advisor.outputs.outlets import Outlets
from advisor.outputs.schema import FeedHealth, Health

log = structlog.get_logger()

_HEALTH_EVERY_S = 5
_JSONL_BACKLOG = 30


class Replay:
    def __init__(
        self, engine: Engine, recordings: Sequence[Recording], outlets: Outlets, speed: float | None = None
    ) -> None:
        self._engine, self._recordings, self._outlets, self._speed = engine, recordings, outlets, speed
        self.ticks = 0
        self.aircraft: set[str] = set()
        self.alerts: Counter[str] = Counter()
        self._playing = recordings[0]
        self._time_s = self._heard_s = self._messages = 0

    @property
    def drops(self) -> Counter[str]:
        return sum((recording.drops for recording in self._recordings), Counter())

    async def run(
        self, stop: asyncio.Event, on_advisory: Callable[[Advisory], None] = lambda _: None
    ) -> None:
        wire = self._outlets.wire
        async with self._outlets.online():
            await self._outlets.drain()
            if self._outlets.mqtt and self._outlets.mqtt.problem:
                raise AdvisorError(self._outlets.mqtt.problem)
            try:
                await self._play(stop, on_advisory)
            finally:
                last_words = wire.health(self._time_s, {**self._health(), "state": "stopped"})
                self._outlets.send([*wire.alerts(self._engine.stop()), last_words])
            await self._wait_for_outlets(backlog=0)
        if not self.aircraft and not stop.is_set():
            reason = blind_spot(self._engine.drops + Counter(positions=self._engine.positions), self._engine)
            log.warning(f"no aircraft to show: {reason}")

    async def _play(self, stop: asyncio.Event, on_advisory: Callable[[Advisory], None]) -> None:
        wire, due, was_empty = self._outlets.wire, time.monotonic(), True
        for advisory in self._advisories():
            if stop.is_set():
                return
            empty = not (advisory.scene.aircraft or advisory.active_alerts or advisory.alert_changes)
            if empty and was_empty:
                await asyncio.sleep(0)
                continue
            publications = wire.advisory(advisory, receiving=self._feed()["state"] == "ok")
            if was_empty or self._time_s % _HEALTH_EVERY_S == 0:
                publications.append(wire.health(self._time_s, self._health()))
            was_empty = empty
            self._outlets.send(publications)
            self.ticks += 1
            self.aircraft.update(aircraft.id for aircraft in advisory.scene.aircraft)
            self.alerts.update(alert.kind for alert in advisory.alert_changes if alert.state == "raised")
            on_advisory(advisory)
            await self._wait_for_outlets(_JSONL_BACKLOG)
            if self._speed:
                due = max(due + 1 / self._speed, time.monotonic())
            await asyncio.sleep(max(0, due - time.monotonic()))

    def _advisories(self) -> Iterator[Advisory]:
        for recording in self._recordings:
            self._playing = recording
            for tick in into_ticks(recording):
                self._time_s = tick.time_s
                self._heard_s = tick.time_s if tick.messages else self._heard_s
                self._messages += len(tick.messages)
                yield self._engine.step(tick)

    async def _wait_for_outlets(self, backlog: int) -> None:
        if mqtt := self._outlets.mqtt:
            await mqtt.drain()
        if jsonl := self._outlets.jsonl:
            await jsonl.drain(backlog)
            if isinstance(jsonl.error, BrokenPipeError):
                raise jsonl.error
            if jsonl.dropped:
                raise AdvisorError(jsonl.problem or "some JSON lines could not be written")

    def _feed(self) -> FeedHealth:
        age_s = self._time_s - self._heard_s
        return FeedHealth(
            name=self._playing.path.name,
            state="ok" if age_s <= FRESH_S else "quiet",
            age_s=age_s,
            messages=self._messages,
            reconnects=0,
        )

    def _health(self) -> Health:
        return summarise(self._engine, self._outlets, [self._feed()], self.drops)
