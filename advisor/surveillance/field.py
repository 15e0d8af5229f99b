"""What the traffic itself tells about the field: who is on it, its pressure altitude, the runway in use."""

import math

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.motion import Motion
from advisor.domain.scene import FLYING_SPEED_MPS, Conditions
from advisor.domain.units import Bools

# Weather moves the field's pressure altitude up to this far from its elevation.
WEATHER_RANGE_M = 300.0
_FIELD_ALT_LIFETIME_S = 3 * 3600
_FIELD_ALT_GAIN = 0.05
_FLOW_MEMORY_S = 900.0
# Seconds along the centre line that settle which runway is in use.
_FLOW_EVIDENCE_S = 30.0
_APRON_HALF_WIDTH_M = 450.0
_RUNWAY_HALF_WIDTH_M = 45.0
# Further out there may be other airports, whose aprons we do not know.
_NEIGHBOURHOOD_M = 8000.0
# No light aircraft rolls faster; a ground flag above this is stuck.
_MAX_ROLL_MPS = 50.0


class FieldObserver:
    def __init__(self, airport: Airport) -> None:
        self._airport = airport
        self._alt_m = airport.elevation_m
        self._alt_time_s = -math.inf
        self._flow = 0.0
        self._flow_time_s = -math.inf

    def conditions(self, time_s: int) -> Conditions:
        observed = time_s - self._alt_time_s < _FIELD_ALT_LIFETIME_S
        return Conditions(
            field_alt_m=self._alt_m if observed else self._airport.elevation_m,
            field_alt_observed=observed,
            runway_flow=self._flow * math.exp((self._flow_time_s - time_s) / _FLOW_MEMORY_S),
        )

    def observe(self, time_s: int, motion: Motion, flagged: Bools, confirmed: Bools) -> Bools:
        """Learns from this tick's aircraft, and returns which of them are on the ground."""
        before = self.conditions(time_s)
        along, across = np.abs(motion.position_m[:, :2] - self._airport.centre_m).T
        past_end = along - self._airport.runway_length_m / 2
        alt, speed = motion.position_m[:, 2], motion.speed_mps
        height = alt - before.field_alt_m
        on_field = (past_end < 150) & (across < _APRON_HALF_WIDTH_M)
        elsewhere = np.hypot(along, across) > _NEIGHBOURHOOD_M
        # Written so that an unknown altitude counts as low.
        low = ~(height > np.where(on_field & before.field_alt_observed, 120.0, WEATHER_RANGE_M))
        taxiing = (speed < FLYING_SPEED_MPS) & low & (on_field | (elsewhere & confirmed))
        rolling = (
            before.field_alt_observed
            & (past_end < 0)
            & (across < _RUNWAY_HALF_WIDTH_M)
            & (height < 10)
            & (np.abs(motion.velocity_mps[:, 2]) < 1)
        )
        on_ground = taxiing | ((rolling | (flagged & (low | elsewhere))) & (speed < _MAX_ROLL_MPS))

        fresh = confirmed & (motion.age_s < 2)
        plausible = np.abs(alt - self._airport.elevation_m) < WEATHER_RANGE_M
        standing = fresh & on_field & (taxiing | flagged) & on_ground & plausible
        if standing.any():
            gain = _FIELD_ALT_GAIN if before.field_alt_observed else 1.0
            self._alt_m = before.field_alt_m + gain * float(np.median(height[standing]))
            self._alt_time_s = time_s

        vx, vy = motion.velocity_mps[:, :2].T
        aligned = (np.abs(vx) > FLYING_SPEED_MPS) & (np.abs(vy) < 0.3 * np.abs(vx))
        using_runway = fresh & aligned & (across < 200) & (past_end < 1500) & ~(height > 200)
        evidence = float(np.sign(vx[using_runway]).sum()) / _FLOW_EVIDENCE_S
        self._flow, self._flow_time_s = min(max(before.runway_flow + evidence, -1.0), 1.0), time_s
        return on_ground
