"""Joins generated pieces into a path, as a pilot would fly them.

The network's positions are good to about a hundred metres, which from second to second would pass for
swerves and changes of speed. So the path follows its turns, speeds and climbs over the short term, and its
positions only over the long term.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dptsv
from scipy.ndimage import gaussian_filter1d

from advisor.domain.units import Floats
from advisor.synthetic.fact.pieces import CLIMB, HEIGHT, SPEED, TURN, X_SPEED, Y_SPEED, X, Y
from advisor.synthetic.paths import above_ground, level_norm, paced_rows, rows_at

# Over less time than each of these, the changes are believed, and over more the values. They were chosen on
# the training days.
_TRACK_CROSSOVER_S = 15.0
_LEVEL_CROSSOVER_S = 40.0
_HEIGHT_CROSSOVER_S = 25.0
# These are judgements. The positions are better below about the first height. So is the distance from the
# centre line, below the second and this near it.
_LOW_M = 60.0
_APPROACH_M = 250.0
_LINED_UP_M = 100.0
_PRECISE_CROSSOVER_S = 4.0
# Quicker changes of speed than this are mostly those of the receiver's time stamps.
_SPEED_SMOOTHING_S = 2.0
# No light aeroplane flies slower. The recordings' slower stretches are rolls, which the airfield adds itself.
_SLOWEST_MPS = 22.0
# The step in speed and climb from one piece to the next is spread over about this long on each side.
_SEAM_S = 5.0


def joined_path(pieces: Sequence[Floats]) -> Floats:
    """Takes each piece's states by the second, and gives the position at each second."""
    first, *others = pieces
    # Each piece begins in the second in which the last one ended.
    states = np.concatenate([first, *(piece[1:] for piece in others)])
    seams = np.cumsum([len(piece) - 1 for piece in pieces[:-1]], dtype=int)
    for seam, piece in zip(seams.tolist(), others, strict=True):
        since_s = np.arange(len(states)) - seam - 0.5
        shares = -np.sign(since_s) * np.exp(-np.abs(since_s) / _SEAM_S) / 2
        states[:, [SPEED, CLIMB]] += np.outer(shares, (piece[0] - states[seam])[[SPEED, CLIMB]])

    tracks_rad = np.unwrap(np.arctan2(states[:, Y_SPEED], states[:, X_SPEED]))
    tracks_rad = _fused(tracks_rad, states[:, TURN], _TRACK_CROSSOVER_S)
    speeds_mps = gaussian_filter1d(states[:, SPEED], _SPEED_SMOOTHING_S, mode="nearest")
    speeds_mps = speeds_mps.clip(min=_SLOWEST_MPS)
    lowness = _is_under(states[:, HEIGHT], _LOW_M)
    on_centre_line = _is_under(states[:, HEIGHT], _APPROACH_M) * _is_under(states[:, Y], _LINED_UP_M)
    path_m = np.column_stack(
        [
            _fused(states[:, X], speeds_mps * np.cos(tracks_rad), _crossovers_s(lowness)),
            _fused(states[:, Y], speeds_mps * np.sin(tracks_rad), _crossovers_s(on_centre_line)),
            _fused(states[:, HEIGHT], states[:, CLIMB], _HEIGHT_CROSSOVER_S),
        ]
    )
    rows = paced_rows(level_norm(np.diff(path_m, axis=0)), speeds_mps)
    return above_ground(rows_at(path_m, rows))


def _is_under(values: Floats, limit: float) -> Floats:
    """Gives nearly 1 for values of well under that size, and falls smoothly to 0 beyond it."""
    # Squaring twice is quicker than a power of 4.
    return 1 / (1 + np.square(np.square(values / limit)))


def _crossovers_s(precision: Floats) -> Floats:
    """Takes for each second how far, from 0 to 1, the network's position is of the precise kind."""
    crossovers_s = _LEVEL_CROSSOVER_S * (_PRECISE_CROSSOVER_S / _LEVEL_CROSSOVER_S) ** precision
    # The ends were steered into their cells, and must stay there.
    crossovers_s[[0, -1]] = 1
    return crossovers_s


def _fused(values: Floats, rates: Floats, crossover_s: Floats | float) -> Floats:
    """Fits by least squares the series that agrees best with both some values and their rates of change."""
    weights = np.broadcast_to(np.power(crossover_s, -2.0), len(values))
    steps = (rates[1:] + rates[:-1]) / 2
    # A step pulls the value after it forward, and the value before it back.
    pulls = weights * values
    pulls[1:] += steps
    pulls[:-1] -= steps
    diagonal = weights + 2
    diagonal[[0, -1]] -= 1
    _, _, fitted, _ = dptsv(diagonal, np.full(len(steps), -1.0), pulls)
    return fitted
