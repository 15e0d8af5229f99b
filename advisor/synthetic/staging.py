"""Times flights so that they meet at a chosen distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from advisor.domain.errors import AdvisorError
from advisor.domain.units import FOOT_M, Bools, Floats
from advisor.synthetic.cast import SIZE, Cast
from advisor.synthetic.catalogue import ENCOUNTERS, Role

# Before they meet, both have been flying for this long, so that an early warning is possible.
_HISTORY_S = 60
# They are also this far apart until they close for the meeting.
_CLEAR_M = 1500 * FOOT_M
_CLEAR_S = 46
# Timing gets the distance nearly right. The rest is a slow bend of at most this, level and vertical.
_MOST_BEND_M, _BEND_S = (150.0, 100.0), 30.0
_TOLERANCE_M = 10.0
_ATTEMPTS = 800
_DESCENT_S = 45


class Plan(NamedTuple):
    kind: str
    picks: tuple[int, ...]  # which flight of the cast has each role
    miss_m: float
    vertical_m: float  # of the others above the first


class Staged(NamedTuple):
    plan: Plan
    # In the frame of the runway in use, each with the row at which it meets the first.
    flights: list[tuple[Floats, int]]


def stage_any(cast: Cast, kind: str, miss_m: float, vertical_m: float, rng: np.random.Generator) -> Staged:
    for _ in range(_ATTEMPTS):
        picks = tuple(rng.integers(SIZE, size=len(ENCOUNTERS[kind].roles)).tolist())
        if staged := stage(cast, Plan(kind, picks, miss_m, vertical_m)):
            return staged
    raise AdvisorError(
        f"no {kind} can be flown with miss_ft {miss_m / FOOT_M:.0f} and vertical_ft {vertical_m / FOOT_M:.0f}"
    )


def stage(cast: Cast, plan: Plan) -> Staged | None:
    """None if these flights cannot meet like that."""
    roles = ENCOUNTERS[plan.kind].roles
    first, *others = (cast[role.name][pick] for role, pick in zip(roles, plan.picks, strict=True))
    allowed = _allowed(first, roles[0])
    flights = []
    for role, path_m in zip(roles[1:], others, strict=True):
        arrange = _timed if role.crossing_deg is None else _placed
        if not allowed.any() or not (met := arrange(first, allowed, path_m, role, plan)):
            return None
        own_row, path_m, row = met
        level_m, _, _ = closest_approach(first, path_m, row - own_row)
        if abs(level_m - plan.miss_m) > _TOLERANCE_M or not _comes_from_afar(first, path_m, row - own_row):
            return None
        flights.append((path_m, row))
        allowed = np.arange(len(first)) == own_row
    return Staged(plan, [(first, own_row), *flights])


def closest_approach(first: Floats, second: Floats, lag: int) -> tuple[float, Floats, int]:
    """With row i of the first at row i + lag of the second: level distance, the gap as a vector, and i."""
    begin, apart = _apart(first, second, lag)
    step = np.diff(apart, axis=0)
    share = -(apart[:-1, :2] * step[:, :2]).sum(axis=1) / (np.square(step[:, :2]).sum(axis=1) + 1e-9)
    nearest = apart[:-1] + share.clip(0, 1)[:, None] * step
    row = int(np.hypot(*nearest.T[:2]).argmin())
    return float(np.hypot(*nearest[row, :2])), nearest[row], begin + row


def _apart(first: Floats, second: Floats, lag: int) -> tuple[int, Floats]:
    begin, end = max(0, -lag), min(len(first), len(second) - lag)
    return begin, second[begin + lag : end + lag] - first[begin:end]


def _comes_from_afar(first: Floats, second: Floats, lag: int) -> bool:
    return bool((np.hypot(*_apart(first, second, lag)[1][:_CLEAR_S].T[:2]) > _CLEAR_M).all())


def _allowed(path_m: Floats, role: Role) -> Bools:
    (x, y, height), velocity = path_m.T, np.gradient(path_m, axis=0)
    seconds, track_deg = np.arange(len(path_m)), np.degrees(np.arctan2(velocity[:, 1], velocity[:, 0]))
    return role.where(x, y, height, track_deg) & (seconds >= _HISTORY_S) & (seconds < len(path_m) - 5)


def _timed(
    first: Floats, allowed: Bools, second: Floats, role: Role, plan: Plan
) -> tuple[int, Floats, int] | None:
    others_allowed = _allowed(second, role)
    near = np.linalg.norm(first[:, None, :2] - second[:, :2], axis=-1) < plan.miss_m + 2 * _MOST_BEND_M[0]
    rows, others_rows = np.nonzero(near & allowed[:, None] & others_allowed)
    options: list[tuple[float, int, int, Sequence[float]]] = []
    for lag in np.unique(others_rows - rows).tolist():
        level_m, gap, row = closest_approach(first, second, lag)
        rise_m = 0 if np.isnan(plan.vertical_m) else plan.vertical_m - gap[2]
        effort = max(abs(plan.miss_m - level_m) / _MOST_BEND_M[0], abs(rise_m) / _MOST_BEND_M[1])
        if allowed[row] and others_allowed[row + lag] and effort <= 1:
            bend_m = *(gap[:2] * (plan.miss_m / (level_m + 1e-9) - 1)), rise_m
            options.append((effort, row, lag, bend_m))
    if not options:
        return None
    _, row, lag, bend = min(options)
    bent = second + np.exp(-(((np.arange(len(second)) - row - lag) / _BEND_S) ** 2))[:, None] * bend
    return row, bent.clip(min=(-np.inf, -np.inf, 0)), row + lag


def _placed(
    first: Floats, allowed: Bools, second: Floats, role: Role, plan: Plan
) -> tuple[int, Floats, int] | None:
    if len(second) < _HISTORY_S + 15:
        return None
    rows = np.flatnonzero(allowed)
    row, others_row = int(rows[len(rows) // 2]), max(_HISTORY_S + 5, 2 * len(second) // 3)
    own, other = (path[:, 0] + 1j * path[:, 1] for path in (first, second))
    own_velocity, velocity = own[row + 1] - own[row], other[others_row + 1] - other[others_row]
    turn = np.exp(1j * (np.angle(own_velocity / velocity) + np.radians(role.crossing_deg or 0)))
    closure = velocity * turn - own_velocity
    moved = own[row] + 1j * closure / abs(closure) * plan.miss_m + (other - other[others_row]) * turn
    # It flies level, apart from the descent that ends as they meet.
    above_m = role.descent_mps * (others_row - np.arange(len(second))).clip(-5, _DESCENT_S)
    height_m = first[row, 2] + plan.vertical_m + above_m
    return (
        (row, np.column_stack([moved.real, moved.imag, height_m]), others_row) if height_m.min() > 0 else None
    )
