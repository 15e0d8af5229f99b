"""Feed time: the wall clock, shifted by under half a second so that its seconds are the receiver's."""

import math
import time
from collections.abc import Callable

# A source's stamp is believed while it is no further ahead of its arrival, or behind it, than this.
_MAX_AHEAD_S, _MAX_BEHIND_S = 1.0, 10.0
# Faster than any crystal drifts, and too slow to hide a backlog.
_SLEW = 300e-6
_USUAL_DELAY_S = 1.0


class FeedClock:
    def __init__(self, wall: Callable[[], float] = time.time) -> None:
        self._wall = wall
        self._shift_s = 0.0

    def now_s(self) -> float:
        return self._wall() + self._shift_s

    def align(self, source_time_s: float) -> None:
        """Ticks then cut the stream where a replay of it would."""
        self._shift_s = math.remainder(source_time_s - self._wall(), 1.0)


class Stamper:
    """Maps one connection's own time stamps onto feed time.

    The source's clock spaces messages better than their arrival does, but it may count from any moment,
    drift, restart, or be missing.
    """

    def __init__(self, clock: FeedClock, *, leads: bool) -> None:
        self._clock, self._leads = clock, leads
        self._offset_s = math.nan
        self._arrived_s = 0.0

    def stamp(self, source_time_s: float) -> float:
        if math.isnan(source_time_s):
            return self._clock.now_s()
        if self._leads and math.isnan(self._offset_s):
            self._clock.align(source_time_s)
            self._offset_s = round(self._clock.now_s() - source_time_s)
        now_s = self._clock.now_s()
        delay_s = now_s - (source_time_s + self._offset_s)
        if not -_MAX_AHEAD_S <= delay_s <= _MAX_BEHIND_S:
            self._offset_s = now_s - source_time_s
        elif delay_s > _USUAL_DELAY_S:
            self._offset_s += min(delay_s - _USUAL_DELAY_S, _SLEW * max(now_s - self._arrived_s, 0))
        self._arrived_s = now_s
        return source_time_s + self._offset_s
