"""`advisor stress`."""

from pathlib import Path
from typing import Annotated

import structlog
import typer

from advisor.assembly import Setup
from advisor.cli import options
from advisor.cli.terminal import print_tables, progress
from advisor.config import settle_config
from advisor.results.files import check_outputs, write_json
from advisor.surveillance.track_table import MAX_TRACKS
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS

log = structlog.get_logger()

_THRESHOLD_FAILED_STATUS = 3


def _known_scenarios(names: list[str] | None) -> list[str] | None:
    for name in names or ():
        if name not in ENCOUNTERS:
            raise typer.BadParameter(f"{name!r} is not one of {', '.join(ENCOUNTERS)}")
    return names


def stress(
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            callback=_known_scenarios, show_default="all", help=f"Repeatable: {', '.join(ENCOUNTERS)}."
        ),
    ] = None,
    aircraft: Annotated[
        list[int] | None,
        typer.Option(
            min=0, max=MAX_TRACKS, show_default="5, 20, 70, 200", help="A crowd; 0 for none. Repeatable."
        ),
    ] = None,
    day_hours: Annotated[
        float | None,
        typer.Option(
            min=0, max=744, show_default="12", help="A day of flights that give way, under each reception."
        ),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Of each scenario.")] = 8,
    search: Annotated[int, typer.Option(min=0, max=100_000, help="Runs spent on varying the worst.")] = 30,
    seed: options.Seed = 0,
    reception: options.Reception = "typical",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For the worst cases, to replay.")
    ] = None,
    max_missed: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="SHARE", help="Fail if a row misses more.")
    ] = None,
    min_warning: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Fail if a row's median is less.")
    ] = None,
    max_false: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Fail if a scenario has more false alerts.")
    ] = None,
    max_tick: Annotated[
        float | None, typer.Option(min=0, metavar="MS", help="Fail if a row's 99th percentile is more.")
    ] = None,
    airport: options.Airport = None,
    forecaster: options.Forecaster = None,
    risk: options.Risk = None,
    model: options.Model = None,
    generator: options.GeneratorModel = None,
    device: options.Device = None,
    config_file: options.ConfigFile = None,
    json: options.JsonFile = None,
) -> None:
    """Try the decoder and the engine on synthetic encounters and crowds. Past a threshold, exit with 3."""
    # Imported here because torch takes seconds to load.
    from advisor.synthetic.stress.campaign import StressPlan, run_stress_test
    from advisor.synthetic.stress.results import Thresholds

    config = settle_config(
        config_file, airport=airport, forecaster=forecaster, risk=risk, model=model, device=device
    )
    plan = StressPlan(
        kinds=scenario or (),
        crowds=aircraft or (),
        runs=runs,
        search_runs=search,
        reception=reception,
        seed=seed,
        day_hours=day_hours,
    )
    thresholds = Thresholds(
        max_missed_share=max_missed,
        min_warning_s=min_warning,
        max_false_alerts=max_false,
        max_tick_ms=max_tick,
    )
    # The folder comes first, since the figures may be meant to go into it.
    if out:
        out.mkdir(parents=True, exist_ok=True)
    check_outputs([], json)

    with progress() as show:
        result = run_stress_test(Setup(config), plan, generator_folder=generator, out=out, show=show)

    print_tables(result.tables())
    write_json(json, result.figures(thresholds))
    failures = result.failures(thresholds)
    for failure in failures:
        log.error(failure)
    if failures:
        raise typer.Exit(_THRESHOLD_FAILED_STATUS)
