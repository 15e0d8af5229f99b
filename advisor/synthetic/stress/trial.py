"""Plays synthetic traffic through the decoder and the engine, and holds the alerts against the truth."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import NamedTuple

from advisor.conflicts.policy import threshold_table
from advisor.conflicts.settings import AlertSettings
from advisor.domain.alert import AlertKind
from advisor.domain.messages import Tick
from advisor.engine.runner import Engine, no_scene
from advisor.engine.step import Step
from advisor.feeds.ticks import into_ticks
from advisor.lab.alerts.encounters import GRACE_S, Pair, Truth
from advisor.lab.alerts.sightings import refuse_failure
from advisor.synthetic.traffic import Traffic
from advisor.synthetic.truth import conflicts_among


class Span(NamedTuple):
    """The seconds of a trial that are judged and timed, from the first to the last."""

    first_s: int
    last_s: int


@dataclass(frozen=True)
class Outcome:
    # For each conflict, how long the airborne alert had been on as it began. None stands for a miss.
    warnings_s: list[int | None]
    false_alerts: int
    ticks_ms: list[float]

    @property
    def missed(self) -> bool:
        return None in self.warnings_s

    @property
    def least_warning_s(self) -> int | None:
        """It is None if there was no conflict, or if one was missed."""
        if self.missed:
            return None
        return min((warning_s for warning_s in self.warnings_s if warning_s is not None), default=None)


@dataclass
class _AlertInterval:
    pair: Pair
    raised_s: int
    cleared_s: float = math.inf


def play(
    engine: Engine, traffic: Traffic, span: Span, on_tick: Callable[[int], None] | None = None
) -> Outcome:
    """Plays the traffic from its start to the end of the span. `on_tick` is told each time within that."""
    intervals, ticks_ms = _alerts(engine, traffic, span, "airborne", on_tick)
    truth = conflicts_among(traffic.flights, engine.settings)
    return Outcome(
        warnings_s=_warnings_s(intervals, truth, span, engine.settings),
        false_alerts=_count_false_alerts(intervals, truth, span, engine.settings),
        ticks_ms=ticks_ms,
    )


def play_to_meeting(engine: Engine, traffic: Traffic, span: Span, kind: AlertKind) -> Outcome:
    """Plays two flights that meet at the span's last second, and counts the warning back from that."""
    intervals, ticks_ms = _alerts(engine, traffic, span, kind)
    pair = tuple(sorted(flight.id for flight in traffic.flights))
    own = [interval for interval in intervals if interval.pair == pair]
    return Outcome([_warning_s(own, span.last_s)], false_alerts=len(intervals) - len(own), ticks_ms=ticks_ms)


def _alerts(
    engine: Engine,
    traffic: Traffic,
    span: Span,
    kind: AlertKind,
    on_tick: Callable[[int], None] | None = None,
) -> tuple[list[_AlertInterval], list[float]]:
    """Gives the alerts of one kind, and the times of the span's ticks."""
    intervals: dict[str, _AlertInterval] = {}
    ticks_ms = []
    for step, tick_ms in _steps(engine, into_ticks(traffic.frames()), span):
        refuse_failure(model_error=step.model_error, risk_error=step.risk_error)
        _note_alerts(step, kind, traffic, intervals)
        if tick_ms is not None:
            ticks_ms.append(tick_ms)
            if on_tick:
                on_tick(step.time_s)
    return list(intervals.values()), ticks_ms


def _steps(engine: Engine, ticks: Iterable[Tick], span: Span) -> Iterator[tuple[Step, float | None]]:
    """Gives each step, and within the span the milliseconds that it took, as it would in the daemon."""
    played = takewhile(lambda tick: tick.time_s <= span.last_s, ticks)
    for is_before_span, own_ticks in groupby(played, key=lambda tick: tick.time_s < span.first_s):
        if is_before_span:
            for step in engine.run(own_ticks, no_scene):
                yield step, None
        else:
            for tick in own_ticks:
                began_s = time.perf_counter()
                step = engine.step(tick)
                yield step, 1000 * (time.perf_counter() - began_s)


def _note_alerts(step: Step, kind: AlertKind, traffic: Traffic, intervals: dict[str, _AlertInterval]) -> None:
    for alert in step.alert_changes:
        if alert.kind == kind:
            pair = traffic.flights_behind(alert.aircraft)
            interval = intervals.setdefault(alert.alert_id, _AlertInterval(pair, alert.time_s))
            if alert.state == "cleared":
                interval.cleared_s = alert.time_s


def _warnings_s(
    intervals: Iterable[_AlertInterval], truth: Truth, span: Span, settings: AlertSettings
) -> list[int | None]:
    """Says how long an alert had been on as each conflict began, or gives None if none was."""
    by_pair = defaultdict(list)
    for interval in intervals:
        by_pair[interval.pair].append(interval)
    warnings_s = []
    for encounter in truth.encounters:
        entry_s = encounter.entry_s
        # A conflict counts only if the span holds all the time in which it could have been foreseen.
        if span.first_s + settings.airborne_horizon_s <= entry_s <= span.last_s:
            warnings_s.append(_warning_s(by_pair[encounter.pair], entry_s))
    return warnings_s


def _warning_s(intervals: Iterable[_AlertInterval], time_s: int) -> int | None:
    return max(
        (time_s - one.raised_s for one in intervals if one.raised_s <= time_s < one.cleared_s), default=None
    )


def _count_false_alerts(
    intervals: Iterable[_AlertInterval], truth: Truth, span: Span, settings: AlertSettings
) -> int:
    hold_s = threshold_table(settings)["airborne"].hold_s
    count = 0
    for interval in intervals:
        # An earlier alert that only sits out its hold within the span is not the span's doing.
        if interval.raised_s < span.first_s and interval.cleared_s <= span.first_s + hold_s:
            continue
        until_s = min(interval.cleared_s, span.last_s) + GRACE_S
        if not truth.in_conflict(interval.pair, interval.raised_s, until_s):
            count += 1
    return count
