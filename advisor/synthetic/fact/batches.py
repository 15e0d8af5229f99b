"""Batches of real pieces, each a little distorted, so that FACT learns the pattern and not the flights."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from advisor.domain.units import Bools, Floats
from advisor.synthetic.fact.grid import end_cells
from advisor.synthetic.fact.network.conditions import CONDITION_SETS, Conditions, conditions_of
from advisor.synthetic.fact.network.tdformer import Shape
from advisor.synthetic.fact.pieces import (
    HEIGHT,
    MOTION_SIZE,
    POSITION,
    SPEED,
    TURN,
    VELOCITY,
    End,
    Piece,
    X,
    Y,
)
from advisor.synthetic.fact.routes import PiecePlan
from advisor.synthetic.fact.scaling import entry_features, normalised
from advisor.synthetic.paths import distance_flown_m, interpolated, level_norm, resampled

# These standard deviations are judgements. The stretches of x, y and height and the pace are logarithms.
# Neither a stretch nor a shear moves the centre line.
_STRETCH_SPREAD = (0.11, 0.14, 0.06)
_SHEAR_SPREAD = 0.1
_PACE_SPREAD = 0.04
_TURN_SPREAD_RAD = 0.25
_DEPARTURE_SPREAD_H = 4.0
_ENTRY_SPREAD = 0.15
# A judgement: a piece that stays above this height never nears the runway, and so may be turned.
_HIGH_M = 250
# A judgement: how often each of CONDITION_SETS is trained. The short set is the one that `synth` uses.
_CONDITION_SET_SHARES = (0.6, 0.2, 0.2)
# A judgement: pieces are kept with this many times the network's points, since a distortion resamples them.
_FINER = 3


class PieceBatches:
    def __init__(self, pieces: Sequence[Piece], shape: Shape) -> None:
        self._pieces = pieces
        self._shape = shape
        self._states = np.array([resampled(piece.states, _FINER * shape.points) for piece in pieces])

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Tensor, Conditions]:
        """Gives normalised pieces, and the conditions that describe them."""
        rows = rng.integers(len(self._pieces), size=count)
        pieces = [self._pieces[row] for row in rows]
        states, slowdowns = _distorted(self._states[rows], self._shape.points, rng)
        plans = [
            PiecePlan(
                runway=piece.runway,
                ends=piece.ends,
                cells=end_cells(own_states),
                duration_s=round(piece.duration_s * slowdown),
                departure_h=piece.departure_h + rng.normal(0, _DEPARTURE_SPREAD_H),
                distance_m=distance_flown_m(own_states),
            )
            for piece, own_states, slowdown in zip(pieces, states, slowdowns, strict=True)
        ]
        entries = entry_features(states[:, 0]) + rng.normal(0, _ENTRY_SPREAD, (count, MOTION_SIZE))
        entries[[piece.ends.first != End.THROUGH for piece in pieces]] = 0
        condition_sets = rng.choice(len(CONDITION_SETS), count, p=_CONDITION_SET_SHARES)
        values = normalised(states[..., : self._shape.columns])
        return torch.from_numpy(values).float(), conditions_of(plans, entries, condition_sets)


def _distorted(recorded: Floats, points: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Gives the pieces' new states, and the factor by which each now takes longer.

    The new shape is flown at the recorded speeds. Stretching those too would make them change in each turn.
    """
    count = len(recorded)
    maps = _random_maps(recorded[..., HEIGHT].min(axis=1) > _HIGH_M, rng)
    paces = rng.lognormal(0, _PACE_SPREAD, (count, 1))
    states = recorded.copy()
    states[..., POSITION] = recorded[..., POSITION] @ maps
    velocities_mps = recorded[..., VELOCITY] @ maps
    stretches = level_norm(velocities_mps) / level_norm(recorded[..., VELOCITY])
    slowdowns = stretches / paces
    states[..., VELOCITY] = velocities_mps / slowdowns[..., None]
    states[..., SPEED] *= paces
    states[..., TURN] *= np.linalg.det(maps[:, :2, :2])[:, None] / stretches**2 / slowdowns
    times = np.cumsum(slowdowns, axis=1)
    evenly_timed = [
        interpolated(own_states, known_s=own_times, wanted_s=np.linspace(own_times[0], own_times[-1], points))
        for own_states, own_times in zip(states, times, strict=True)
    ]
    return np.array(evenly_timed), slowdowns.mean(axis=1)


def _random_maps(may_turn: Bools, rng: np.random.Generator) -> Floats:
    """Gives a matrix for each piece that stretches, shears and perhaps turns a row vector."""
    count = len(may_turn)
    stretches = np.eye(3) * rng.lognormal(0, _STRETCH_SPREAD, (count, 1, 3))
    stretches[:, Y, X] = rng.normal(0, _SHEAR_SPREAD, count)
    angles_rad = np.where(may_turn, rng.normal(0, _TURN_SPREAD_RAD, count), 0.0)
    turns = np.tile(np.eye(3), (count, 1, 1))
    turns[:, X, X] = np.cos(angles_rad)
    turns[:, X, Y] = np.sin(angles_rad)
    turns[:, Y, X] = -np.sin(angles_rad)
    turns[:, Y, Y] = np.cos(angles_rad)
    return stretches @ turns
