"""One aircraft's recent positions, behind a gate that refuses impossible ones."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from advisor.domain.motion import WINDOW_S
from advisor.domain.scene import FLYING_SPEED_MPS
from advisor.domain.units import Floats
from advisor.surveillance.legs import LegMemory

_MAX_SPEED_MPS = 350.0
_MAX_ACCELERATION_MPS2 = 10.0
_MAX_CLIMB_MPS = 50.0
_POSITION_SLACK_M = 80.0
_ALTITUDE_SLACK_M = 100.0
# A position can be stamped this much earlier or later than it was measured.
_STAMP_SLACK_S = 2.0
# This many refused fixes that agree with each other mean that the track was what was wrong.
_FIXES_TO_RESTART = 3
_FIXES_TO_CONFIRM = 3
# Two fixes closer in time than this would give a velocity that is mostly stamp error.
_MIN_SPACING_S = 0.3
# A rebroadcast or a second receiver repeats a position up to this many positions later.
_ECHO_FIXES = 20


class Fix(NamedTuple):
    time_s: float
    x_m: float
    y_m: float
    alt_m: float  # pressure altitude, or NaN
    on_ground: bool


class Track:
    def __init__(self, first: Fix) -> None:
        self.callsign: str | None = None
        self.on_ground = self.has_flown = False
        self.born_s = first.time_s
        self.legs = LegMemory()
        # The tracks that it has been seen apart from, and so can be no shadow of.
        self.strangers: set[str] = set()
        # The tracker's latest estimate, which narrows the gate once the track is confirmed.
        self.velocity_mps: tuple[float, float] | None = None
        self.last = first
        # Time, x, y and altitude of the last fix of each second, newest last. The first rows may be unused.
        self._fixes, self._count = np.full((WINDOW_S, 4), first[:4], float), 1
        self._refused: list[Fix] = []
        self._places = deque([first[1:3]], maxlen=_ECHO_FIXES)

    @property
    def confirmed(self) -> bool:
        return self._count >= _FIXES_TO_CONFIRM

    def could_reach(self, fix: Fix) -> bool:
        return _can_follow(
            self.last, fix._replace(time_s=max(fix.time_s, self.last.time_s)), self.velocity_mps
        )

    def add(self, fix: Fix) -> bool:
        """Returns False for an impossible jump."""
        if fix.time_s <= self.last.time_s or self._is_repeated(fix):
            return True
        if not _can_follow(self.last, fix, self.velocity_mps):
            self._refuse(fix)
            return False
        self._refused.clear()
        self._append(fix)
        return True

    def window(self, time_s: int) -> Floats:
        window = np.full((WINDOW_S, 4), np.nan)
        fixes = self._fixes[-self._count :].copy()
        fixes[:, 0] = time_s - fixes[:, 0]
        fixes = fixes[fixes[:, 0] < WINDOW_S]
        window[WINDOW_S - 1 - fixes[:, 0].astype(int)] = fixes
        return window

    def _append(self, fix: Fix) -> None:
        if math.ceil(fix.time_s) != math.ceil(self.last.time_s):
            # The first fix stays, or a stream of close ones would put off the second for ever.
            if self._count == 1 and fix.time_s - self.last.time_s < _MIN_SPACING_S:
                return
            self._fixes[:-1], self._count = self._fixes[1:], min(self._count + 1, WINDOW_S)
        self.last, self._fixes[-1] = fix, fix[:4]
        self._places.append(fix[1:3])

    def _is_repeated(self, fix: Fix) -> bool:
        """An aircraft in flight that repeats a position, frozen or heard twice, has told us nothing new."""
        flying = self.velocity_mps is not None and math.hypot(*self.velocity_mps) > FLYING_SPEED_MPS
        return flying and fix[1:3] in self._places

    def _refuse(self, fix: Fix) -> None:
        if self._refused and fix.time_s <= self._refused[-1].time_s:
            return
        if self._refused and not _can_follow(self._refused[-1], fix, None):
            self._refused.clear()
        self._refused.append(fix)
        if len(self._refused) == _FIXES_TO_RESTART:
            self.last, self._fixes[-1], self._count = self._refused[0], self._refused[0][:4], 1
            for later in self._refused[1:]:
                self._append(later)
            self._refused.clear()
            self.velocity_mps = None


def _can_follow(last: Fix, fix: Fix, velocity_mps: tuple[float, float] | None) -> bool:
    elapsed = fix.time_s - last.time_s
    if abs(fix.alt_m - last.alt_m) > _ALTITUDE_SLACK_M + _MAX_CLIMB_MPS * elapsed:
        return False
    dx, dy = fix.x_m - last.x_m, fix.y_m - last.y_m
    if math.hypot(dx, dy) > _POSITION_SLACK_M + _MAX_SPEED_MPS * (elapsed + _STAMP_SLACK_S / 2):
        return False
    if velocity_mps is None:
        return True
    vx, vy = velocity_mps
    slack = _POSITION_SLACK_M + math.hypot(vx, vy) * _STAMP_SLACK_S + _MAX_ACCELERATION_MPS2 * elapsed**2
    return math.hypot(dx - vx * elapsed, dy - vy * elapsed) <= slack
