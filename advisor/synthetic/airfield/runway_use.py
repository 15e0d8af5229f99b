"""Reads what a flight does with the runway. Every constant here is a judgement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from advisor.domain.units import Bools, Floats
from advisor.history.operations.movement import OperationKind
from advisor.synthetic.fact.pieces import MOST_DRIFT, RUNWAY_USE_HEIGHT_M
from advisor.synthetic.paths import THRESHOLD_X_M, true_runs

# A flight is along the runway if it is low and straight, and within these limits of y and x.
_HALF_WIDTH_M = 150.0
_FIRST_X_M = THRESHOLD_X_M - 1200
_LAST_X_M = THRESHOLD_X_M + 2600
_ON_THE_GROUND_M = 0.3
# A flight goes around if it comes along the short final below this height, having descended over this long,
# and does not touch.
_COMMITTED_M = 180.0
_DESCENT_S = 30


class Use(NamedTuple):
    kind: OperationKind
    # That of its touchdown, or of a take-off's lift-off, or where a go-around comes nearest to the threshold.
    row: int


def uses_of(path_m: Floats) -> list[Use]:
    """Reads what a finished flight does with the runway."""
    is_down = is_on_ground(path_m)
    uses = list(_touches(is_down))
    for first, end in true_runs(is_along_runway(path_m, below_m=_COMMITTED_M)):
        x_m, _, heights_m = path_m[first:end].T
        is_approach = x_m[0] < THRESHOLD_X_M and heights_m[0] < path_m[max(first - _DESCENT_S, 0), 2]
        if is_approach and not is_down[first:end].any() and end < len(path_m):
            uses.append(Use("go_arounds", first + first_past(x_m, THRESHOLD_X_M)))
    return sorted(uses, key=lambda use: use.row)


def is_on_ground(path_m: Floats) -> Bools:
    return path_m[:, 2] < _ON_THE_GROUND_M


def _touches(is_down: Bools) -> Iterator[Use]:
    for first, end in true_runs(is_down):
        if first == 0 and end < len(is_down):
            yield Use("takeoffs", end - 1)
        elif first > 0:
            yield Use("landings" if end == len(is_down) else "touch_and_goes", first)


def is_along_runway(path_m: Floats, *, below_m: float = RUNWAY_USE_HEIGHT_M) -> Bools:
    x_m, y_m, heights_m = path_m.T
    steps_m = path_m[1:] - path_m[:-1]
    x_steps_m, y_steps_m, _ = np.concatenate([steps_m, steps_m[-1:]]).T
    is_in_place = (
        (x_m > _FIRST_X_M) & (x_m < _LAST_X_M) & (np.abs(y_m) < _HALF_WIDTH_M) & (heights_m < below_m)
    )
    return is_in_place & (np.abs(y_steps_m) < MOST_DRIFT * x_steps_m)


def first_past(x_m: Floats, wanted_x_m: float) -> int:
    """Gives the first row that is at or past an x, or else the last."""
    is_past = x_m >= wanted_x_m
    return int(is_past.argmax()) if is_past.any() else len(x_m) - 1
