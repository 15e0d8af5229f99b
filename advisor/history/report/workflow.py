"""Makes the report of some recordings or of the history, and writes its files."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from advisor.config import Config
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.engine import Engine
from advisor.engine.blind_spot import blind_spot
from advisor.feeds.recording import ReadOptions, Recording, join_track_logs
from advisor.feeds.ticks import Span
from advisor.history.days import day_span_s
from advisor.history.opening import existing_database
from advisor.history.recordings import source_of, stored_recordings, time_lack_of
from advisor.history.report.counts import HOURLY_COLUMNS, MOVEMENT_COLUMNS, TOTAL_COLUMNS, Figures
from advisor.history.report.encounters import ENCOUNTER_COLUMNS
from advisor.history.report.figures import figures_of
from advisor.history.report.page import render_page
from advisor.history.report.stored import StoredPeriod
from advisor.history.report.survey import Survey
from advisor.results.files import check_name, check_outputs, staged_output, write_csv, write_json, write_page
from advisor.results.progress import Show, counted, show_nothing
from advisor.surveillance.track_table import RESUMED_WITHIN_S

# That is a day on which the clocks go back.
_LONGEST_DAY_S = 25 * 3600


class Report(NamedTuple):
    figures: Figures
    page: str
    # What the user should know before believing it.
    warnings: list[str]


def make_report(
    engine: Engine,
    recordings: Sequence[Recording],
    *,
    days: Sequence[str] = (),
    pseudonyms: bool = False,
    show: Show = show_nothing,
) -> Report:
    """Plays recordings through a new engine. Any part of `days` that they do not cover is an outage."""
    recordings = join_track_logs(recordings)
    time_lacks = time_lack_of(recordings)
    ticks = chain.from_iterable(recording.ticks() for recording in recordings)
    survey = Survey(engine)
    survey.play(counted(ticks, "second", show))

    figures = figures_of(
        survey,
        source=source_of(recordings),
        expected=_span_of(days, survey.airport),
        time_lacks=time_lacks,
        losses=[loss for recording in recordings for loss in recording.losses],
        unreadable_records=sum(recording.drops["garbage"] for recording in recordings),
        pseudonyms=pseudonyms,
    )
    figures["models"] = engine.model_names
    why_empty = _why_empty(survey)
    page = render_page(figures, survey.settings, survey, why_empty)
    return Report(figures=figures, page=page, warnings=_warnings(survey, why_empty))


def report_from_history(
    config: Config, days: Sequence[str], source: Source, *, pseudonyms: bool
) -> Report | None:
    """Gives None where recordings should be played: for single days that have them, or an empty history."""
    airport = config.load_airport()
    if all(_is_a_recorded_day(day_span_s(day, airport), config, airport, source) for day in days):
        return None
    database = existing_database(config)
    if not database:
        return None
    period = StoredPeriod(database, airport, source, days)
    if period.is_empty:
        if any(stored_recordings(config, airport, source, day_span_s(day, airport)) for day in days):
            return None
        raise AdvisorError(
            f"no recording of {', '.join(days)}, and nothing of that time in the history's {source} traffic "
            f"at {airport.icao}; check --airport and --source, or add recordings with `advisor import`"
        )
    figures = period.figures(config.alerts, pseudonyms=pseudonyms)
    return Report(figures=figures, page=render_page(figures, config.alerts), warnings=[])


def _is_a_recorded_day(span: Span, config: Config, airport: Airport, source: Source) -> bool:
    if span.end_s - span.first_s > _LONGEST_DAY_S:
        return False
    paths = stored_recordings(config, airport, source, span)
    return any(next(Recording(path, ReadOptions(span_s=span)).ticks(), None) for path in paths)


def _span_of(days: Sequence[str], airport: Airport) -> Span | None:
    """Gives the time from the first day's beginning to the last day's end, or to now if that is sooner."""
    if not days:
        return None
    midnights_s = [midnight_s for day in days for midnight_s in day_span_s(day, airport)]
    end_s = min(max(midnights_s), time.time())
    return Span(first_s=int(min(midnights_s)), end_s=int(end_s))


def _why_empty(survey: Survey) -> str | None:
    """Says why there is no traffic, where positions were heard all the same."""
    step = survey.last_step
    if survey.callsigns or not step or not step.positions:
        return None
    return (
        blind_spot(step)
        or f"too few reports, as a track needs three that are at most {RESUMED_WITHIN_S} s apart"
    )


def _warnings(survey: Survey, why_empty: str | None) -> list[str]:
    warnings = []
    forecaster = survey.forecaster_failures
    if forecaster.seconds:
        warnings.append(
            f"the model failed, so forecasts were straight lines for {forecaster.seconds} s "
            f"({forecaster.first_error})"
        )
    risk = survey.risk_failures
    if risk.seconds:
        warnings.append(
            f"the risk model failed, so only the backstop gave alerts for {risk.seconds} s "
            f"({risk.first_error})"
        )
    if why_empty:
        warnings.append(f"no traffic: {why_empty}")
    return warnings


class _CsvFile(NamedTuple):
    path: Path
    # The list among the figures that holds its rows.
    key: str
    columns: Sequence[str]


@dataclass(frozen=True)
class ReportFiles:
    """The files that a report is written to."""

    page: Path
    json: Path
    tables: tuple[_CsvFile, ...]

    @classmethod
    def beside(cls, page: Path, *, json: Path | None = None, inputs: Sequence[Path] = ()) -> "ReportFiles":
        """Names the other files after the page. It checks them all now, before the work of the report."""
        stem = Path(page.name.removesuffix(".gz")).stem
        json = json or page.parent / f"{stem}.json"
        tables = (
            _CsvFile(page.parent / f"{stem}-operations.csv", "by_hour", HOURLY_COLUMNS),
            _CsvFile(page.parent / f"{stem}-movements.csv", "movements", MOVEMENT_COLUMNS),
            _CsvFile(page.parent / f"{stem}-encounters.csv", "encounters", ENCOUNTER_COLUMNS),
            _CsvFile(page.parent / f"{stem}-totals.csv", "totals", TOTAL_COLUMNS),
        )
        check_outputs(inputs, page, json, *(table.path for table in tables))
        check_name(page, ".html", ".htm")
        check_name(json, ".json")
        return cls(page=page, json=json, tables=tables)

    def write(self, report: Report) -> None:
        write_page(self.page, report.page)
        write_json(self.json, report.figures)
        for table in self.tables:
            # Each file says whether its traffic was real, since it may be passed on alone.
            source = report.figures["source"]
            rows = ([*(row[column] for column in table.columns), source] for row in report.figures[table.key])
            with staged_output(table.path) as file:
                write_csv(file, [*table.columns, "source"], rows)
