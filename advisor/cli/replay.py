"""`advisor replay`."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import structlog
import typer

from advisor.cli import assembly, options
from advisor.cli.terminal import progress
from advisor.daemon.replay import Replay
from advisor.domain.advisory import Advisory
from advisor.domain.messages import Source
from advisor.feeds.recording import ReadOptions, Recording
from advisor.outputs.jsonl import JsonlWriter
from advisor.outputs.outlets import Outlets
from advisor.outputs.wire import Wire

log = structlog.get_logger()


def replay(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Recordings, played one after another.")
    ],
    speed: options.Speed = None,
    airport: options.Airport = None,
    forecaster: options.Forecaster = None,
    mqtt: options.Mqtt = None,
    mqtt_ca: options.MqttCa = None,
    jsonl: options.Jsonl = None,
    model: options.Model = None,
    device: options.Device = None,
    rate: options.Rate = None,
    split: options.TrajAirSplit = "all",
    keep_interpolated: options.KeepInterpolated = False,
    config_file: options.ConfigFile = None,
) -> None:
    """Play recordings through the advisor, as fast as it can unless given --speed."""
    config = assembly.settle_config(
        config_file, mqtt, mqtt_ca, airport=airport, forecaster=forecaster, model=model, device=device
    )
    recordings = [Recording(path, ReadOptions(rate, split, keep_interpolated)) for path in paths]
    assembly.refuse_to_overwrite(jsonl, paths)
    for recording in recordings:
        recording.check()
    source: Source = "synthetic" if any(r.source == "synthetic" for r in recordings) else "replay"

    async def play(stop: asyncio.Event) -> None:
        async with assembly.open_broker(None if mqtt is None else config.mqtt) as broker:
            engine = assembly.build_engine(config)
            writer = JsonlWriter(jsonl, append=False) if jsonl else None
            outlets = Outlets(Wire(engine.airport, source), broker, writer)
            player = Replay(engine, recordings, outlets, speed)
            with progress() as show:

                def report(advisory: Advisory) -> None:
                    moment = f"{datetime.fromtimestamp(advisory.scene.time_s, UTC):%Y-%m-%d %H:%M:%S}"
                    show(f"replaying {moment}: {player.ticks} ticks, {len(player.aircraft)} aircraft")
                    for alert in advisory.alert_changes:
                        if alert.state == "raised":
                            log.info(f"{alert.kind} alert", at=moment, text=alert.text)

                await player.run(stop, report)
            drops = dict(engine.drops + player.drops + outlets.drops)
            log.info(
                "replayed",
                ticks=player.ticks,
                aircraft=len(player.aircraft),
                alerts=dict(player.alerts),
                drops=drops,
            )

    if assembly.run_until_signalled(play):
        raise typer.Exit(130)
