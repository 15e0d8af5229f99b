"""Geometry of a path, which is an array with a row of x, y and height in metres for each second.

Flights are made in the pattern's frame, in which every traffic pattern looks the same. There x points in the
direction of take-off, y points to the side on which the pattern lies, and z is the height above the field.
The landing threshold is at THRESHOLD_X_M, so that at KBTP the origin is the runway's centre.
"""

import numpy as np

from advisor.domain.airport import KBTP, Airport
from advisor.domain.units import Bools, Floats

THRESHOLD_X_M = -KBTP.runway_length_m / 2


def level_norm(vectors: Floats) -> Floats:
    """Gives the length of each vector over the ground, which leaves out its height."""
    return np.hypot(vectors[..., 0], vectors[..., 1])


def distance_flown_m(path_m: Floats) -> float:
    """Gives the length of a path over the ground."""
    return float(level_norm(np.diff(path_m, axis=0)).sum())


def interpolated(rows: Floats, *, known_s: Floats, wanted_s: Floats) -> Floats:
    """Takes rows at the known times, and gives rows at the wanted ones, along straight lines."""
    return np.column_stack([np.interp(wanted_s, known_s, column) for column in rows.T])


def seconds_of(path_m: Floats) -> Floats:
    """Gives the time of each row, counted from the first."""
    return np.arange(len(path_m), dtype=float)


def resampled(rows: Floats, points: int) -> Floats:
    """Gives this many evenly timed rows, whatever the duration. FACT's paper calls it adaptive resampling."""
    return interpolated(rows, known_s=seconds_of(rows), wanted_s=np.linspace(0, len(rows) - 1, points))


def above_ground(path_m: Floats) -> Floats:
    """Lifts any part of a path that lies below the field."""
    return path_m.clip(min=(-np.inf, -np.inf, 0))


def axis_signs(airport: Airport, runway: int) -> Floats:
    """Gives the factors that turn a vector in the airport's frame into one in a main end's, and back."""
    forward = 1.0 if runway == 0 else -1.0
    toward_pattern = forward * airport.ends[runway].pattern_side
    return np.array([forward, toward_pattern, 1.0])


def true_runs(mask: Bools) -> list[list[int]]:
    """Gives the first index of each run of true values, and the index after its last."""
    padded = np.concatenate([[False], mask, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()


def paced_rows(steps_m: Floats, speeds_mps: Floats) -> Floats:
    """Gives the row reached at each second, from the lengths of a path's steps and a speed for each row."""
    times_s = np.concatenate([[0], np.cumsum(2 * steps_m / (speeds_mps[1:] + speeds_mps[:-1]))])
    seconds = max(round(times_s[-1]), 2)
    return np.interp(np.linspace(0, times_s[-1], seconds + 1), times_s, np.arange(len(times_s)))


def rows_at(path_m: Floats, rows: Floats) -> Floats:
    """Gives the path between its rows, on a cubic curve, since a chord would cut each turn unevenly."""
    before = rows.astype(int).clip(max=len(path_m) - 2)
    share = (rows - before)[:, None]
    tangents_m = np.gradient(path_m, axis=0)
    step_m = path_m[before + 1] - path_m[before]
    bulge_m = (1 - share) * (tangents_m[before] - step_m) + share * (step_m - tangents_m[before + 1])
    return path_m[before] + share * (step_m + (1 - share) * bulge_m)
