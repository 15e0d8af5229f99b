"""The 40 s window of an aircraft, and the position and velocity that follow from it.

A window is (WINDOW_S, 4): one row a second, oldest first, of age in seconds, x, y and pressure
altitude in metres. A second with no report is all NaN; an unknown altitude is NaN alone.
"""

from dataclasses import dataclass

import numpy as np

from advisor.domain.units import Floats

WINDOW_S = 40
# Time stamps jitter by half a second, so a velocity needs several reports.
_HORIZONTAL_FIT_S = 4.5
# Altitude comes in steps of up to 100 ft and needs more.
_VERTICAL_FIT_S = 9.0
_TURN_BASELINE_S = 6.0
_MAX_LAG_S = 6.0
_MAX_TURN_RADPS = np.radians(10)
_MIN_TURNING_SPEED_MPS = 10.0
# Positions have gone on this long without an altitude: it is unknown.
_ALTITUDE_LIFETIME_S = 10.0


@dataclass(frozen=True)
class Motion:
    """The state of N aircraft at the tick, coasted from their last reports."""

    position_m: Floats  # (N, 3); altitude is NaN where unknown
    velocity_mps: Floats  # (N, 3); zero until there are two reports
    turn_radps: Floats  # (N,); positive to the left
    age_s: Floats  # (N,) since the last report

    @property
    def speed_mps(self) -> Floats:
        return np.hypot(self.velocity_mps[:, 0], self.velocity_mps[:, 1])


def reports_in(window: Floats) -> Floats:
    """The rows that hold a report, newest first."""
    return window[~np.isnan(window[:, 0])][::-1]


def estimate_motion(windows: Floats) -> Motion:
    """Every window of (N, WINDOW_S, 4) holds at least one report."""
    ages = np.nan_to_num(windows[..., 0], nan=np.inf)
    age = ages.min(axis=1)
    xy, velocity, fit_age = _fit_line(ages, windows[..., 1:3], age, _HORIZONTAL_FIT_S)
    _, earlier, earlier_age = _fit_line(ages, windows[..., 1:3], age + _TURN_BASELINE_S, _HORIZONTAL_FIT_S)
    cross = earlier[:, 0] * velocity[:, 1] - earlier[:, 1] * velocity[:, 0]
    turn = np.arctan2(cross, (earlier * velocity).sum(axis=1)) / np.maximum(earlier_age - fit_age, 2.0)
    turn = turn.clip(-_MAX_TURN_RADPS, _MAX_TURN_RADPS) * (np.hypot(*velocity.T) > _MIN_TURNING_SPEED_MPS)
    # A fitted line shows the track of a few seconds ago; in a turn the aircraft has come round since.
    caught_up = (velocity[:, 0] + 1j * velocity[:, 1]) * np.exp(
        1j * turn * (fit_age - age).clip(0, _MAX_LAG_S)
    )

    alt_ages = np.where(np.isnan(windows[..., 3]), np.inf, ages)
    alt_age = alt_ages.min(axis=1).clip(max=2 * WINDOW_S)
    # One step between two reports is not yet a climb.
    damping_s2 = 6 / np.isfinite(alt_ages).sum(axis=1).clip(min=1)
    alt, climb, _ = _fit_line(alt_ages, windows[..., 3:], alt_age, _VERTICAL_FIT_S, damping_s2)
    unknown = alt_age - age > _ALTITUDE_LIFETIME_S
    alt[unknown], climb[unknown] = np.nan, 0.0

    velocity = np.column_stack([caught_up.real, caught_up.imag, climb])
    return Motion(np.hstack([xy, alt]) + velocity * age[:, None], velocity, turn, age)


def _fit_line(
    ages: Floats, values: Floats, around_s: Floats, width_s: float, damping_s2: Floats | float = 0.0
) -> tuple[Floats, Floats, Floats]:
    """Weighted least squares: the value at age `around_s`, its rate, and the age that the rate describes."""
    time = around_s[:, None] - ages
    # Long tails, so that two reports far apart still give a velocity.
    weight = 1 / (1 + (time / width_s) ** 2) ** 3
    weight /= weight.sum(axis=1, keepdims=True) + 1e-30
    time, values = np.where(weight > 0, time, 0.0), np.where(np.isnan(values), 0.0, values)
    mean_time = (weight * time).sum(axis=1)
    time = time - mean_time[:, None]
    mean = (weight[:, None] @ values)[:, 0]
    spread = (weight * time**2).sum(axis=1) + damping_s2 + 1e-6
    rate = ((weight * time)[:, None] @ (values - mean[:, None]))[:, 0] / spread[:, None]
    skew = (weight * time * time * time).sum(axis=1) / (2 * spread)
    return mean - rate * mean_time[:, None], rate, around_s - mean_time - skew
