"""When two paths first come within a cylinder of each other."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from advisor.domain.forecast import STEP_S
from advisor.domain.units import Bools, Floats


class Segments(NamedTuple):
    """Paths cut at their points. Each array is (paths, segments, ...)."""

    start_m: Floats
    change_m: Floats
    counts: Bools  # whether the segment is to be tested
    # The middle, and how far the segment reaches from it: a cheap test rules out nearly all pairs.
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    reach: NDArray[np.float32]

    @classmethod
    def of(cls, paths_m: Floats, counts: Bools | bool = True) -> "Segments":
        start, change = paths_m[:, :-1], np.diff(paths_m, axis=1)
        x, y = ((start[..., axis] + change[..., axis] / 2).astype(np.float32) for axis in (0, 1))
        reach = (np.hypot(change[..., 0], change[..., 1]) / 2 + 1).astype(np.float32)
        return cls(start, change, np.broadcast_to(counts, x.shape), x, y, reach)

    def take(self, paths: slice) -> "Segments":
        return Segments._make(array[paths] for array in self)


def entry_times_s(a: Segments, b: Segments, horizontal_m: float, vertical_m: float) -> Floats:
    """For each path of `a` and each of `b`, the first moment inside the cylinder, or infinity.

    Solved along each segment, since two aircraft can close 900 m between points. An unknown altitude
    cannot rule a conflict out.
    """
    apart = (a.x[:, None] - b.x) ** 2 + (a.y[:, None] - b.y) ** 2
    near = (apart <= (a.reach[:, None] + horizontal_m + b.reach) ** 2) & a.counts[:, None] & b.counts
    i, j, step = np.unravel_index(np.flatnonzero(near), near.shape)
    x, y, z = (a.start_m[i, step] - b.start_m[j, step]).T
    dx, dy, dz = (a.change_m[i, step] - b.change_m[j, step]).T
    enter_h, leave_h = _within(x + 1j * y, dx + 1j * dy, horizontal_m)
    enter_v, leave_v = _within(np.nan_to_num(z), np.nan_to_num(dz), vertical_m)
    enter, leave = np.maximum(enter_h, enter_v).clip(min=0), np.minimum(leave_h, leave_v).clip(max=1)
    times_s = np.full(near.shape[:2], np.inf)
    np.minimum.at(times_s, (i, j), np.where(enter <= leave, STEP_S * (step + enter), np.inf))
    return times_s


def _within(start: NDArray[Any], change: NDArray[Any], radius: float) -> tuple[Floats, Floats]:
    """The range of u for which |start + u * change| <= radius; empty where it starts at infinity."""
    square = np.abs(change) ** 2 + 1e-12
    nearest = -(start * change.conj()).real / square
    room = radius**2 - np.abs(start + nearest * change) ** 2
    half = np.sqrt(room.clip(min=0) / square)
    return np.where(room >= 0, nearest - half, np.inf), nearest + half
