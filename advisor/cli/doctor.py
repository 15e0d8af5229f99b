"""`advisor doctor`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from advisor.cli import options
from advisor.cli.terminal import plain, print_findings, progress
from advisor.config import settle_config


def doctor(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Check only the runways, against these recordings."),
    ] = None,
    feed: options.Feeds = None,
    airport: options.Airport = None,
    mqtt: options.Mqtt = None,
    mqtt_ca: options.MqttCa = None,
    forecaster: options.Forecaster = None,
    risk: options.Risk = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="The longest to listen.")] = 10,
    rate: options.Rate = None,
    clock: options.Clock = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Say why the screen is empty, and whether the traffic agrees with the airport's runways."""
    from advisor.assembly import Setup
    from advisor.feeds.recording import Recording
    from advisor.service.doctor.installation import examine_installation
    from advisor.service.doctor.layout import examine_layout

    config = settle_config(
        config_file,
        mqtt=mqtt,
        mqtt_ca=mqtt_ca,
        feeds=feed or None,
        airport=airport,
        forecaster=forecaster,
        risk=risk,
    )
    setup = Setup(config)
    console = Console(soft_wrap=True)
    sides = ", ".join(f"{end.name} {end.traffic}" for end in setup.airport.ends)
    console.print(plain(f"{setup.airport.icao}, with runways and patterns {sides}"))

    with progress() as show:
        if paths:
            read_options = options.read_options(rate=rate, clock=clock)
            findings = examine_layout(setup, [Recording(path, read_options) for path in paths], show=show)
        else:
            findings = examine_installation(setup, listen_s=seconds, show=show)
    print_findings(findings)
