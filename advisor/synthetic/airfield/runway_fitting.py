"""Makes a generated flight touch down and lift off on the runway, however long that is.

FACT learnt from altitudes in steps of 100 ft, so near the ground its heights are vague. Wherever a flight
comes low along the runway, this decides what it does there and bends the last of its approach and the first
of its climb to fit. Afterwards a height is 0 only on the runway. Every constant here is a judgement.
"""

import numpy as np

from advisor.domain.units import Floats
from advisor.synthetic.airfield.runway_use import first_past, is_along_runway
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact.pieces import End, Ends
from advisor.synthetic.paths import THRESHOLD_X_M, above_ground, level_norm, true_runs

# A flight touches if it comes below this height, and is over the runway from the threshold to this x.
_TOUCH_M = 18.0
_MIDFIELD_X_M = THRESHOLD_X_M + 700
# Away from the runway, no flight is lower than this.
_LEAST_HEIGHT_M = 20.0
# On an approach or a climb, none is lower than these at those distances from the ground.
_FLOOR_HEIGHTS_M = (40.0, _LEAST_HEIGHT_M)
_FLOOR_DISTANCES_M = (1000.0, 1800.0)

# A touchdown lies so far past the threshold, and within these shares of the runway's length.
_TOUCHDOWN_M = (130.0, 330.0)
_TOUCHDOWN_SHARES = (0.15, 0.4)
_THRESHOLD_HEIGHT_M = 12.0
_LEAST_TOUCH_M = 120.0
_LEAST_TAKE_OFF_M = 250.0
_MOST_ACCELERATION_MPS2 = 2.0
_LATEST_LIFT_OFF_SHARE = 0.72
_LEAST_LIFT_OFF_MPS = 24.0
_SLOPE = 0.07
_LEAST_STEP_M = 8.0
# A flight has left the ground when it is this much above its lowest.
_RISEN_M = 3.0
# An error of height fades over the first of these, a flare takes the second, and lining up the third.
_FADE_S = 25.0
_FLARE_M = 30.0
_LINING_UP_M = 600.0
_MOST_OFF_CENTRE_M = 4.0


def onto_runway(path_m: Floats, strip: Strip, rng: np.random.Generator) -> Floats:
    """Gives a flight that begins in the air or at its lift-off, and ends in the air or at its touchdown."""
    takes_off, lands = _takes_off_and_lands(path_m)
    if takes_off:
        path_m = _extended(path_m[::-1], to_x_m=THRESHOLD_X_M)[::-1]
    if lands:
        path_m = _extended(path_m, to_x_m=THRESHOLD_X_M + _TOUCHDOWN_M[1])
    fitted_m = path_m.copy()
    floors_m = np.full(len(path_m), _LEAST_HEIGHT_M)
    first_row = 0
    last_row = len(path_m) - 1
    for first, end in true_runs(is_along_runway(path_m)):
        x_m, _, heights_m = path_m[first:end].T
        is_take_off = takes_off and first == 0
        is_landing = lands and end == len(path_m)
        is_touch = x_m[0] < THRESHOLD_X_M and x_m[-1] > _MIDFIELD_X_M and heights_m.min() < _TOUCH_M
        if not (is_take_off or is_landing or is_touch):
            continue
        down = first
        up = end - 1
        if not is_take_off:
            down = first + first_past(x_m, _touchdown_x_m(strip, rng))
            threshold_m = max(path_m[down, 0] - THRESHOLD_X_M, _FLARE_M)
            _bend_from_the_ground(fitted_m[down::-1], floors_m[down::-1], clear_by_m=threshold_m)
        if not is_landing:
            earliest_m = (
                strip.start_x_m + _take_off_m(path_m) if is_take_off else path_m[down, 0] + _LEAST_TOUCH_M
            )
            up = max(first + first_past(x_m, _lift_off_x_m(x_m, heights_m, earliest_m, strip)), down + 1)
            _bend_from_the_ground(fitted_m[up:], floors_m[up:], clear_by_m=_THRESHOLD_HEIGHT_M / _SLOPE)
        fitted_m[down : up + 1, 1] = _on_centre_line_m(fitted_m[down : up + 1, 1])
        fitted_m[down : up + 1, 2] = 0
        floors_m[down : up + 1] = 0
        first_row = up if is_take_off else first_row
        last_row = down if is_landing else last_row
    fitted_m[:, 2] = np.maximum(fitted_m[:, 2], floors_m)
    return fitted_m[first_row : last_row + 1]


def has_its_ends(path_m: Floats, ends: Ends) -> bool:
    """Says whether a generated piece uses the runway at just those ends at which it was asked to."""
    is_along = is_along_runway(path_m)[[0, -1]]
    return all(
        is_along_here if end == End.THROUGH else is_down == (end == End.GROUND)
        for end, is_along_here, is_down in zip(ends, is_along, _takes_off_and_lands(path_m), strict=True)
    )


def _takes_off_and_lands(path_m: Floats) -> tuple[bool, bool]:
    """Says whether a generated flight begins with a take-off, and whether it ends with a landing."""
    is_along = is_along_runway(path_m)
    if is_along.all():
        return False, False
    first_x_m, _, first_height_m = path_m[0]
    last_x_m, _, last_height_m = path_m[-1]
    takes_off = is_along[0] and (first_x_m > THRESHOLD_X_M or first_height_m < _TOUCH_M)
    lands = is_along[-1] and (last_x_m < _MIDFIELD_X_M or last_height_m < _TOUCH_M)
    return bool(takes_off), bool(lands)


def _extended(path_m: Floats, *, to_x_m: float) -> Floats:
    """Carries a flight on along x and down, from where the receiver of its real model lost it."""
    step_m = path_m[-1, 0] - path_m[-2, 0]
    step_m = np.sign(step_m) * max(abs(step_m), _LEAST_STEP_M)
    along_m = step_m * np.arange(1, (to_x_m - path_m[-1, 0]) / step_m + 1)
    more_m = path_m[-1] + np.outer(along_m, (1, 0, 0)) - np.outer(np.abs(along_m), (0, 0, _SLOPE))
    return np.vstack([path_m, above_ground(more_m)])


def _touchdown_x_m(strip: Strip, rng: np.random.Generator) -> float:
    nearest_m, furthest_m = np.minimum(_TOUCHDOWN_M, np.multiply(_TOUCHDOWN_SHARES, strip.landing_length_m))
    return THRESHOLD_X_M + rng.uniform(nearest_m, furthest_m)


def _take_off_m(path_m: Floats) -> float:
    """Gives the shortest roll in which a flight could gain the speed with which it begins."""
    speed_mps = path_m[1, 0] - path_m[0, 0]
    return max(speed_mps**2 / (2 * _MOST_ACCELERATION_MPS2), _LEAST_TAKE_OFF_M)


def _lift_off_x_m(x_m: Floats, heights_m: Floats, earliest_x_m: float, strip: Strip) -> float:
    """It is where the generated flight leaves the ground, if the runway is long enough for that."""
    is_slow = np.diff(x_m, append=np.inf) < _LEAST_LIFT_OFF_MPS
    is_down = (heights_m < heights_m.min() + _RISEN_M) | (is_slow & (heights_m < _TOUCH_M))
    own_x_m = x_m[np.flatnonzero(is_down)[-1]]
    latest_x_m = THRESHOLD_X_M + _LATEST_LIFT_OFF_SHARE * strip.landing_length_m
    return min(max(own_x_m, earliest_x_m), latest_x_m)


def _bend_from_the_ground(path_m: Floats, floors_m: Floats, *, clear_by_m: float) -> None:
    """Bends in place a path that leads away from its first row, so that this row is on the centre line.

    Within `clear_by_m`, its floor rises to the height at which a threshold is crossed.
    """
    away_m = np.concatenate([[0], level_norm(np.diff(path_m, axis=0)).cumsum()])
    flare = away_m**2 / (away_m**2 + _FLARE_M**2)
    path_m[:, 2] = flare * (path_m[:, 2] - path_m[0, 2] * np.exp(-np.arange(len(path_m)) / _FADE_S))
    path_m[:, 1] -= (path_m[0, 1] - _on_centre_line_m(path_m[0, 1])) * np.exp(-((away_m / _LINING_UP_M) ** 2))
    is_near = away_m < _FLOOR_DISTANCES_M[-1]
    least_m = np.interp(
        away_m, (0, clear_by_m, *_FLOOR_DISTANCES_M), (0, _THRESHOLD_HEIGHT_M, *_FLOOR_HEIGHTS_M)
    )
    floors_m[is_near] = (flare * least_m)[is_near]


def _on_centre_line_m(y_m: Floats) -> Floats:
    return y_m.clip(-_MOST_OFF_CENTRE_M, _MOST_OFF_CENTRE_M)
