"""Flies a generated flight as a slower or a faster aircraft would, and in a wind.

Every constant here is a judgement.
"""

import numpy as np

from advisor.domain.units import Floats
from advisor.synthetic.paths import THRESHOLD_X_M, level_norm, paced_rows, rows_at

# The median speed of a trainer's flight near the field, and of a faster single's or a twin's, with the spread
# of their logarithms.
_TRAINER_MPS = 39.0
_FASTER_MPS = 57.0
_SPEED_SPREAD = 0.06
_LEAST_SCALE = 0.5
_MOST_SCALE = 1.7
# At the surface the wind has its stated speed. It is this much stronger from the second of these up.
_GAIN_ALOFT = 1.3
_ALOFT_M = 200.0
_LEAST_GROUND_SPEED_MPS = 8.0
# Real flights already had about this much wind down the runway, so that is taken out.
_RECORDED_HEADWIND_MPS = 2.5


def as_flown_by(path_m: Floats, rng: np.random.Generator, *, is_faster: bool) -> Floats:
    """A faster aircraft flies a larger pattern in the same time, so its rates of turn and climb stay real."""
    wanted_mps = (_FASTER_MPS if is_faster else _TRAINER_MPS) * rng.lognormal(0, _SPEED_SPREAD)
    scale = np.clip(wanted_mps / np.median(level_norm(np.diff(path_m, axis=0))), _LEAST_SCALE, _MOST_SCALE)
    threshold_m = np.array([THRESHOLD_X_M, 0, 0])
    return threshold_m + (path_m - threshold_m) * (scale, scale, 1)


def in_wind(path_m: Floats, wind_mps: complex) -> Floats:
    """Pilots head into a wind so as to keep their track, so only the speed over the ground changes."""
    steps_m = np.gradient(path_m[:, 0] + 1j * path_m[:, 1])
    airspeeds_mps = np.abs(steps_m)
    gains = np.interp(path_m[:, 2], (0, _ALOFT_M), (1, _GAIN_ALOFT))
    # Its parts are the tailwind and the crosswind.
    felt_mps = gains * (wind_mps + _RECORDED_HEADWIND_MPS) * np.exp(-1j * np.angle(steps_m))
    speeds_mps = felt_mps.real + np.sqrt((airspeeds_mps**2 - felt_mps.imag**2).clip(min=0))
    lengths_m = level_norm(np.diff(path_m, axis=0))
    return rows_at(path_m, paced_rows(lengths_m, speeds_mps.clip(min=_LEAST_GROUND_SPEED_MPS)))
