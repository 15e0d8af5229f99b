"""Builds the outlets that the settings name, and runs a job until it is told to stop."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import structlog

from advisor.airports.clock import Clock
from advisor.config import OFF, Config, MqttConfig
from advisor.domain.airport import Airport
from advisor.domain.messages import Source
from advisor.history.folders import airport_folders
from advisor.history.former_codes import SPOOL
from advisor.service.mqtt.broker import DEFAULT_PORTS, Broker

# The web server, the database and the engine are slow to import, so each waits until it is needed.
if TYPE_CHECKING:
    from advisor.history.store import Store
    from advisor.service.notices.notifier import Notifier
    from advisor.service.web.controls import Controls
    from advisor.service.web.scope import Scope

log = structlog.get_logger()

_DEFAULT_BROKER = "mqtt://127.0.0.1:1883"
_EMBEDDED = "embedded"
EMBEDDED_LACKS_MQTT_5 = "Home Assistant needs MQTT 5, which the embedded broker lacks; use its own Mosquitto"


def build_scope(config: Config, airport: Airport, controls: "Controls | None" = None) -> "Scope | None":
    """Gives the scope, with its port already taken, unless the settings turn it off.

    Without `controls` it is the daemon's, which serves the history's pages too.
    """
    if config.http == OFF:
        return None
    from advisor.service.web.scope import Scope

    history = None
    if not controls and config.storage.database_url != OFF:
        from advisor.history.database import Database
        from advisor.service.web.history import HistoryPages

        history = HistoryPages(Database(config.storage.database_url), airport, has_scope=True)
    scope = Scope(airport, config.http, controls, history, config.pages)
    log.info(f"the scope is at {scope.url}")
    return scope


def build_store(config: Config, airport: Airport, source: Source) -> list["Store"]:
    """Gives the store as a list of sinks, which is empty if the settings turn the database off."""
    storage = config.storage
    # This comes first because the recorder needs the folders moved too, even where there is no database.
    folder, *former_folders = airport_folders(config, airport, source)
    if storage.database_url == OFF:
        return []
    from advisor.history.database import Database
    from advisor.history.store import Store
    from advisor.service.payloads.builder import PayloadBuilder

    database = Database(storage.database_url)
    payloads = PayloadBuilder(airport, source)
    if source == "replay":
        # A replay is stored on request, and deletes nothing.
        return [Store(database, airport, source, payloads, settings=config.alerts)]
    store = Store(
        database,
        airport,
        source,
        payloads,
        settings=config.alerts,
        keep_days={
            "flights": storage.flights_days,
            "listening": storage.flights_days,
            "health": storage.health_days,
            "alerts": storage.alerts_days,
        },
        spool=folder / SPOOL,
        former_spools=[former_folder / SPOOL for former_folder in former_folders],
    )
    return [store]


def build_notifier(
    config: Config, clock: Clock, source: Source, pages_url: str | None = None
) -> "Notifier | None":
    """Gives None where there is no rule. `pages_url` is that of the history's pages, if they are served."""
    if not config.notify:
        return None
    from advisor.service.notices.notifier import Notifier
    from advisor.service.notices.wording import Wording

    return Notifier(config, Wording(clock, source, pages_url))


def is_embedded(config: MqttConfig) -> bool:
    return config.url is not None and config.url.get_secret_value() == _EMBEDDED


def remote_broker(config: MqttConfig) -> Broker:
    """Gives the broker to connect to. The embedded broker of another process is at the default address."""
    url = _DEFAULT_BROKER if config.url is None or is_embedded(config) else config.url.get_secret_value()
    broker = Broker.from_url(
        url,
        username=config.username,
        password=config.password.get_secret_value() if config.password else None,
        ca_file=config.ca_file,
        cert_file=config.cert_file,
        key_file=config.key_file,
    )
    return replace(broker, home_assistant=config.home_assistant)


@asynccontextmanager
async def open_broker(config: MqttConfig) -> AsyncIterator[Broker]:
    """Gives the broker that the settings name. The embedded one runs while the context lasts."""
    if not is_embedded(config):
        yield remote_broker(config)
        return
    from advisor.service.mqtt.embedded import embedded_broker

    if config.home_assistant:
        log.warning(EMBEDDED_LACKS_MQTT_5)
    async with embedded_broker(DEFAULT_PORTS["mqtt"]) as broker:
        yield replace(broker, home_assistant=config.home_assistant)


def run_until_signalled(job: Callable[[asyncio.Event], Awaitable[None]]) -> bool:
    """Runs a job, and returns whether Ctrl-C or SIGTERM came.

    The first signal sets the job's event, which asks it to finish. A second ends the process at once.
    """
    stop = asyncio.Event()

    def on_signal() -> None:
        if stop.is_set():
            os._exit(1)
        stop.set()

    async def main() -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        await job(stop)

    asyncio.run(main())
    return stop.is_set()
