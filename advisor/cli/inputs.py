"""The recordings that a command is to read: named files, or the days that the daemon stored."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import typer

from advisor.config import Config
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.feeds.recording import ReadOptions, Recording
from advisor.storage.recorder import RECORDINGS, all_recordings, recordings_between


def day_span_s(text: str, zone: ZoneInfo) -> tuple[float, float]:
    days_ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    try:
        if days_ago is None:
            day = date.fromisoformat(text.strip().replace("/", "-"))
        else:
            day = datetime.now(zone).date() - timedelta(days_ago)
        first, end = (datetime.combine(day + timedelta(n), time(), zone).timestamp() for n in (0, 1))
    except (ValueError, OverflowError):
        raise typer.BadParameter(
            f"{text!r} is not YYYY-MM-DD, today or yesterday", param_hint="--day"
        ) from None
    return first, end


def stored_folder(config: Config, source: Source = "live") -> Path:
    return config.storage.folder_of(config.load_airport().icao, source) / RECORDINGS


def latest_stored(config: Config, days: int) -> list[Path]:
    if not (stored := all_recordings(folder := stored_folder(config))):
        raise AdvisorError(f"no recordings in {folder}; `advisor run` makes them, or name some files")
    first_day = sorted({path.name[:10] for path in stored})[-days:][0]
    return [path for path in stored if path.name >= first_day]


def open_recordings(
    paths: Sequence[Path] | None,
    days: Sequence[str] | None,
    config: Config,
    how: ReadOptions,
    source: Source = "live",
    *,
    may_be_empty: bool = False,
) -> tuple[list[Recording], Config]:
    """The daemon's own recordings name their airport, which serves where none is configured."""
    if bool(paths) == bool(days):
        raise typer.BadParameter("give either recordings or --day")
    recordings = [Recording(file, how) for path in paths or () for file in all_recordings(path) or [path]]
    for span_s in sorted({day_span_s(day, config.timezone) for day in days or ()}):
        folder = stored_folder(config, source)
        within = (
            Recording(path, replace(how, span_s=span_s)) for path in recordings_between(folder, *span_s)
        )
        if not (found := [recording for recording in within if next(recording.ticks(), None)]):
            stored = [path.name[:10] for path in all_recordings(folder)]
            known = f"it has {stored[0]} to {stored[-1]}" if stored else "it has none"
            day = datetime.fromtimestamp(span_s[0], config.timezone)
            raise AdvisorError(f"no recording of {day:%Y-%m-%d} in {folder}; {known}")
        recordings += found
    for recording in () if may_be_empty else recordings:
        recording.check()
    if "airport" not in config.model_fields_set and recordings[0].airport:
        config = config.model_copy(update={"airport": recordings[0].airport})
    return recordings, config


def source_of(recordings: Sequence[Recording]) -> Source:
    return "synthetic" if any(recording.source == "synthetic" for recording in recordings) else "replay"
