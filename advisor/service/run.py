"""Puts the daemon together from the settings, and runs it. This is the work of `advisor run`."""

import asyncio
from pathlib import Path

import structlog

from advisor.airports.clock import Clock
from advisor.assembly import Setup
from advisor.config import OFF, Config
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.domain.passes import NO_PASSES
from advisor.engine.sink import Sink
from advisor.history.folders import airport_folders
from advisor.history.lock import sole_daemon
from advisor.history.pass_file import PassKeeper
from advisor.history.recorder import RECORDINGS, Recorder
from advisor.service.assembly import (
    build_notifier,
    build_scope,
    build_store,
    open_broker,
    run_until_signalled,
)
from advisor.service.daemon import Daemon
from advisor.service.jsonl import JsonlWriter
from advisor.service.operator.desk import Desk
from advisor.service.operator.local_socket import serving_commands
from advisor.service.outlets import Outlets
from advisor.service.payloads.wire import Wire
from advisor.service.weather import WeatherSource
from advisor.service.web.scope import Scope

log = structlog.get_logger()


def run_daemon(setup: Setup, source: Source = "live", jsonl: Path | None = None) -> None:
    """Runs until Ctrl-C or SIGTERM. Every message is also appended to the file `jsonl`, if one is given."""
    config = setup.config
    feeds = config.feed_addresses()
    if not feeds:
        raise AdvisorError("no feed is configured; give --feed")
    airport = setup.airport

    async def serve(stop: asyncio.Event) -> None:
        async with open_broker(config.mqtt) as broker:
            engine = setup.engine()
            # Whoever records nothing does not want tracks on the disk.
            keepers = [PassKeeper(folder, airport)] if config.storage.record else []
            scope = build_scope(config, airport)
            notifier = build_notifier(config, Clock(airport), source, _pages_url(config, scope))
            outlets = Outlets(
                Wire(airport, source),
                broker=broker,
                jsonl=JsonlWriter(jsonl, append=True) if jsonl else None,
                scope=scope,
                sinks=[*filter(None, [notifier]), *_sinks(setup, source), *keepers],
                verifies_broker=True,
            )
            daemon = Daemon(
                engine,
                feeds,
                outlets,
                weather=_weather(setup, source),
                watchdog_s=config.watchdog_s,
                problems=setup.problems,
                passes=keepers[0].stored if keepers else NO_PASSES,
            )
            desk = Desk(outlets, daemon.mutes, daemon.made_up_alert, notifier.send_test if notifier else None)
            if scope:
                scope.further_routes += desk.mute_routes()
            async with serving_commands(folder, desk.routes()):
                await daemon.run(stop)

    folder, *_ = airport_folders(config, airport, source)
    with sole_daemon(folder, airport.icao):
        run_until_signalled(serve)


def _pages_url(config: Config, scope: Scope | None) -> str | None:
    if config.storage.database_url == OFF:
        return None
    # Without a scope, `advisor serve` may have the pages.
    return scope.public_url if scope else config.pages.url


def _sinks(setup: Setup, source: Source) -> list[Sink]:
    storage = setup.config.storage
    sinks: list[Sink] = [*build_store(setup.config, setup.airport, source)]
    if storage.record:
        folder = storage.folder_of(setup.airport.icao, source) / RECORDINGS
        sinks.append(Recorder(folder, setup.airport.icao, source, storage.recordings_days))
        log.info(f"recording in {folder}")
    return sinks


def _weather(setup: Setup, source: Source) -> WeatherSource | None:
    weather = setup.config.weather
    # Today's weather says nothing about traffic of another time.
    if source != "live" or weather.url == OFF:
        return None
    return WeatherSource(weather.url, weather.station_of(setup.airport))
