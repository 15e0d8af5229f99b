"""What a batch of pieces is asked to be like, as tensors, and the layer that embeds it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from advisor.domain.units import Floats, Ints
from advisor.synthetic.fact.grid import CENTRE_CELL, GRID_SIZE
from advisor.synthetic.fact.pieces import MOTION_SIZE, End
from advisor.synthetic.fact.routes import PiecePlan

# The paper's three sets of conditions. The short one has the time of departure, the origin and the
# destination. The others add the measures that are marked here.
ConditionSet = Literal["short", "middle", "full"]
CONDITION_SETS: tuple[ConditionSet, ...] = get_args(ConditionSet)
_MEASURES = ("distance", "time", "length", "mean step", "speed")
_MEASURES_GIVEN: dict[ConditionSet, tuple[str, ...]] = {
    "short": (),
    "middle": ("distance", "time", "length"),
    "full": _MEASURES,
}

# These are judgements. The first three are about the logarithms of a usual piece's metres, seconds and speed.
_USUAL_LOG_DISTANCE = 9
_USUAL_LOG_TIME = 5.3
_USUAL_LOG_SPEED = 3.75
_USUAL_SECONDS_A_POINT = 4
_LEAST_DISTANCE_M = 100
# Each coordinate of a cell is also given as sines and cosines of this many frequencies.
_CELL_FREQUENCIES = 4

_RUNWAY_ENDS = 2
_FEATURES = {
    "time of day": 2,
    "cells": 4 * (1 + 2 * _CELL_FREQUENCIES),
    "kind": _RUNWAY_ENDS + 2 * len(End),
    "measures": 2 * len(_MEASURES),
    "entry": MOTION_SIZE,
}


class Conditions(NamedTuple):
    """Each tensor has one row for each piece."""

    departure_h: Tensor
    cells: Tensor  # (pieces, 2, 2): the column and row of the origin and of the destination
    runway: Tensor
    ends: Tensor  # (pieces, 2): how it begins and ends
    duration_s: Tensor
    distance_m: Tensor
    entry: Tensor  # (pieces, MOTION_SIZE): the state in which it takes over from another piece, or zeros
    condition_set: Tensor  # an index into CONDITION_SETS

    def to(self, device: torch.device) -> "Conditions":
        return Conditions._make(column.to(device) for column in self)


def conditions_of(plans: Sequence[PiecePlan], entries: Floats, condition_sets: Ints) -> Conditions:
    """Gathers plans into tensors. `entries` are from `scaling.entry_features`."""
    return Conditions(
        departure_h=torch.tensor([plan.departure_h for plan in plans], dtype=torch.float32),
        cells=torch.from_numpy(np.array([plan.cells for plan in plans])),
        runway=torch.tensor([plan.runway for plan in plans]),
        ends=torch.from_numpy(np.array([plan.ends for plan in plans])),
        duration_s=torch.tensor([plan.duration_s for plan in plans], dtype=torch.float32),
        distance_m=torch.tensor([plan.distance_m for plan in plans], dtype=torch.float32),
        entry=torch.from_numpy(entries).float(),
        condition_set=torch.from_numpy(condition_sets),
    )


def cell_places(cells: Tensor) -> Tensor:
    """Gives the middle of each cell, on a scale on which the grid spans about -2 to 2."""
    return (cells - CENTRE_CELL) / (GRID_SIZE / 4)


class ConditionEmbedding(nn.Module):
    """Turns the conditions of each piece into one vector."""

    # For each condition set, a 1 for each measure that it gives and a 0 for each that it hides.
    given: Tensor

    def __init__(self, *, width: int, points: int) -> None:
        super().__init__()
        self._points = points
        given = [[measure in _MEASURES_GIVEN[name] for measure in _MEASURES] for name in CONDITION_SETS]
        self.register_buffer("given", torch.tensor(given).float(), persistent=False)
        self.mlp = nn.Sequential(
            nn.Linear(sum(_FEATURES.values()), 4 * width), nn.SiLU(), nn.Linear(4 * width, width)
        )

    def forward(self, conditions: Conditions) -> Tensor:
        groups = [
            _time_of_day_features(conditions),
            _cell_features(conditions),
            _kind_features(conditions),
            self._measure_features(conditions),
            conditions.entry,
        ]
        return self.mlp(torch.cat(groups, 1))

    def _measure_features(self, conditions: Conditions) -> Tensor:
        """Gives which measures are known, and then those measures, each with a spread near 1."""
        log_distance = conditions.distance_m.clamp(min=_LEAST_DISTANCE_M).log()
        log_time = conditions.duration_s.log()
        speed = 4 * (log_distance - log_time - _USUAL_LOG_SPEED)
        # At one report a second, the length in reports is the time, and the mean step is the speed.
        measures = {
            "distance": 2 * (log_distance - _USUAL_LOG_DISTANCE),
            "time": 2 * (log_time - _USUAL_LOG_TIME),
            "length": conditions.duration_s / self._points / _USUAL_SECONDS_A_POINT - 1,
            "mean step": speed,
            "speed": speed,
        }
        given = self.given[conditions.condition_set]
        return torch.cat([given, torch.stack([measures[name] for name in _MEASURES], 1) * given], 1)


def _time_of_day_features(conditions: Conditions) -> Tensor:
    angle = conditions.departure_h[:, None] * (2 * torch.pi / 24)
    return torch.cat([angle.sin(), angle.cos()], 1)


def _cell_features(conditions: Conditions) -> Tensor:
    """Gives cells by place and not by number, so that one where no real flight began still has a meaning."""
    places = cell_places(conditions.cells).flatten(1)
    frequencies = torch.arange(1, _CELL_FREQUENCIES + 1, device=places.device)
    angles = (places[..., None] * frequencies).flatten(1)
    return torch.cat([places, angles.sin(), angles.cos()], 1)


def _kind_features(conditions: Conditions) -> Tensor:
    runway = functional.one_hot(conditions.runway, _RUNWAY_ENDS)
    ends = functional.one_hot(conditions.ends, len(End)).flatten(1)
    return torch.cat([runway, ends], 1).float()
