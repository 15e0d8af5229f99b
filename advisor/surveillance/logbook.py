"""Where an aircraft has been in the last minutes. Pilots who fly circuits tend to repeat the last one."""

import numpy as np

from advisor.domain.forecast import HORIZON_S, OFFSETS_S
from advisor.domain.units import Floats

MEMORY_S = 1200
_EVERY_S = 2
# Two moments are alike when place and velocity differ by about this much; older ones count for less.
_ALIKE = np.array([600.0, 600.0, 150.0, 20.0, 20.0])
_UNLIKE = 6.0


class Logbook:
    def __init__(self, time_s: int) -> None:
        self.first_s = self.last_s = time_s
        self._rows = np.empty((0, 6))  # time, x, y, altitude, and velocity in x and y

    def note(self, time_s: int, position_m: Floats, velocity_mps: Floats) -> None:
        if time_s - self.last_s >= _EVERY_S:
            recent = self._rows[self._rows[:, 0].searchsorted(time_s - MEMORY_S) :]
            self._rows = np.vstack([recent, (time_s, *position_m, *velocity_mps[:2])])
            self.last_s = time_s

    def precedent(self, time_s: int, position_m: Floats, velocity_mps: Floats) -> Floats:
        """The path that followed the most similar earlier moment, at a forecast's offsets; NaN if none."""
        times = self._rows[:, 0]
        earlier = self._rows[: times.searchsorted(self.last_s - HORIZON_S, "right")]
        if len(earlier):
            difference = (earlier[:, 1:] - (*position_m, *velocity_mps[:2])) / _ALIKE
            cost = np.nansum(difference**2, axis=1) + (time_s - earlier[:, 0]) / MEMORY_S
            if cost.min() < _UNLIKE:
                then = earlier[cost.argmin(), 0] + OFFSETS_S
                return np.column_stack([np.interp(then, times, self._rows[:, axis]) for axis in (1, 2, 3)])
        return np.full((len(OFFSETS_S), 3), np.nan)
