"""What a pilot in the pattern does to stay clear of another. Every constant here is a judgement."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from advisor.domain.units import Floats
from advisor.synthetic.airfield.runway_use import Use
from advisor.synthetic.paths import THRESHOLD_X_M

# A downwind and a final lie within this long before the runway, and this near their usual directions.
_LEAD_S = 240
_ALIGNED_RAD = np.radians(15)
_LEAST_DOWNWIND_Y_M = 400.0
_MOST_FINAL_Y_M = 200.0
_LEAST_FINAL_M = 300.0
# A go-around begins at this height, climbs at this rate, and levels off at the third until the circuit's own
# climb comes up to it.
_DECISION_HEIGHT_M = 55.0
_CLIMB_MPS = 2.5
_LEVEL_OFF_M = 120.0
_ROUNDING_S = 4.0


class Extended(NamedTuple):
    path_m: Floats
    # Up to this row it goes where it went before.
    turn_row: int


def with_longer_downwind(path_m: Floats, approach: Use, *, by_s: int) -> Extended | None:
    """Flies on downwind for that much longer, and so makes the final as much longer too.

    It gives None if the approach has no downwind and final.
    """
    first = max(approach.row - _LEAD_S, 0)
    lead_m = path_m[first : approach.row]
    steps_m = np.diff(lead_m, axis=0)
    x_m, y_m, heights_m = lead_m[:-1].T
    tracks_rad = np.abs(np.arctan2(steps_m[:, 1], steps_m[:, 0]))
    on_downwind = np.flatnonzero((tracks_rad > np.pi - _ALIGNED_RAD) & (np.abs(y_m) > _LEAST_DOWNWIND_Y_M))
    if not len(on_downwind):
        return None
    # The last seconds of the leg are already part of the turn.
    turn = _straightest(on_downwind[on_downwind > on_downwind[-1] - 10], np.pi - tracks_rad)
    is_on_final = (tracks_rad < _ALIGNED_RAD) & (np.abs(y_m) < _MOST_FINAL_Y_M)
    on_final = np.flatnonzero(is_on_final & (x_m < THRESHOLD_X_M - _LEAST_FINAL_M))
    on_final = on_final[on_final > turn]
    if not len(on_final):
        return None
    roll_out = _straightest(on_final[on_final < on_final[0] + 10], tracks_rad)
    final_s = round(-by_s * steps_m[turn, 0] / steps_m[roll_out, 0])

    repeats = np.ones(len(steps_m), int)
    repeats[[turn, roll_out]] += by_s, final_s
    level_steps_m = np.repeat(steps_m[:, :2], repeats, axis=0)
    # The two new stretches do not quite cancel, which is made up for between them.
    bend = np.hanning(roll_out - turn + by_s + final_s + 2)[1:-1]
    error_m = level_steps_m.sum(axis=0) - steps_m[:, :2].sum(axis=0)
    level_steps_m[turn : turn + len(bend)] -= np.outer(bend / bend.sum(), error_m)
    # The descent begins that much later, and is then the same.
    repeats = np.ones(len(steps_m), int)
    top = int(heights_m[: turn + 1].argmax())
    repeats[top] += by_s + final_s
    longer_m = np.column_stack(
        [lead_m[0, :2] + level_steps_m.cumsum(axis=0), np.repeat(lead_m[1:, 2], repeats)]
    )
    return Extended(np.vstack([path_m[: first + 1], longer_m, path_m[approach.row :]]), first + turn)


def going_around(path_m: Floats, touch: Use) -> Floats | None:
    """Turns a touch-and-go into a go-around. It gives None if the flight is too low before, or after."""
    heights_m = path_m[:, 2]
    high_before = np.flatnonzero(heights_m[: touch.row] > _DECISION_HEIGHT_M)
    high_after = touch.row + np.flatnonzero(heights_m[touch.row :] > _LEVEL_OFF_M)
    if not (len(high_before) and len(high_after)):
        return None
    rows = np.arange(high_before[-1], high_after[0])
    lifts_m = np.zeros(len(path_m))
    lifts_m[rows] = (
        np.minimum(_DECISION_HEIGHT_M + _CLIMB_MPS * (rows - rows[0]), _LEVEL_OFF_M) - heights_m[rows]
    )
    lifted_m = path_m.copy()
    lifted_m[:, 2] += gaussian_filter1d(lifts_m.clip(min=0), _ROUNDING_S)
    return lifted_m


def _straightest(rows: np.ndarray, errors_rad: Floats) -> int:
    return int(rows[errors_rad[rows].argmin()])
