"""`advisor evaluate`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, get_args

import structlog
import typer

from advisor.cli import assembly, options
from advisor.cli.fact import evaluate_fact
from advisor.cli.results import check_outputs, print_tables, write_json
from advisor.cli.terminal import counted, progress
from advisor.config import Config, ForecasterName, load_airport
from advisor.datasets.reading import read_episodes
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.engine import Engine
from advisor.evaluation.alerts import measure_alerts
from advisor.evaluation.neighbours import NearestNeighbour
from advisor.evaluation.plugin import PluggedForecaster
from advisor.evaluation.scoring import Protocol, score
from advisor.evaluation.summary import summarise
from advisor.evaluation.tables import Result, accuracy_tables, alert_tables
from advisor.feeds.recording import ReadOptions, Recording
from advisor.feeds.trajair import TRAINING_SPLIT, Split
from advisor.forecast.forecaster import Forecaster
from advisor.forecast.kinematic import KinematicForecaster

log = structlog.get_logger()

_CASES = 4


def evaluate(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="TrajAir, or any recordings.")],
    split: options.TrajAirSplit = "test",
    protocol: Annotated[Protocol | None, typer.Option(show_default="both")] = None,
    stride: Annotated[int, typer.Option(min=1, help="Score every Nth second.")] = 1,
    forecaster: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", show_default="goodflight", help="goodflight, linear, turn or module:name."
        ),
    ] = None,
    sampler: Annotated[
        Literal["tuned", "plain"], typer.Option(help="plain is the baseline of `advisor bench`.")
    ] = "tuned",
    baselines: Annotated[bool, typer.Option(help="Also score linear, turn and nearest neighbour.")] = True,
    neighbours: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", show_default="the train split", help="What nearest neighbour remembers."
        ),
    ] = None,
    alerts: Annotated[
        bool, typer.Option("--alerts", help="Measure the alerts instead, over all the files together.")
    ] = False,
    encounters: Annotated[
        int, typer.Option(min=1, max=100_000, help="With --alerts: at least this many.")
    ] = 500,
    fact: Annotated[bool, typer.Option("--fact", help="Measure the traffic generator instead.")] = False,
    flights: Annotated[
        int, typer.Option(min=10, max=20_000, help="With --fact: how many to generate.")
    ] = 1000,
    airport: options.Airport = None,
    rate: options.Rate = None,
    model: options.Model = None,
    device: options.Device = None,
    config_file: options.ConfigFile = None,
    json: options.JsonFile = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with plots.")] = None,
) -> None:
    """Measure forecasts, alerts or generated traffic against what was flown."""
    config = assembly.settle_config(config_file, airport=airport, model=model, device=device)
    field = load_airport(config.airport)
    recordings = [Recording(path, ReadOptions(rate, split)) for path in paths]
    for recording in recordings:
        recording.check()
    check_outputs([*paths, *filter(None, [neighbours])], json, html)
    if fact:
        if alerts:
            raise typer.BadParameter("give --fact or --alerts, not both")
        evaluate_fact(recordings, split, field, model, config.device, flights, json, html)
        return
    predictor = _choose(forecaster or config.forecaster, config, field, plain=sampler == "plain")
    new_engine = partial(Engine, field, predictor, config.alerts, config.range_km * 1000)
    if alerts:
        _evaluate_alerts(recordings, new_engine, encounters, split, json, html)
        return
    results, figures = [], []
    with progress() as show:
        for recording in recordings:
            rivals = _baselines(recording, neighbours, field, ReadOptions(rate, split)) if baselines else []
            for name in [protocol] if protocol else get_args(Protocol):
                results.append(result := _measure(recording, new_engine(), name, stride, rivals, show))
                figures.append(
                    {
                        **_origin(recording, split),
                        "protocol": name,
                        **asdict(result.accuracy),
                        "baselines": result.baselines,
                    }
                )
    print_tables(accuracy_tables(results))
    write_json(json, figures)
    if html:
        # Imported here because matplotlib takes a second to load.
        from advisor.evaluation.pages import accuracy_page

        html.write_text(accuracy_page(results, field), "utf-8")


def _evaluate_alerts(
    recordings: Sequence[Recording],
    new_engine: Callable[[], Engine],
    encounters: int,
    split: Split,
    json: Path | None,
    html: Path | None,
) -> None:
    airport = new_engine().airport
    with progress() as show:
        episodes = [
            list(counted(read_episodes(r, airport), f"reading {_label(r)}, scene", show)) for r in recordings
        ]
        result, shown = measure_alerts(episodes, new_engine, encounters, show)
    if result.encounters < encounters:
        log.warning(f"this traffic gave only {result.encounters} encounters")
    print_tables(alert_tables(result))
    write_json(json, {"data": [_origin(recording, split) for recording in recordings], **asdict(result)})
    if html:
        from advisor.evaluation.pages import alerts_page

        html.write_text(alerts_page(result, shown, list(map(_label, recordings)), airport), "utf-8")


def _choose(name: str, config: Config, airport: Airport, *, plain: bool) -> Forecaster:
    if ":" in name:
        return PluggedForecaster(name, airport)
    if name not in get_args(ForecasterName):
        raise typer.BadParameter(
            f"{name!r} is not goodflight, linear, turn or module:name", param_hint="--forecaster"
        )
    return assembly.build_forecaster(config.model_copy(update={"forecaster": name}), airport, plain=plain)


def _baselines(
    recording: Recording, memory: Path | None, airport: Airport, how: ReadOptions
) -> list[Forecaster]:
    rivals: list[Forecaster] = [KinematicForecaster("linear"), KinematicForecaster("turn")]
    source = memory or recording.path
    own_flights = source.exists() and source.samefile(recording.path)
    try:
        if own_flights and not (recording.format == "trajair" and how.split in TRAINING_SPLIT):
            raise AdvisorError("give --neighbours another recording to remember")
        remembered = Recording(source, ReadOptions(how.rate_hz, TRAINING_SPLIT.get(how.split, "train")))
        return [*rivals, NearestNeighbour(read_episodes(remembered, airport))]
    except AdvisorError as error:
        if memory:
            raise
        log.info(f"no nearest-neighbour baseline: {error}")
        return rivals


def _measure(
    recording: Recording,
    engine: Engine,
    protocol: Protocol,
    stride_s: int,
    rivals: Sequence[Forecaster],
    show: Callable[[str], None],
) -> Result:
    label = _label(recording)
    episodes = counted(read_episodes(recording, engine.airport), f"{label}, {protocol} protocol, scene", show)
    own, *others = score(episodes, engine, protocol, stride_s, rivals)
    if not own.errors:
        raise AdvisorError(
            f"{recording.path}: no aircraft has a complete 160 s window within 5 km of {engine.airport.icao}"
        )
    typical, worst = (
        sorted(cases.values(), key=lambda case: case.ade_km) for cases in (own.typical, own.worst)
    )
    middle = max(0, (len(typical) - _CASES) // 2)
    drawn = typical[middle : middle + _CASES], worst[::-1][:_CASES]
    return Result(label, protocol, summarise(own), list(map(summarise, others)), *drawn)


def _label(recording: Recording) -> str:
    return recording.path.absolute().name + (" (synthetic)" if recording.source == "synthetic" else "")


def _origin(recording: Recording, split: Split) -> dict[str, str]:
    scenes = split if recording.format == "trajair" else "all"
    return {"data": recording.path.absolute().name, "split": scenes, "source": recording.source}
