"""Draws batches of whole ticks, and roughens them the way a live feed would."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from advisor.domain.airport import KBTP
from advisor.domain.forecast import STEP_S
from advisor.domain.motion import WINDOW_S
from advisor.domain.units import Bools, Floats, Ints
from advisor.forecast import features
from advisor.forecast.features import FIELD_ALT, FIELD_ALT_OBSERVED, RUNWAY_FLOW, WIND_X, WIND_Y
from advisor.nets.layers import unrotate
from advisor.nets.observation import Observation
from advisor.training.examples import Examples


class Batch(NamedTuple):
    seen: Observation
    future: Tensor  # (N, steps, 3) km in the own frame
    trust: Tensor  # (N, steps)

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.seen.to(device), self.future.to(device), self.trust.to(device))


def draw_rows(tick: Ints, count: int, rng: np.random.Generator) -> Ints:
    """`count` rows that come in whole ticks, so that aircraft bring their neighbours."""
    chosen = rng.integers(tick[0], tick[-1] + 1, 2 * count)
    first, end = np.searchsorted(tick, chosen), np.searchsorted(tick, chosen, side="right")
    sizes = end - first
    return (np.repeat(end - sizes.cumsum(), sizes) + np.arange(sizes.sum()))[:count]


def make_batch(examples: Examples, rng: np.random.Generator | None = None) -> Batch:
    """With `rng`, the examples are augmented."""
    windows, conditions = examples.windows.astype(float), examples.conditions.astype(float)
    futures = examples.futures.astype(float)
    if rng:
        _move(windows, conditions, futures, examples.tick, rng)
        _delay(windows, futures, rng)
        _thin(windows, conditions, rng)
        _forget(conditions, rng)
    seen, origin = features.observe(windows, conditions, examples.tick, KBTP.centre_m)
    future = torch.from_numpy((futures[..., :3] - origin[:, None]) / 1000).float()
    return Batch(seen, unrotate(future, seen.heading), torch.from_numpy(futures[..., 3]).float())


def _move(windows: Floats, conditions: Floats, futures: Floats, tick: Ints, rng: np.random.Generator) -> None:
    """A half turn swaps the runways; stretching makes other pattern sizes; a lift makes other weather."""
    _, group = np.unique(tick, return_inverse=True)
    turn = rng.choice([-1.0, 1.0], group.max() + 1)[group]
    stretch = np.exp(rng.normal(0, (0.05, 0.07, 0.07), (len(tick), 3)))
    stretch[:, :2] *= turn[:, None]
    pivot = np.column_stack([np.tile(KBTP.centre_m, (len(tick), 1)), conditions[:, FIELD_ALT]])
    shift = rng.normal(0, (40, 3, 50), (len(tick), 3))
    for points in (windows[..., 1:], futures[..., :3]):
        points[:] = (points - pivot[:, None]) * stretch[:, None] + (pivot + shift)[:, None]
    conditions[:, FIELD_ALT] += conditions[:, FIELD_ALT_OBSERVED] * (
        shift[:, 2] + rng.normal(0, 10, len(tick))
    )
    conditions[:, [RUNWAY_FLOW, WIND_X, WIND_Y]] *= turn[:, None]
    conditions[:, [WIND_X, WIND_Y]] += rng.normal(0, 1.0, (len(tick), 2))


def _delay(windows: Floats, futures: Floats, rng: np.random.Generator) -> None:
    """The recordings are stamped on whole seconds, but a live tick comes part of a second after a report."""
    delay_s = rng.uniform(-1, 1, (len(windows), 1)).clip(min=0) * (futures[..., 3] > 0).all(1, keepdims=True)
    windows[..., 0] += delay_s
    futures[..., :3] += np.gradient(futures[..., :3], STEP_S, axis=1) * delay_s[..., None]


def _thin(windows: Floats, conditions: Floats, rng: np.random.Generator) -> None:
    """Short histories, lost reports, one long gap, and surface positions that carry no altitude."""
    count, slot = len(windows), np.arange(WINDOW_S)

    def sometimes(share: float) -> Bools:
        return rng.random((count, 1)) < share

    heard_from = rng.integers(WINDOW_S // 2, WINDOW_S - 1, (count, 1))
    gap_start = rng.integers(0, WINDOW_S, (count, 1))
    lost = (
        (sometimes(0.08) & (slot < heard_from))
        | (sometimes(0.25) & (rng.random((count, WINDOW_S)) < rng.uniform(0, 0.8, (count, 1))))
        | (sometimes(0.15) & (slot >= gap_start) & (slot < gap_start + rng.integers(3, 16, (count, 1))))
    )
    lost[(lost | np.isnan(windows[..., 0])).all(axis=1)] = False
    windows[lost] = np.nan
    on_surface = windows[..., 3] < conditions[:, [FIELD_ALT]] + 20
    windows[..., 3][sometimes(0.3) & on_surface & (conditions[:, [FIELD_ALT_OBSERVED]] > 0)] = np.nan


def _forget(conditions: Floats, rng: np.random.Generator) -> None:
    """A daemon that has just started knows nothing of the field, and a receiver gives no wind."""
    just_started, no_wind = rng.random((2, len(conditions))) < ((0.2,), (0.6,))
    conditions[just_started, :WIND_X] = (KBTP.elevation_m, 0, 0)
    conditions[no_wind, WIND_X:] = 0
