"""When two paths first come within a cylinder of each other."""

import numpy as np

from advisor.domain.forecast import OFFSETS_S, STEP_S
from advisor.domain.units import Bools, Floats


def entry_times_s(relative_m: Floats, counts: Bools, horizontal_m: float, vertical_m: float) -> Floats:
    """The first moment inside the cylinder, or infinity, for relative paths (..., len(OFFSETS_S), 3).

    Solved along each segment, since two aircraft can close 900 m between points. Only the segments marked
    in `counts` (..., segments) are tested. An unknown altitude cannot rule a conflict out.
    """
    start, change = relative_m[..., :-1, :], np.diff(relative_m, axis=-2)
    enter_h, leave_h = _within(start[..., :2], change[..., :2], horizontal_m)
    enter_v, leave_v = _within(np.nan_to_num(start[..., 2:]), np.nan_to_num(change[..., 2:]), vertical_m)
    enter, leave = np.maximum(enter_h, enter_v).clip(min=0), np.minimum(leave_h, leave_v).clip(max=1)
    return np.where(counts & (enter <= leave), OFFSETS_S[:-1] + STEP_S * enter, np.inf).min(axis=-1)


def _within(start: Floats, change: Floats, radius: float) -> tuple[Floats, Floats]:
    """The range of u for which |start + u * change| <= radius; empty where it starts at infinity."""
    a = (change**2).sum(axis=-1) + 1e-12
    nearest = -(start * change).sum(axis=-1) / a
    room = radius**2 - ((start + nearest[..., None] * change) ** 2).sum(axis=-1)
    half = np.sqrt(room.clip(min=0) / a)
    return np.where(room >= 0, nearest - half, np.inf), nearest + half
