"""Holds paths to what an aircraft can fly. Nearly all of the model's paths pass unchanged."""

import numpy as np

from advisor.domain.forecast import STEP_S
from advisor.domain.scene import FLYING_SPEED_MPS
from advisor.domain.units import Floats

MAX_SPEED_MPS = 150.0
MAX_ACCELERATION_MPS2 = 3.0
# A level turn at 45 degrees of bank.
MAX_TURNING_MPS2 = 9.81
MAX_CLIMB_MPS = 20.0
# Higher than this an aircraft keeps flying speed, unless it is already slower, as a helicopter may be.
ALOFT_M = 100.0
# Until an aircraft has been seen on the field, the weather may put it this far from its elevation.
_FIELD_DOUBT_M = 200.0
# From this far inside the edge, a path that is more likely than this keeps this share of its best speed.
_EDGE_M, _LIKELY, _PACE = 700.0, 0.1, 0.85


def flyable(
    paths_m: Floats, velocity_mps: Floats, field_alt_m: Floats | float, field_alt_observed: Floats | bool
) -> Floats:
    """Limits (N, K, offsets, 3) paths step by step. What follows a limited step keeps its shape."""
    steps_mps = np.diff(paths_m, axis=2) / STEP_S
    rise_m = steps_mps[..., 2].clip(-MAX_CLIMB_MPS, MAX_CLIMB_MPS).cumsum(axis=2) * STEP_S
    alt_m = above_ground(paths_m[..., :1, 2] + _from_zero(rise_m), field_alt_m, field_alt_observed)
    aloft = np.minimum(alt_m[..., 1:], alt_m[..., :-1]) > field_alt_m + ALOFT_M + _doubt_m(field_alt_observed)
    velocity = velocity_mps[:, :1] + 1j * velocity_mps[:, 1:2]
    # One report gives no velocity, and so no limit on the first step.
    known = np.abs(velocity) > 0
    hovering = known & (np.abs(velocity) < FLYING_SPEED_MPS) & aloft[:, :1, 0]
    slowest = aloft * np.where(hovering, 0, FLYING_SPEED_MPS)[..., None]

    wanted = steps_mps[..., 0] + 1j * steps_mps[..., 1]
    speeds, tracks = np.abs(wanted).clip(slowest, MAX_SPEED_MPS), np.angle(wanted)
    speed, track = (
        np.where(known, np.abs(velocity), speeds[..., 0]),
        np.where(known, np.angle(velocity), tracks[..., 0]),
    )
    speeds, tracks = (
        np.concatenate([now[..., None], then], axis=-1) for now, then in ((speed, speeds), (track, tracks))
    )
    wanted_speeds, wanted_tracks, change = (
        speeds[..., 1:].copy(),
        tracks[..., 1:].copy(),
        MAX_ACCELERATION_MPS2 * STEP_S,
    )
    # Each pass limits all steps by the ones before. It settles at least one more, and usually all.
    for _ in range(wanted.shape[2]):
        speed = wanted_speeds.clip(speeds[..., :-1] - change, speeds[..., :-1] + change)
        widest = MAX_TURNING_MPS2 * STEP_S / (np.maximum(speed, speeds[..., :-1]) + 1e-9)
        turn = wanted_tracks - tracks[..., :-1]
        turn -= 2 * np.pi * np.rint(turn / (2 * np.pi))
        track = wanted_tracks + (turn.clip(-widest, widest) - turn)
        if np.array_equal(speed, speeds[..., 1:]) and np.array_equal(track, tracks[..., 1:]):
            break
        speeds[..., 1:], tracks[..., 1:] = speed, track
    moved_m = _from_zero((speed * np.exp(1j * track)).cumsum(axis=2) * STEP_S)
    return np.stack([paths_m[..., :1, 0] + moved_m.real, paths_m[..., :1, 1] + moved_m.imag, alt_m], axis=-1)


def keep_pace(paths_m: Floats, probabilities: Floats, radius_m: float) -> Floats:
    """Likely paths that leave the recorded airspace fly on. TrajAir parks departures at its edge."""
    steps_m, out_m = np.diff(paths_m, axis=2), np.hypot(paths_m[..., 0], paths_m[..., 1])
    leaving = (out_m[..., 1:] > radius_m - _EDGE_M) & (out_m[..., 1:] > out_m[..., :-1])
    leaving &= probabilities[..., None] > _LIKELY
    if not leaving.any():
        return paths_m
    length_m = np.hypot(steps_m[..., 0], steps_m[..., 1]) + 1e-9
    steps_m[..., :2] *= (_PACE * leaving * np.maximum.accumulate(length_m, axis=2) / length_m).clip(min=1)[
        ..., None
    ]
    return np.concatenate([paths_m[:, :, :1], steps_m], axis=2).cumsum(axis=2)


def above_ground(alt_m: Floats, field_alt_m: Floats | float, field_alt_observed: Floats | bool) -> Floats:
    """Levels off (..., offsets) altitudes at the field, or at their start if that is lower."""
    return np.maximum(alt_m, np.minimum(alt_m[..., :1], field_alt_m - _doubt_m(field_alt_observed)))


def _doubt_m(field_alt_observed: Floats | bool) -> Floats:
    return np.where(field_alt_observed, 0, _FIELD_DOUBT_M)


def _from_zero(values: Floats) -> Floats:
    return np.concatenate([np.zeros_like(values[..., :1]), values], axis=-1)
