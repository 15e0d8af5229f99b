"""`advisor run`."""

import asyncio
from typing import Annotated

import typer

from advisor.cli import assembly, options
from advisor.daemon.live import Daemon
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.feeds.address import FeedAddress
from advisor.outputs.jsonl import JsonlWriter
from advisor.outputs.outlets import Outlets
from advisor.outputs.wire import Wire


def run(
    feed: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL",
            help="dump1090, or beast://, avr:// or sbs://HOST:PORT. Repeatable.",
            show_default="dump1090",
        ),
    ] = None,
    airport: options.Airport = None,
    mqtt: options.Mqtt = None,
    mqtt_ca: options.MqttCa = None,
    jsonl: options.Jsonl = None,
    forecaster: options.Forecaster = None,
    model: options.Model = None,
    device: options.Device = None,
    source: Annotated[
        Source, typer.Option(help="Anything but live is published under advisor-replay/.")
    ] = "live",
    config_file: options.ConfigFile = None,
) -> None:
    """Listen to a receiver, and publish paths and alerts (by default to mqtt://127.0.0.1:1883)."""
    config = assembly.settle_config(
        config_file,
        mqtt,
        mqtt_ca,
        feeds=feed or None,
        airport=airport,
        forecaster=forecaster,
        model=model,
        device=device,
    )
    feeds = list(dict.fromkeys(FeedAddress.from_url(url) for url in config.feeds))
    if not feeds:
        raise AdvisorError("no feed is configured; give --feed")

    async def serve(stop: asyncio.Event) -> None:
        async with assembly.open_broker(config.mqtt) as broker:
            engine = assembly.build_engine(config)
            writer = JsonlWriter(jsonl, append=True) if jsonl else None
            await Daemon(engine, feeds, Outlets(Wire(engine.airport, source), broker, writer)).run(stop)

    assembly.run_until_signalled(serve)
