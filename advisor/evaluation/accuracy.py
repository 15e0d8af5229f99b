"""Forecast error on TrajAir, over every complete 160 s window: 40 s seen and 120 s predicted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from advisor.domain.airport import KBTP
from advisor.domain.forecast import HORIZON_S, OFFSETS_S, Forecast
from advisor.domain.messages import Report
from advisor.domain.motion import WINDOW_S
from advisor.domain.units import Floats
from advisor.feeds.ticks import into_ticks
from advisor.feeds.trajair import TrajAirScene
from advisor.forecast.forecaster import Forecaster
from advisor.surveillance.tracker import Tracker

# `paper` gives the tracker every row and the wind; `received` only the rows that a receiver delivered.
Protocol = Literal["paper", "received"]
_SECONDS = np.arange(1, HORIZON_S + 1)
_TO_SECONDS = np.stack([np.interp(_SECONDS, OFFSETS_S, column) for column in np.eye(len(OFFSETS_S))], axis=1)


@dataclass(frozen=True)
class Accuracy:
    windows: int
    # The share of windows at whose tick the aircraft had a forecast. The errors are over those.
    coverage: float
    ade_km: float
    fde_km: float
    likeliest_ade_km: float


def complete_windows(scene: TrajAirScene) -> dict[int, dict[str, Floats]]:
    """By tick and aircraft, the true positions of the next HORIZON_S seconds."""
    windows: dict[int, dict[str, Floats]] = {}
    for id, rows in scene.ids():
        time_s, position_m = scene.time_s[rows], scene.position_m[rows]
        for now in range(WINDOW_S - 1, len(time_s) - HORIZON_S):
            if time_s[now + HORIZON_S] - time_s[now - WINDOW_S + 1] == WINDOW_S + HORIZON_S - 1:
                windows.setdefault(int(time_s[now]), {})[id] = position_m[now + 1 : now + 1 + HORIZON_S]
    return windows


def errors_km(forecast: Forecast, truth_m: Floats, field_alt_m: float) -> tuple[float, float, float]:
    """Best ADE, best FDE and the likeliest candidate's ADE. An unknown altitude is scored as the field's."""
    paths_m = _TO_SECONDS @ np.nan_to_num(forecast.paths_m, nan=field_alt_m)
    error = np.linalg.norm(paths_m - truth_m, axis=-1) / 1000
    return error.mean(axis=1).min(), error[:, -1].min(), error[0].mean()


def measure(
    scenes: Iterable[TrajAirScene], forecaster: Forecaster, protocol: Protocol, stride_s: int = 1
) -> Accuracy:
    scored = list(_score(scenes, forecaster, protocol, stride_s))
    covered = [errors for errors in scored if errors]
    means = np.mean(covered, axis=0).tolist() if covered else [np.nan] * 3
    return Accuracy(len(scored), len(covered) / max(len(scored), 1), *means)


def _score(
    scenes: Iterable[TrajAirScene], forecaster: Forecaster, protocol: Protocol, stride_s: int
) -> Iterator[tuple[float, float, float] | None]:
    tracker = Tracker(KBTP, Counter())
    for recorded in scenes:
        windows = {
            time_s: truths for time_s, truths in complete_windows(recorded).items() if time_s % stride_s == 0
        }
        for tick in into_ticks(recorded.reports(keep_interpolated=protocol == "paper")):
            scene = tracker.step(tick.time_s, [m for m in tick.messages if isinstance(m, Report)])
            if truths := windows.pop(tick.time_s, None):
                if protocol == "paper":
                    scene = replace(
                        scene, conditions=replace(scene.conditions, wind_mps=recorded.wind_at(tick.time_s))
                    )
                forecasts = {forecast.id: forecast for forecast in forecaster.forecast(scene)}
                for id, truth in truths.items():
                    yield (
                        errors_km(forecasts[id], truth, scene.conditions.field_alt_m)
                        if id in forecasts
                        else None
                    )
        yield from (None for truths in windows.values() for _ in truths)
