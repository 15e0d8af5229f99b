"""What is known of the field: who is on it, its pressure altitude, the runway in use."""

import math

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.atmosphere import pressure_alt_m
from advisor.domain.messages import Weather
from advisor.domain.motion import Motion
from advisor.domain.scene import FLYING_SPEED_MPS, Conditions
from advisor.domain.units import Bools
from advisor.surveillance.wind import TrafficWind

# Weather moves the field's pressure altitude up to this far from its elevation.
WEATHER_RANGE_M = 300.0
_FIELD_ALT_LIFETIME_S = 3 * 3600
_FIELD_ALT_GAIN = 0.05
_WEATHER_LIFETIME_S = 2 * 3600
# Where no aircraft has lately been heard on the ground, those that cross the threshold tell its altitude.
_STANDING_LIFETIME_S, _THRESHOLD_HEIGHT_M, _LANDING_DESCENT_MPS = 3600, 12.0, 0.7
_RIVALRY = 0.3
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
        self._alt_time_s = self._stood_s = -math.inf
        self._flows = np.zeros(len(airport.runways))
        self._flow_time_s = -math.inf
        self.weather: Weather | None = None
        self.wind = TrafficWind(airport)

    def conditions(self, time_s: int) -> Conditions:
        observed = time_s - self._alt_time_s < _FIELD_ALT_LIFETIME_S
        alt_m, wind_mps, reported = self._alt_m if observed else self._airport.elevation_m, None, False
        if (weather := self.weather) and time_s - weather.observed_s < _WEATHER_LIFETIME_S:
            if weather.altimeter_hpa:
                alt_m, reported = pressure_alt_m(self._airport.elevation_m, weather.altimeter_hpa), True
            if weather.wind_mps is not None and (weather.wind_from_deg is not None or not weather.wind_mps):
                x, y = (-weather.wind_mps * self._airport.heading(weather.wind_from_deg or 0)).tolist()
                wind_mps = x, y
        flows = tuple((self._flows * math.exp((self._flow_time_s - time_s) / _FLOW_MEMORY_S)).tolist())
        return Conditions(alt_m, observed or reported, flows, wind_mps, self.wind.estimate(time_s), reported)

    def observe(self, time_s: int, motion: Motion, flagged: Bools, confirmed: Bools) -> Bools:
        """Learns from this tick's aircraft, and returns which of them are on the ground."""
        before, runways = self.conditions(time_s), self._airport.runways
        # These have a row for each runway.
        half_m = np.array([[runway.length_m / 2] for runway in runways])
        x, y, _ = np.array([runway.local(motion.position_m) for runway in runways]).transpose(2, 0, 1)
        vx, vy, _ = np.array([runway.turned(motion.velocity_mps) for runway in runways]).transpose(2, 0, 1)
        x, across = x - half_m, np.abs(y)
        past_end = np.abs(x) - half_m

        alt, speed, climb = motion.position_m[:, 2], motion.speed_mps, motion.velocity_mps[:, 2]
        height = alt - before.field_alt_m
        on_field = ((past_end < 150) & (across < _APRON_HALF_WIDTH_M)).any(axis=0)
        elsewhere = np.hypot(x[0], y[0]) > _NEIGHBOURHOOD_M
        # Written so that an unknown altitude counts as low.
        low = ~(height > np.where(on_field & before.field_alt_observed, 120.0, WEATHER_RANGE_M))
        taxiing = (speed < FLYING_SPEED_MPS) & low & (on_field | (elsewhere & confirmed))
        on_runway = ((past_end < 0) & (across < _RUNWAY_HALF_WIDTH_M)).any(axis=0)
        rolling = before.field_alt_observed & on_runway & (height < 10) & (np.abs(climb) < 1)
        on_ground = taxiing | ((rolling | (flagged & (low | elsewhere))) & (speed < _MAX_ROLL_MPS))

        fresh = confirmed & (motion.age_s < 2)
        plausible = fresh & (np.abs(alt - self._airport.elevation_m) < WEATHER_RANGE_M)
        aligned = (np.abs(vx) > FLYING_SPEED_MPS) & (np.abs(vy) < 0.3 * np.abs(vx))
        at_threshold = (
            aligned & (across < _RUNWAY_HALF_WIDTH_M) & (np.abs(past_end) < 80) & (x * vx < 0)
        ).any(axis=0)
        landing = plausible & at_threshold & (climb < -_LANDING_DESCENT_MPS) & (speed < _MAX_ROLL_MPS)
        if (standing := plausible & on_field & (taxiing | flagged) & on_ground).any():
            self._learn(time_s, float(np.median(alt[standing])), self._stood_s)
            self._stood_s = time_s
        elif landing.any() and time_s - self._stood_s > _STANDING_LIFETIME_S:
            self._learn(time_s, float(alt[landing].min()) - _THRESHOLD_HEIGHT_M, self._alt_time_s)

        using_runway = fresh & aligned & (across < 200) & (past_end < 1500) & ~(height > 200)
        evidence = (np.sign(vx) * using_runway).sum(axis=1) / _FLOW_EVIDENCE_S
        # Use of one runway counts against the others, so that a change shows within a few movements.
        fading = np.exp(np.abs(evidence) - np.abs(evidence).sum()) ** _RIVALRY
        self._flows, self._flow_time_s = (before.flows * fading + evidence).clip(-1, 1), time_s
        return on_ground

    def _learn(self, time_s: int, alt_m: float, last_as_good_s: float) -> None:
        known = time_s - last_as_good_s < _FIELD_ALT_LIFETIME_S
        self._alt_m += (_FIELD_ALT_GAIN if known else 1.0) * (alt_m - self._alt_m)
        self._alt_time_s = time_s
