"""Converts states between SI units and the scale on which the network sees them.

Every constant here is a judgement. Stored weights depend on them all.
"""

import numpy as np

from advisor.domain.units import Floats
from advisor.synthetic.fact.pieces import CLIMB, HEIGHT, MOTION_SIZE, STATE_SIZE, TURN, Y

# These give each column of a state a spread near 1.
_OFFSET = np.array([0, 0, 250, 0, 0, 0, 42, 0])
_SCALE = np.array([2500, 2500, 250, 35, 35, 4, 9, np.radians(3)])
# Pilots hold a height or a heading for most of the time, so small rates of climb and turn are magnified.
# They are seen through the inverse hyperbolic sine, which is linear up to about these shares of their scales.
_RATES = [CLIMB, TURN]
_SMALL_RATE = np.array([0.1, 0.15])
_RATE_SPREAD = np.array([2.0, 1.6])
# Hardly any real rate comes to this, and beyond it a small error of the network would be a huge one.
_MOST_RATE = 2.6
# The scale of a state over the runway, where much smaller differences matter.
_ENTRY_OFFSET = np.array([0, 0, 20, 30, 0, 0])
_ENTRY_SCALE = np.array([200, 30, 40, 10, 5, 2])
# A piece that ends far from the runway must not lead the next one astray too.
_MOST_ENTRY = 5

# Low down, ten metres are the difference between the runway and the grass, so distances from the centre line
# are magnified. They gain up to the first of these, half of it at the second, and fade out at the third.
_MOST_GAIN_M = 1200.0
_HALF_GAIN_ACROSS_M = 80.0
_HALF_GAIN_HEIGHT_M = 200.0


def normalised(states: Floats) -> Floats:
    """Gives states as the network sees them. It also takes only their positions, or only their motions."""
    columns = states.shape[-1]
    across_m = states[..., Y]
    magnified = states.copy()
    magnified[..., Y] += _gain_m(states) * across_m / (np.abs(across_m) + _HALF_GAIN_ACROSS_M)
    values = (magnified - _OFFSET[:columns]) / _SCALE[:columns]
    if columns == STATE_SIZE:
        values[..., _RATES] = np.arcsinh(values[..., _RATES] / _SMALL_RATE) / _RATE_SPREAD
    return values


def denormalised(values: Floats) -> Floats:
    """Undoes `normalised`."""
    columns = values.shape[-1]
    if columns == STATE_SIZE:
        values = values.copy()
        values[..., _RATES] = (
            np.sinh(values[..., _RATES].clip(-_MOST_RATE, _MOST_RATE) * _RATE_SPREAD) * _SMALL_RATE
        )
    states = values * _SCALE[:columns] + _OFFSET[:columns]
    magnified_m = np.abs(states[..., Y])
    # The true distance is the positive root of a quadratic equation.
    vertex_m = (magnified_m - _HALF_GAIN_ACROSS_M - _gain_m(states)) / 2
    across_m = vertex_m + np.sqrt(vertex_m**2 + magnified_m * _HALF_GAIN_ACROSS_M)
    states[..., Y] = np.sign(states[..., Y]) * across_m
    return states


def entry_features(states: Floats) -> Floats:
    """Scales the states, over the runway, in which pieces take over from the ones before them."""
    return ((states[..., :MOTION_SIZE] - _ENTRY_OFFSET) / _ENTRY_SCALE).clip(-_MOST_ENTRY, _MOST_ENTRY)


def _gain_m(states: Floats) -> Floats:
    return _MOST_GAIN_M / (1 + np.square(np.square(states[..., HEIGHT] / _HALF_GAIN_HEIGHT_M)))
