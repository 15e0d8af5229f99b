"""Bends the sampler's estimates of pieces just enough that they begin and end where they were asked to."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from advisor.synthetic.fact.grid import cell_bounds_m
from advisor.synthetic.fact.pieces import POSITION, RADIUS_M, End, X
from advisor.synthetic.fact.routes import PiecePlan
from advisor.synthetic.fact.scaling import denormalised, normalised

# A judgement: an end is steered this far inside its cell, since joining the pieces moves it again.
_CELL_MARGIN_M = 40.0
# Real pieces are cut at the last second before the middle of the runway, which is about here.
_JOIN_X_M = -17.0
# A judgement: the bend at one end fades along the piece with this power, which leaves the middle alone.
_FADE_POWER = 4


class Steering:
    """A correction for `diffusion.sample`, for one batch of pieces."""

    def __init__(self, plans: Sequence[PiecePlan], points: int) -> None:
        least_m, greatest_m = cell_bounds_m(np.array([plan.cells for plan in plans]))
        self._least_m = least_m + _CELL_MARGIN_M
        self._greatest_m = greatest_m - _CELL_MARGIN_M
        # Pieces must meet exactly, or the aircraft would have to lurch to make up the gap.
        is_join = np.array([plan.ends for plan in plans]) == End.THROUGH
        self._least_m[is_join, X] = _JOIN_X_M
        self._greatest_m[is_join, X] = _JOIN_X_M
        progress = np.linspace(0, 1, points)
        self._nearness_to_ends = np.stack([1 - progress, progress], -1) ** _FADE_POWER

    def __call__(self, estimate: Tensor) -> Tensor:
        """Gives the estimate with both ends of each piece in the airspace and in their cells."""
        states = denormalised(estimate[..., POSITION].cpu().numpy())
        ends_m = states[:, [0, -1], :2]
        overshoot = (np.linalg.norm(ends_m, axis=-1, keepdims=True) / RADIUS_M).clip(min=1)
        targets_m = (ends_m / overshoot).clip(self._least_m, self._greatest_m)
        states[..., :2] += self._nearness_to_ends @ (targets_m - ends_m)
        estimate[..., POSITION] = torch.from_numpy(normalised(states)).to(estimate)
        return estimate
