"""Forecasts and alerts for a table of tracks or a recording."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias, cast
from zoneinfo import ZoneInfo

import structlog

from advisor.api.arguments import PathLike, as_paths, setup_from
from advisor.assembly import Setup
from advisor.domain.errors import AdvisorError
from advisor.domain.forecast import Forecast
from advisor.domain.messages import Tick
from advisor.engine import Step
from advisor.engine.blind_spot import blind_spot
from advisor.engine.degradation_log import DegradationLog
from advisor.engine.runner import no_scene
from advisor.feeds.read_options import read_options
from advisor.feeds.recording import ReadOptions, join_track_logs
from advisor.feeds.table_frame import reports_of
from advisor.feeds.ticks import into_ticks
from advisor.history.recordings import open_recordings
from advisor.lab.request import check_count

if TYPE_CHECKING:
    import pandas

log = structlog.get_logger()

Traffic: TypeAlias = "pandas.DataFrame | PathLike | Iterable[PathLike]"


def predict(
    tracks: Traffic,
    *,
    seed: int = 0,
    airport: PathLike | None = None,
    model: PathLike | None = None,
    forecaster: object = None,
    device: str | None = None,
    config: PathLike | None = None,
) -> dict[str, Forecast]:
    """Gives, by id, the forecast of each aircraft that is being tracked at the last second of `tracks`.

    A forecast has `probabilities`, likeliest first, and `paths_m` of shape (20, 13, 3): x and y in the
    runway's frame and the pressure altitude, at 0, 10, ... 120 s. An aircraft outside the model's airspace
    has one straight path. These are the forecasts that `replay` gives at that second.

    `seed` draws the sampler's noise. Only `model="paper"` uses any, so other paths are the same for any seed.
    """
    setup = setup_from(airport=airport, model=model, forecaster=forecaster, device=device, config=config)
    check_count("seed", seed, least=0, most=2**32 - 1)
    ticks, setup = _open(tracks, days=None, setup=replace(setup, seed=seed), how=ReadOptions())
    last_tick = next(ticks, None)
    if last_tick is None:
        return {}

    def all_but_the_last(held: Tick) -> Iterator[Tick]:
        nonlocal last_tick
        for last_tick in ticks:
            yield held
            held = last_tick

    engine = setup.engine()
    for _ in engine.run(all_but_the_last(last_tick), no_scene):
        pass
    step = engine.step(last_tick)
    if step.model_error:
        raise AdvisorError(f"the forecaster failed: {step.model_error}")
    if reason := blind_spot(step):
        raise AdvisorError(f"no aircraft to predict: {reason}")
    return {forecast.id: forecast for forecast in step.forecasts}


def replay(
    traffic: "Traffic | None" = None,
    *,
    day: str | date | Iterable[str | date] | None = None,
    airport: PathLike | None = None,
    model: PathLike | None = None,
    forecaster: object = None,
    risk: object = None,
    device: str | None = None,
    config: PathLike | None = None,
    rate: float | None = None,
    clock: str | None = None,
    file_timezone: str | ZoneInfo | None = None,
    start: str | datetime | date | None = None,
    split: str = "all",
    keep_interpolated: bool = False,
) -> Iterator[Step]:
    """Plays recordings, a table of tracks or a stored `day`, and gives a `Step` for each second.

    A step has `time_s`, `scene`, `forecasts` in the order of `scene.aircraft`, the `alerts` that are on, and
    the `alert_changes` of that second. Empty sky is skipped. The keywords are `advisor replay`'s options.
    """
    setup = setup_from(
        airport=airport, model=model, forecaster=forecaster, risk=risk, device=device, config=config
    )
    how = read_options(
        rate=rate,
        clock=clock,
        file_timezone=file_timezone,
        start=start,
        split=split,
        keep_interpolated=keep_interpolated,
    )
    days = [day] if isinstance(day, str | date) else day
    ticks, setup = _open(traffic, days=[str(one) for one in days or ()], setup=setup, how=how)
    # Everything is loaded by now, so that a wrong argument fails here and not in the caller's loop.
    return _shown(setup.engine().run(ticks))


def _open(
    traffic: "Traffic | None", days: list[str] | None, setup: Setup, how: ReadOptions
) -> tuple[Iterator[Tick], Setup]:
    """Also gives the setup, since the daemon's own recordings name their airport."""
    if (traffic is None) == (not days):
        raise AdvisorError("give either recordings, a table of tracks or a day")
    # Asked this way, a caller with files never waits for pandas to load.
    if hasattr(traffic, "columns"):
        return into_ticks(reports_of(cast("pandas.DataFrame", traffic))), setup
    paths = None if traffic is None else as_paths(cast("Iterable[os.PathLike[str]]", traffic))
    recordings, config = open_recordings(paths, days, setup.config, how)
    ticks = chain.from_iterable(recording.ticks() for recording in join_track_logs(recordings))
    return ticks, setup.with_config(config)


def _shown(steps: Iterator[Step]) -> Iterator[Step]:
    """Skips empty sky, and warns of what a notebook would otherwise take for a healthy result."""
    previous = None
    degradations = DegradationLog()
    for step in steps:
        degradations.note(step)
        if not step.is_empty or (previous and not previous.is_empty):
            yield step
        previous = step
    if previous and (reason := blind_spot(previous)):
        log.warning(f"no aircraft to show: {reason}")
