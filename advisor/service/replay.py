"""Puts a replay together from the settings, and plays it. This is the work of `advisor replay`."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from advisor.airports.clock import Clock
from advisor.assembly import Setup
from advisor.config import OFF
from advisor.domain.errors import AdvisorError
from advisor.engine.sink import Sink
from advisor.feeds.recording import Recording, join_track_logs
from advisor.feeds.writing.geojson import GeoJsonWriter
from advisor.history.recordings import source_of, time_lack_of
from advisor.results.files import check_name, check_outputs, refuse_to_overwrite, staged_output
from advisor.results.progress import Show, show_nothing
from advisor.service.assembly import (
    build_notifier,
    build_scope,
    build_store,
    open_broker,
    run_until_signalled,
)
from advisor.service.jsonl import JsonlWriter
from advisor.service.outlets import Outlets
from advisor.service.payloads.geojson import GeoJsonSink
from advisor.service.payloads.wire import Wire
from advisor.service.playback.paced import PacedPlayer
from advisor.service.playback.player import Player
from advisor.service.web.controls import Controls


@dataclass(frozen=True, kw_only=True)
class Destinations:
    """Where a replay's results go. It uses the settings' broker and database only when asked to here."""

    broker: bool = False
    database: bool = False
    jsonl: Path | None = None
    geojson: Path | None = None


class ReplaySummary(NamedTuple):
    # Empty sky is not counted among the ticks.
    ticks: int
    aircraft: int
    alerts_raised: Mapping[str, int]
    # All that was left out, by cause.
    drops: Mapping[str, int]
    was_interrupted: bool


def replay_recordings(
    setup: Setup,
    recordings: Sequence[Recording],
    destinations: Destinations,
    *,
    speed: float | None = None,
    show: Show = show_nothing,
) -> ReplaySummary:
    """Plays the recordings as fast as it can. With a `speed` it keeps that pace, and serves the scope."""
    _check(destinations, recordings, setup)
    replay = _Replay(setup, join_track_logs(recordings), destinations, speed, show)
    was_interrupted = run_until_signalled(replay.play)
    player = replay.player
    return ReplaySummary(
        ticks=player.ticks,
        aircraft=len(player.aircraft),
        alerts_raised=player.alerts_raised,
        drops=player.drops,
        was_interrupted=was_interrupted,
    )


def _check(destinations: Destinations, recordings: Sequence[Recording], setup: Setup) -> None:
    """Refuses, before anything is opened, a destination that would harm an input or keep a doubtful time."""
    inputs = [recording.path for recording in recordings]
    refuse_to_overwrite(destinations.jsonl, inputs)
    check_outputs(inputs, destinations.geojson)
    check_name(destinations.geojson, ".geojson", ".json")
    if destinations.database and setup.config.storage.database_url != OFF:
        for recording in recordings:
            recording.require_full_time("--database")


class _Replay:
    """The parts of one replay. Some need the event loop, so `play` makes them, and `player` too."""

    player: Player

    def __init__(
        self,
        setup: Setup,
        recordings: Sequence[Recording],
        destinations: Destinations,
        speed: float | None,
        show: Show,
    ) -> None:
        self._setup = setup
        self._recordings = recordings
        self._destinations = destinations
        self._show = show
        self._wire = Wire(setup.airport, source_of(recordings))
        self._time_lacks = time_lack_of(recordings)
        self._controls = Controls(speed, time_lacks=self._time_lacks) if speed else None

    async def play(self, stop: asyncio.Event) -> None:
        setup = self._setup
        destinations = self._destinations
        async with AsyncExitStack() as stack:
            broker = None
            if destinations.broker:
                broker = await stack.enter_async_context(open_broker(setup.config.mqtt))
            # A model that cannot be loaded must fail before an earlier output is replaced.
            engine = setup.engine()
            jsonl = None
            if destinations.jsonl:
                jsonl = JsonlWriter(destinations.jsonl, append=False, gathers=self._controls is None)
            sinks = self._open_sinks(stack)
            if any(rule.replays for rule in setup.config.notify):
                clock = Clock(setup.airport, self._time_lacks)
                sinks += filter(None, [build_notifier(setup.config, clock, self._wire.source)])
            scope = build_scope(setup.config, setup.airport, self._controls) if self._controls else None
            outlets = Outlets(self._wire, broker=broker, jsonl=jsonl, sinks=sinks, scope=scope)

            if self._controls:
                self.player = PacedPlayer(
                    engine,
                    self._recordings,
                    outlets,
                    self._controls,
                    scout_engine=setup.second_engine() if scope else None,
                    problems=setup.problems,
                    show=self._show,
                )
            else:
                self.player = Player(
                    engine,
                    self._recordings,
                    outlets,
                    time_lacks=self._time_lacks,
                    problems=setup.problems,
                    show=self._show,
                )
            await self.player.run(stop)
            for sink in sinks:
                if sink.problem:
                    raise AdvisorError(sink.problem)

    def _open_sinks(self, stack: AsyncExitStack) -> list[Sink]:
        sinks: list[Sink] = []
        if self._destinations.database:
            sinks += build_store(self._setup.config, self._setup.airport, self._wire.source)
        if self._destinations.geojson:
            file = stack.enter_context(staged_output(self._destinations.geojson))
            sinks.append(GeoJsonSink(GeoJsonWriter(file, self._time_lacks), self._wire.payloads))
        return sinks
