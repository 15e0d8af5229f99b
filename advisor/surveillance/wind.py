"""The wind as the traffic shows it: an aircraft that turns at a steady airspeed changes its ground speed."""

import math

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.motion import WINDOW_S, Motion, estimate_motion
from advisor.domain.units import Floats

_EVERY_S = 10
_LOOK_BACK_S = 25
_MEMORY_S = 3600.0
_SPEEDS_MPS = 28.0, 75.0
# Pilots change their airspeed as they level off and descend, and most of all near the ground.
_LEAST_HEIGHT_M, _STEADY_CLIMB_MPS = 150.0, 1.5
_WILDEST_CHANGE_MPS = 15.0
# In squared changes of direction: about that of three right angles each way.
_ENOUGH = 3.0


class TrafficWind:
    def __init__(self, airport: Airport) -> None:
        self._elevation_m = airport.elevation_m
        # The normal equations of: change of ground speed = wind . change of direction.
        self._weight, self._sum, self._time_s = np.zeros((2, 2)), np.zeros(2), -math.inf
        self._wind_mps, self._evidence = (0.0, 0.0), 0.0

    def estimate(self, time_s: int) -> tuple[float, float] | None:
        return self._wind_mps if self._evidence * self._fading(time_s) >= _ENOUGH else None

    def observe(self, time_s: int, windows: Floats, motion: Motion) -> None:
        if time_s % _EVERY_S:
            return
        earlier = windows.copy()
        earlier[:, WINDOW_S - _LOOK_BACK_S :] = np.nan
        earlier[..., 0] -= _LOOK_BACK_S
        heard = (~np.isnan(earlier[..., 0])).sum(axis=1) >= 4
        usable = heard & (motion.age_s < 3) & (motion.position_m[:, 2] > self._elevation_m + _LEAST_HEIGHT_M)
        if not usable.any():
            return
        velocity = np.stack([estimate_motion(earlier[usable]).velocity_mps, motion.velocity_mps[usable]])
        speed = np.hypot(velocity[..., 0], velocity[..., 1]) + 1e-9
        turned = np.diff(velocity[..., :2] / speed[..., None], axis=0)[0]
        faster, steeper = speed[1] - speed[0], velocity[1, :, 2] - velocity[0, :, 2]
        steady = (np.abs(steeper) < _STEADY_CLIMB_MPS) & (np.abs(faster) < _WILDEST_CHANGE_MPS)
        steady &= (speed.min(axis=0) > _SPEEDS_MPS[0]) & (speed.max(axis=0) < _SPEEDS_MPS[1])
        fading, self._time_s = self._fading(time_s), time_s
        self._weight = fading * self._weight + turned[steady].T @ turned[steady]
        self._sum = fading * self._sum + turned[steady].T @ faster[steady]
        self._evidence = float(np.linalg.eigvalsh(self._weight)[0])
        x, y = np.linalg.solve(self._weight + _ENOUGH * np.eye(2), self._sum).tolist()
        self._wind_mps = x, y

    def _fading(self, time_s: int) -> float:
        return math.exp((self._time_s - time_s) / _MEMORY_S)
