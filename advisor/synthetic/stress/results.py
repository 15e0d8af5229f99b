"""What a stress test found, and whether that passes. The fields of the rows are the keys of `--json`."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from advisor.domain.units import FOOT_M
from advisor.results.table import Table, number
from advisor.synthetic.faults import Reception
from advisor.synthetic.stress.day import DayScore
from advisor.synthetic.stress.search import Case
from advisor.synthetic.stress.trial import Outcome

# What a crowd's row has in place of a kind of encounter.
CROWD = "crowd"

# These are in the order of the fields of `Score`, `DayScore` and `WorstCase`.
_SCORE_HEADER = (
    "scenario",
    "aircraft",
    "runs",
    "conflicts",
    "missed",
    "warning s",
    "least",
    "false",
    "tick ms",
    "p99",
)
_DAY_HEADER = ("reception", "flight hours", "airborne", "runway", "intent")
_WORST_HEADER = ("scenario", "miss ft", "missed", "warning s", "false", "file")


@dataclass(frozen=True, kw_only=True)
class Score:
    """The row of one kind of encounter, or of one crowd. A miss counts as a warning of 0 s."""

    scenario: str
    aircraft: int
    runs: int
    conflicts: int
    missed: int
    median_warning_s: float | None
    least_warning_s: int | None
    false_alerts: int
    tick_p50_ms: float
    tick_p99_ms: float

    @classmethod
    def of(cls, scenario: str, aircraft: int, outcomes: Sequence[Outcome]) -> "Score":
        warnings_s = [warning_s for outcome in outcomes for warning_s in outcome.warnings_s]
        counted_s = [warning_s or 0 for warning_s in warnings_s]
        ticks_ms = [tick_ms for outcome in outcomes for tick_ms in outcome.ticks_ms]
        tick_p50_ms, tick_p99_ms = np.percentile(ticks_ms or [0], (50, 99)).tolist()
        return cls(
            scenario=scenario,
            aircraft=aircraft,
            runs=len(outcomes),
            conflicts=len(warnings_s),
            missed=warnings_s.count(None),
            median_warning_s=float(np.median(counted_s)) if counted_s else None,
            least_warning_s=min(counted_s, default=None),
            false_alerts=sum(outcome.false_alerts for outcome in outcomes),
            tick_p50_ms=tick_p50_ms,
            tick_p99_ms=tick_p99_ms,
        )


@dataclass(frozen=True, kw_only=True)
class WorstCase:
    """The row of one of the worst encounters that were found."""

    scenario: str
    miss_ft: int
    missed: bool
    warning_s: int | None
    false_alerts: int
    file: str | None

    @classmethod
    def of(cls, case: Case, file: Path | None) -> "WorstCase":
        return cls(
            scenario=case.plan.kind,
            miss_ft=round(case.plan.separation.miss_m / FOOT_M),
            missed=case.outcome.missed,
            warning_s=case.outcome.least_warning_s,
            false_alerts=case.outcome.false_alerts,
            file=None if file is None else str(file),
        )


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """What each row has to meet. None asks nothing."""

    max_missed_share: float | None = None
    min_warning_s: float | None = None
    max_false_alerts: int | None = None
    max_tick_ms: float | None = None

    def failures_of(self, score: Score) -> Iterator[str]:
        """Gives a sentence for each threshold that the row fails."""
        is_crowd = score.scenario == CROWD
        name = f"{CROWD} of {score.aircraft}" if is_crowd else score.scenario
        median_s = score.median_warning_s
        if self.max_missed_share is not None and score.missed > self.max_missed_share * score.conflicts:
            yield f"{name}: {score.missed} of {score.conflicts} conflicts missed, past --max-missed"
        if self.min_warning_s is not None and median_s is not None and median_s < self.min_warning_s:
            yield f"{name}: a median warning of {median_s:g} s, under --min-warning"
        # A crowd's pairs grow with the square of its size, and so do its false alerts.
        if self.max_false_alerts is not None and not is_crowd and score.false_alerts > self.max_false_alerts:
            yield f"{name}: {score.false_alerts} false alerts, past --max-false"
        if self.max_tick_ms is not None and score.tick_p99_ms > self.max_tick_ms:
            yield f"{name}: ticks of {score.tick_p99_ms:.0f} ms, past --max-tick"


@dataclass(frozen=True, kw_only=True)
class StressResult:
    seed: int
    reception: Reception
    scores: list[Score]
    worst: list[WorstCase]
    day: list[DayScore]
    models: dict[str, str]

    def failures(self, thresholds: Thresholds) -> list[str]:
        return [failure for score in self.scores for failure in thresholds.failures_of(score)]

    def figures(self, thresholds: Thresholds) -> dict[str, Any]:
        """Gives what `--json` writes."""
        return {
            "source": "synthetic",
            "seed": self.seed,
            "reception": self.reception,
            "models": self.models,
            "scenarios": self.scores,
            "worst": self.worst,
            "day": self.day,
            "failures": self.failures(thresholds),
        }

    def tables(self) -> list[Table]:
        title = f"Alerts on synthetic traffic, {self.reception} reception (medians)"
        tables = []
        if self.scores:
            tables.append(Table(title, _SCORE_HEADER, [_cells(score) for score in self.scores]))
        if self.day:
            rows = [
                [score.reception, *(number(value, 2) for value in astuple(score)[1:])] for score in self.day
            ]
            tables.append(Table("False alerts for each flight hour of a synthetic day", _DAY_HEADER, rows))
        if self.worst:
            tables.append(Table("The worst found", _WORST_HEADER, [_cells(case) for case in self.worst]))
        return tables


def _cells(row: Score | WorstCase) -> list[str]:
    return [_cell(value) for value in astuple(row)]


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}"
    return str(value)
