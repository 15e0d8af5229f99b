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
from advisor.forecast.features import FIELD_ALT, FIELD_ALT_OBSERVED, FOLLOWED_S, RUNWAY_FLOW, WIND_X, WIND_Y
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
    windows, context = examples.windows.astype(float), examples.context.astype(float)
    precedents, futures = examples.precedents.astype(float), examples.futures.astype(float)
    if rng:
        _move([windows[..., 1:], precedents, futures[..., :3]], context, examples.tick, rng)
        _delay(windows, futures, rng)
        _thin(windows, context, rng)
        _forget(precedents, context, rng)
    seen, origin = features.observe(windows, precedents, context, examples.tick, KBTP.centre_m)
    future = torch.from_numpy((futures[..., :3] - origin[:, None]) / 1000).float()
    return Batch(seen, unrotate(future, seen.heading), torch.from_numpy(futures[..., 3]).float())


def _move(paths: list[Floats], context: Floats, tick: Ints, rng: np.random.Generator) -> None:
    """A half turn swaps the runways; stretching makes other pattern sizes; a lift makes other weather."""
    _, group = np.unique(tick, return_inverse=True)
    turn = rng.choice([-1.0, 1.0], group.max() + 1)[group]
    stretch = np.exp(rng.normal(0, (0.12, 0.17, 0.14), (len(tick), 3)))
    stretch[:, :2] *= turn[:, None]
    pivot = np.column_stack([np.tile(KBTP.centre_m, (len(tick), 1)), context[:, FIELD_ALT]])
    shift = rng.normal(0, (40, 3, 50), (len(tick), 3))
    for points in paths:
        points[:] = (points - pivot[:, None]) * stretch[:, None] + (pivot + shift)[:, None]
    context[:, FIELD_ALT] += context[:, FIELD_ALT_OBSERVED] * (shift[:, 2] + rng.normal(0, 10, len(tick)))
    context[:, [RUNWAY_FLOW, WIND_X, WIND_Y]] *= turn[:, None]
    context[:, [WIND_X, WIND_Y]] += rng.normal(0, 1.0, (len(tick), 2))


def _delay(windows: Floats, futures: Floats, rng: np.random.Generator) -> None:
    """The recordings are stamped on whole seconds, but a live tick comes part of a second after a report."""
    delay_s = rng.uniform(-1, 1, (len(windows), 1)).clip(min=0) * (futures[..., 3] > 0).all(1, keepdims=True)
    windows[..., 0] += delay_s
    futures[..., :3] += np.gradient(futures[..., :3], STEP_S, axis=1) * delay_s[..., None]


def _thin(windows: Floats, context: Floats, rng: np.random.Generator) -> None:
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
    on_surface = windows[..., 3] < context[:, [FIELD_ALT]] + 20
    windows[..., 3][sometimes(0.3) & on_surface & (context[:, [FIELD_ALT_OBSERVED]] > 0)] = np.nan


def _forget(precedents: Floats, context: Floats, rng: np.random.Generator) -> None:
    """A daemon that has just started knows nothing of the field, and a receiver gives no wind."""
    just_started, no_wind = rng.random((2, len(context))) < ((0.2,), (0.6,))
    context[just_started, :FOLLOWED_S] = (KBTP.elevation_m, 0, 0)
    context[just_started, FOLLOWED_S] = rng.uniform(0, 100, just_started.sum())
    precedents[just_started] = np.nan
    context[no_wind, WIND_X:] = 0
