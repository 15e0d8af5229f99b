"""A piece of flight, which is what FACT learns and generates.

A flight is cut wherever it passes low over the middle of the runway, so one circuit is one piece. Pieces lie
in the frame of the runway end in use; see `advisor.synthetic.paths`.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from advisor.domain.units import Floats

# The airspace that FACT knows, about the runway's centre. A judgement: it holds the pattern and its entries.
RADIUS_M = 5000.0
# A judgement: no sound piece strays further than this.
MOST_RANGE_M = 1.1 * RADIUS_M
# Both are judgements. An aircraft is using the runway if it is this low, and drifts sideways at less than
# this share of its speed.
RUNWAY_USE_HEIGHT_M = 130.0
MOST_DRIFT = 0.6

# A motion is a position in metres and a velocity in metres a second. A state adds what the pilot holds
# steady: the speed over the ground, and the rate of turn in radians a second. These are its columns.
X, Y, HEIGHT, X_SPEED, Y_SPEED, CLIMB, SPEED, TURN = range(8)
POSITION = slice(X, HEIGHT + 1)
VELOCITY = slice(X_SPEED, CLIMB + 1)
MOTION_SIZE = 6
STATE_SIZE = 8


class End(IntEnum):
    """How a piece begins or ends. Stored models hold these numbers."""

    AIR = 0  # at the edge of the airspace, or wherever the aircraft was first or last heard
    GROUND = 1  # with a take-off roll or a landing
    THROUGH = 2  # over the middle of the runway, where another piece takes over


class Ends(NamedTuple):
    first: End
    last: End


@dataclass(frozen=True, eq=False)
class Piece:
    """A piece of a real flight."""

    states: Floats  # one for each second
    runway: int
    ends: Ends
    departure_h: float  # when it began, in hours since the day's first flight

    @property
    def duration_s(self) -> int:
        return len(self.states) - 1


def states_of(motions: Floats) -> Floats:
    """Completes a motion for each second."""
    tracks_rad = np.unwrap(np.arctan2(motions[:, Y_SPEED], motions[:, X_SPEED]))
    speeds_mps = np.hypot(motions[:, X_SPEED], motions[:, Y_SPEED])
    return np.column_stack([motions, speeds_mps, np.gradient(tracks_rad)])
