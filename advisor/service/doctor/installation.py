"""Tries every part that the daemon would use. This is the work of `advisor doctor`."""

import asyncio
import tempfile
import time

import aiomqtt

from advisor.airports.clock import Clock
from advisor.assembly import Setup
from advisor.config import OFF
from advisor.domain.errors import AdvisorError
from advisor.domain.units import DAY_S
from advisor.feeds.recording import Recording
from advisor.history.former_codes import move_rows
from advisor.history.opening import existing_database
from advisor.history.recordings import stored_recordings
from advisor.results.progress import Show, show_nothing
from advisor.service.assembly import EMBEDDED_LACKS_MQTT_5, build_notifier, is_embedded, remote_broker
from advisor.service.doctor.feed import examine_feed
from advisor.service.doctor.finding import Finding
from advisor.service.doctor.layout import examine_layout
from advisor.service.mqtt.permission import denial, is_passed_on
from advisor.service.payloads.wire import Wire
from advisor.service.receivers.transports import FeedFailure, web_session
from advisor.service.warm_up import warm_up_tick
from advisor.service.weather import WeatherSource

# The runways are held against this many stored days, newest first, for at most this long. Judgements.
_LAYOUT_DAYS = 7
_LAYOUT_PATIENCE_S = 90


def examine_installation(setup: Setup, *, listen_s: float, show: Show = show_nothing) -> list[Finding]:
    """Checks the feeds, the broker, the weather, the models, the storage and the runways, in that order."""
    now_s = time.time()
    stored = stored_recordings(setup.config, setup.airport, span_s=(now_s - _LAYOUT_DAYS * DAY_S, now_s))
    recordings = [Recording(path) for path in reversed(stored)]

    show("listening")
    findings = asyncio.run(_examine_connections(setup, listen_s))
    show("warming up")
    for examine in (examine_models, _examine_folder, _examine_database, _examine_notices):
        try:
            findings.append(examine(setup))
        except AdvisorError as error:
            findings.append(Finding("FAIL", str(error)))
        except OSError as error:
            root = setup.config.storage.root
            findings.append(Finding("FAIL", f"{root}: {error.strerror}; set storage.folder"))
    return findings + examine_layout(setup, recordings, patience_s=_LAYOUT_PATIENCE_S, show=show)


async def _examine_connections(setup: Setup, listen_s: float) -> list[Finding]:
    config = setup.config
    feeds = [examine_feed(feed, setup.airport, config.range_m, listen_s) for feed in config.feed_addresses()]
    return list(await asyncio.gather(*feeds, examine_broker(setup), _examine_weather(setup)))


async def examine_broker(setup: Setup) -> Finding:
    """Logs in, and publishes one message to see whether the broker passes it on."""
    config = setup.config.mqtt
    if is_embedded(config):
        if config.home_assistant:
            return Finding("FAIL", EMBEDDED_LACKS_MQTT_5)
        return Finding("ok", "the broker is embedded, and starts with `run`")

    broker = remote_broker(config)
    wire = Wire(setup.airport, "live")
    probe = wire.probe(int(time.time()))
    try:
        async with broker.client() as client:
            is_allowed = await is_passed_on(client, broker, probe)
    except aiomqtt.MqttError as error:
        return Finding("FAIL", broker.explain(error))
    if not is_allowed:
        return Finding("FAIL", f"{denial(broker, [probe.topic])}, and to the rest of {wire.prefix}/#")
    return Finding("ok", f"the broker at {broker} accepts the login, and takes its messages")


async def _examine_weather(setup: Setup) -> Finding:
    weather = setup.config.weather
    if weather.url == OFF:
        return _without_metar("it is turned off")
    source = WeatherSource(weather.url, weather.station_of(setup.airport))
    try:
        async with web_session(trust_env=True) as session:
            await source.ask(session, time.time())
    except FeedFailure as failure:
        return _without_metar(str(failure))
    return Finding("ok", "the METAR can be reached")


def _without_metar(reason: str) -> Finding:
    return Finding("note", f"no METAR ({reason}); wind and altimeter will come from the traffic")


def examine_models(setup: Setup) -> Finding:
    """Loads the models and warms up, which also leaves the compiled loops on disk for the daemon."""
    engine = setup.engine()
    failure = warm_up_tick(engine)
    if setup.problems:
        return Finding("FAIL", "; ".join(setup.problems))
    if failure:
        return Finding("FAIL", f"a trial tick failed: {failure}")
    text = f"the forecaster is {engine.forecaster.name}, on {engine.forecaster.device}"
    if engine.risk:
        text += f", and the risk model is {engine.risk.name}"
    return Finding("ok", text)


def _examine_folder(setup: Setup) -> Finding:
    root = setup.config.storage.root.absolute()
    # The daemon makes the folder, so it is enough that the nearest one that exists can be written.
    nearest = next(path for path in (root, *root.parents) if path.exists())
    tempfile.TemporaryFile(dir=nearest).close()
    return Finding("ok", f"{root} can be written")


def _examine_notices(setup: Setup) -> Finding:
    if not build_notifier(setup.config, Clock(setup.airport), "live"):
        return Finding("ok", "there is no [[notify]] rule")
    return Finding("ok", "Apprise knows each [[notify]] rule's URL; `advisor test-alert` tries them")


def _examine_database(setup: Setup) -> Finding:
    database = existing_database(setup.config)
    if not database:
        return Finding("ok", "there is no database yet")
    move_rows(database, setup.airport)
    with database.transaction() as connection:
        verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() if database.file else "ok"
        if verdict != "ok":
            return Finding("FAIL", f"the database {database} is damaged ({verdict}); restore a backup")
        return Finding("ok", f"the database {database} opens")
