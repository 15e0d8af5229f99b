"""`advisor synth`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import structlog
import typer

from advisor.assembly import Setup
from advisor.cli import options
from advisor.cli.terminal import progress
from advisor.config import settle_config
from advisor.domain.settings_file import read_table
from advisor.feeds.recording import ReadOptions, Recording
from advisor.results.files import check_name, check_outputs, write_json
from advisor.synthetic.faults import Reception
from advisor.synthetic.output import choose_file_format, plot_traffic, write_traffic
from advisor.synthetic.scenarios.scenario import MAX_FLIGHTS, Scenario
from advisor.synthetic.traffic import StreamFormat, Traffic

log = structlog.get_logger()

Format = Literal["csv", "beast", "avr", "sbs"]
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def synth(
    scenario_file: Annotated[
        Path | None, typer.Argument(metavar="[SCENARIO.toml]", help="What to fly, in place of --flights.")
    ] = None,
    flights: Annotated[
        int | None, typer.Option(min=1, max=MAX_FLIGHTS, help="So many of the usual mix, 30 an hour.")
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|-", help=".csv, .geojson, .gpx, .kml, .beast, .avr or .sbs, with or without .gz."
        ),
    ] = None,
    serve: Annotated[
        int | None, typer.Option(min=0, max=65_535, metavar="PORT", help="Send it live on 127.0.0.1.")
    ] = None,
    format: Annotated[Format | None, typer.Option(show_default="by --out's name; beast for --serve")] = None,
    runway: Annotated[
        list[str] | None, typer.Option(metavar="END", help="Repeatable.", show_default="all, as recorded")
    ] = None,
    independent: Annotated[
        bool, typer.Option("--independent", help="No flight gives way to another.")
    ] = False,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Also write each movement and each encounter.")
    ] = None,
    reception: Annotated[Reception | None, typer.Option(show_default="the scenario's, or clean")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the flights.")] = None,
    real: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A recording to draw beside them.")
    ] = None,
    airport: options.Airport = None,
    generator: options.GeneratorModel = None,
    device: options.Device = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Generate synthetic traffic with FACT. The same seed gives the same traffic."""
    if (scenario_file is None) == (flights is None):
        raise typer.BadParameter("give either --flights N or a scenario file")
    _check_destinations(out=out, truth=truth, port=serve, format=format, plot=plot, real=real)
    setup = Setup(settle_config(config_file, airport=airport, device=device))
    field = setup.airport
    real_recording = Recording(real, ReadOptions()) if real else None
    scenario = read_table(scenario_file, Scenario) if scenario_file else Scenario.of_usual_mix(flights or 0)
    scenario = scenario.overridden(
        runway=",".join(runway or ()), reception=reception, independent=independent
    )
    file_format = choose_file_format(out, format, serving=serve is not None) if out else "csv"
    inputs = [path for path in (scenario_file, real) if path]
    check_outputs(inputs, None if str(out) == "-" else out, plot, truth)
    check_name(truth, ".json")

    # Imported here because torch takes seconds to load.
    from advisor.synthetic.fact.generator import load_generator
    from advisor.synthetic.scenarios.flying import fly_scenario
    from advisor.synthetic.truth import truth_of

    with progress() as show:
        flown = fly_scenario(scenario, load_generator(setup, generator, show), field, seed)
        traffic, encounters = flown
        if truth:
            write_json(truth, truth_of(flown, setup.config.alerts))
        if out:
            write_traffic(traffic, out, file_format, show)
        if plot:
            plot_traffic(traffic, plot, beside=real_recording)
    for encounter in encounters:
        ids = [flight.id for flight in encounter.flights]
        log.info("encounter", kind=encounter.kind, time=encounter.time_s, aircraft=ids)
    log.info("generated", flights=len(traffic.flights), seed=seed)
    if serve is not None:
        _serve(traffic, "beast" if format is None or format == "csv" else format, serve)


def _check_destinations(
    *,
    out: Path | None,
    truth: Path | None,
    port: int | None,
    format: Format | None,
    plot: Path | None,
    real: Path | None,
) -> None:
    if not (out or truth or plot) and port is None:
        raise typer.BadParameter("give --out, --serve, --plot or --truth")
    if real and not plot:
        raise typer.BadParameter("--real needs --plot")
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise typer.BadParameter("give a name that ends in .png, .svg or .pdf", param_hint="--plot")
    if port is not None and format == "csv":
        raise typer.BadParameter("--serve sends beast, avr or sbs", param_hint="--format")


def _serve(traffic: Traffic, format: StreamFormat, port: int) -> None:
    """Sends the traffic in real time, until it ends or the command is stopped."""
    # Imported here because the service's libraries are slow to load.
    from advisor.service.assembly import run_until_signalled
    from advisor.service.serving import serve

    def stream_from(now_s: int) -> Iterator[tuple[float, bytes]]:
        return traffic.starting_at(now_s).stream(format)

    run_until_signalled(partial(serve, stream_from, format, port))
