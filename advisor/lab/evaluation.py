"""The three measures of `advisor evaluate`: accuracy, the error at one horizon, and the alerts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, get_args
from zoneinfo import ZoneInfo

import numpy as np
import structlog

from advisor.assembly import Setup
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.feeds.recording import ReadOptions, Recording
from advisor.feeds.trajair import TRAINING_SPLIT
from advisor.forecast.forecaster import Forecaster
from advisor.forecast.kinematic import KinematicForecaster
from advisor.lab.alerts.measure import measure_alerts
from advisor.lab.alerts.pools import Traffic
from advisor.lab.alerts.tables import alert_tables
from advisor.lab.cluster import run_jobs
from advisor.lab.datasets.episode import Episode
from advisor.lab.datasets.futures import TRAJAIR_RADIUS_M
from advisor.lab.datasets.reading import read_episodes
from advisor.lab.datasets.reception import Reception, degraded
from advisor.lab.forecasts.ahead import RECORD_RADIUS_M, AheadScore, errors_ahead
from advisor.lab.forecasts.neighbours import NearestNeighbour
from advisor.lab.forecasts.scoring import score
from advisor.lab.forecasts.summary import Result
from advisor.lab.forecasts.tables import accuracy_tables, ahead_table
from advisor.lab.request import Protocol, Request
from advisor.results.progress import Show, counted, show_nothing
from advisor.results.table import Table

log = structlog.get_logger()


class Findings(NamedTuple):
    # What `--json` holds, as plain dictionaries and lists.
    figures: Any
    tables: list[Table]
    # It draws the page, where the measure has one. Only then is matplotlib loaded, which takes a second.
    page: Callable[[], str] | None = None


@dataclass(frozen=True)
class Evaluation:
    """Some recordings, which were opened with `reading`, and the models to measure on them."""

    setup: Setup
    recordings: Sequence[Recording]
    reading: ReadOptions
    show: Show = show_nothing

    def measure(self, request: Request) -> Findings:
        reception = Reception(every_s=float(request.report_every), scatter_m=float(request.scatter))
        if request.alerts:
            return self._alerts(request, reception)
        if self.setup.own_risk is not None or self.setup.config.risk:
            # It is loaded all the same, which shows a mistake in its name.
            _ = self.setup.risk
            log.warning("the risk model is not used, since only --alerts measures it")
        if request.ahead:
            return self._ahead(request.ahead, request.dask, reception)
        return self._accuracy(request, reception)

    def _accuracy(self, request: Request, reception: Reception) -> Findings:
        """Scores every complete window of each file, under one protocol or both."""
        chosen: Protocol | None = "received" if reception.is_degraded else request.protocol
        protocols = [chosen] if chosen else get_args(Protocol)

        def jobs() -> Iterator[Callable[[Show], Result]]:
            for recording in self.recordings:
                file = _File(
                    replace(self.setup),
                    recording.path,
                    self.reading,
                    reception,
                    request.baselines,
                    request.neighbours,
                )
                for protocol in protocols:
                    yield partial(file.accuracy, protocol, request.stride)

        results = run_jobs(jobs(), request.dask, self.show)
        origins = [self._origin(recording) for recording in self.recordings for _ in protocols]
        figures = [
            {
                **origin,
                "protocol": result.protocol,
                "reception": asdict(reception),
                **asdict(result.accuracy),
                "baselines": [asdict(baseline) for baseline in result.baselines],
            }
            for origin, result in zip(origins, results, strict=True)
        ]

        def page() -> str:
            from advisor.lab.forecasts.plots import accuracy_page

            return accuracy_page(results, self.setup.airport)

        return Findings(figures, accuracy_tables(results), page)

    def _ahead(self, seconds: int, cluster: str | None, reception: Reception) -> Findings:
        """Scores each report in flight by its error so many seconds later."""
        files = (
            _File(replace(self.setup), recording.path, self.reading, reception)
            for recording in self.recordings
        )
        scores = run_jobs((partial(file.ahead, seconds) for file in files), cluster, self.show)
        scored = list(zip(self.recordings, scores, strict=True))
        figures = [
            {**self._origin(recording), "reception": asdict(reception), **asdict(ahead)}
            for recording, ahead in scored
        ]
        table = ahead_table((_label(recording, reception), ahead) for recording, ahead in scored)
        return Findings(figures, [table])

    def _alerts(self, request: Request, reception: Reception) -> Findings:
        """Measures the alerts over all the files together."""
        # A model or a plug-in that cannot be loaded must show before the files are read.
        engine = self.setup.engine()
        airport = engine.airport
        labels = [_label(recording, reception) for recording in self.recordings]
        traffic = []
        for recording, label in zip(self.recordings, labels, strict=True):
            episodes = counted(_received(recording, airport, reception), f"reading {label}, scene", self.show)
            # TrajAir has no clock times, and each of its days is laid on a day of UTC.
            zone = UTC if recording.is_trajair else ZoneInfo(airport.timezone)
            traffic.append(Traffic(list(episodes), zone))
        result, examples = measure_alerts(traffic, self.setup, request.encounters, request.shifts, self.show)
        if result.encounters < request.encounters:
            log.warning(f"this traffic gave only {result.encounters} encounters")
        figures = {
            "data": [self._origin(recording) for recording in self.recordings],
            "reception": asdict(reception),
            "shifts": request.shifts,
            "models": engine.model_names,
            **asdict(result),
        }

        def page() -> str:
            from advisor.lab.alerts.plots import alerts_page

            return alerts_page(result, examples, labels, reception, airport)

        return Findings(figures, alert_tables(result, reception), page)

    def _origin(self, recording: Recording) -> dict[str, str]:
        split = self.reading.split if recording.format == "trajair" else "all"
        return {"data": recording.path.absolute().name, "split": split, "source": recording.source}


@dataclass(frozen=True)
class _File:
    """The jobs on one file. Its setup has loaded nothing yet, so that it can be sent to another machine."""

    setup: Setup
    path: Path
    reading: ReadOptions
    reception: Reception
    with_baselines: bool = False
    neighbours: Path | None = None

    def accuracy(self, protocol: Protocol, stride_s: int, show: Show) -> Result:
        # Each job has a new forecaster, since a plug-in may remember what it has been shown.
        setup = replace(self.setup)
        forecasters = [setup.forecaster, *self._baselines]
        recording = Recording(self.path, self.reading)
        label = _label(recording, self.reception)
        episodes = counted(
            _received(recording, setup.airport, self.reception), f"{label}, {protocol} protocol, scene", show
        )
        own, *baselines = score(episodes, setup.observer(), forecasters, protocol, stride_s)
        if own.is_empty:
            raise AdvisorError(
                f"{self.path}: no aircraft has a complete 160 s window within 5 km of {setup.airport.icao}"
            )
        return Result(
            data=label,
            protocol=protocol,
            accuracy=own.accuracy(),
            baselines=[scores.accuracy() for scores in baselines],
            typical=own.typical_cases(),
            worst=own.worst_cases(),
        )

    def ahead(self, seconds: int, show: Show) -> AheadScore:
        setup = self.setup
        episodes = _received(
            Recording(self.path, self.reading), setup.airport, self.reception, RECORD_RADIUS_M
        )
        episodes = counted(episodes, f"{self.path.name}, scene", show)
        ((result,),) = errors_ahead(episodes, setup.observer(), [setup.forecaster], [seconds])
        if not result.forecasts:
            raise AdvisorError(
                f"{self.path}: no aircraft flies for {seconds} s within 9 km of {setup.airport.icao}"
            )
        return result

    @cached_property
    def _baselines(self) -> list[Forecaster]:
        """Both protocols share these."""
        if not self.with_baselines:
            return []
        baselines: list[Forecaster] = [KinematicForecaster("linear"), KinematicForecaster("turn")]
        try:
            baselines.append(self._nearest_neighbour())
        except AdvisorError as error:
            if self.neighbours:
                raise
            log.info(f"no nearest-neighbour baseline: {error}")
        return baselines

    def _nearest_neighbour(self) -> NearestNeighbour:
        """It must never remember the flights that it is scored on."""
        source = self.neighbours or self.path
        split = self.reading.split
        has_other_split = Recording(self.path, self.reading).format == "trajair" and split in TRAINING_SPLIT
        if source.exists() and source.samefile(self.path) and not has_other_split:
            raise AdvisorError("give --neighbours another recording to remember")
        reading = ReadOptions(rate_hz=self.reading.rate_hz, split=TRAINING_SPLIT.get(split, "train"))
        return NearestNeighbour(read_episodes(Recording(source, reading), self.setup.airport))


def _received(
    recording: Recording, airport: Airport, reception: Reception, radius_m: float = TRAJAIR_RADIUS_M
) -> Iterator[Episode]:
    """Gives a file's episodes with that reception. They are the same at every run."""
    rng = np.random.default_rng(0)
    return (degraded(episode, reception, rng) for episode in read_episodes(recording, airport, radius_m))


def _label(recording: Recording, reception: Reception) -> str:
    label = recording.path.absolute().name
    if recording.source == "synthetic":
        label += " (synthetic)"
    if reception.is_degraded:
        label += f" with {reception}"
    return label
