"""Scores the forecasts as their futures arrive, and leans on physics where the model does worse than it."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.forecast import STEP_S, Forecast
from advisor.domain.scene import FLYING_SPEED_MPS, Aircraft, Scene
from advisor.domain.units import Floats
from advisor.forecast.kinematic import KinematicForecaster, with_line

Zone = Literal["pattern", "around"]
ZONES: tuple[Zone, ...] = get_args(Zone)
AHEAD_S = 60
SAMPLE_EVERY_S = 10
_PATTERN_M = 4000.0, 500.0  # radius and height
_FRESH_S, _LATE_S = 2, 5
# Each zone's figures are those of its latest so many forecasts.
_REMEMBERED = 600
# One odd aircraft is no evidence against the model. It must be this much worse, over this many.
_WORSE, _LEAST_FORECASTS, _LEAST_AIRCRAFT = 1.1, 100, 5


class Outcome(NamedTuple):
    """Level distances from where the aircraft was, AHEAD_S after the forecast."""

    id: str
    zone: Zone
    likeliest_m: float
    best_m: float
    line_m: float


@dataclass
class ZoneScore:
    outcomes: deque[Outcome] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    # The means of the three distances.
    means_m: tuple[float, ...] = ()
    leaning: bool = False

    def add(self, outcomes: Sequence[Outcome]) -> None:
        self.outcomes.extend(outcomes)
        likeliest_m, _, line_m = self.means_m = tuple(
            np.mean([o[2:] for o in self.outcomes], axis=0).tolist()
        )
        enough = (
            len(self.outcomes) >= _LEAST_FORECASTS and len({o.id for o in self.outcomes}) >= _LEAST_AIRCRAFT
        )
        self.leaning = enough and likeliest_m > line_m * (1 if self.leaning else _WORSE)


class _Pending(NamedTuple):
    due_s: int
    zone: Zone
    # At AHEAD_S and one step later, since a sparse feed may have no report at that second. The line is last.
    places_m: Floats


class Scorekeeper:
    def __init__(self, airport: Airport) -> None:
        self._centre_m = airport.centre_m.tolist()
        self.zones = {zone: ZoneScore() for zone in ZONES}
        self.latest: list[Outcome] = []
        self._pending: dict[str, deque[_Pending]] = {}

    def observe(self, scene: Scene) -> None:
        now, self.latest = scene.time_s, []
        for aircraft in scene.aircraft:
            self._settle(aircraft, now)
        if now % SAMPLE_EVERY_S == 0:
            self._pending = {
                id: own for id, own in self._pending.items() if own and own[-1].due_s + _LATE_S >= now
            }
        for zone in {outcome.zone for outcome in self.latest}:
            self.zones[zone].add([outcome for outcome in self.latest if outcome.zone == zone])

    def step(self, scene: Scene, forecasts: Sequence[Forecast]) -> tuple[Forecast, ...]:
        """It is always the model's own forecasts that are scored, so it can earn its place back."""
        now, leaned = scene.time_s, []
        for aircraft, forecast in zip(scene.aircraft, forecasts, strict=True):
            if len(forecast.paths_m) > 1 and aircraft.speed_mps > FLYING_SPEED_MPS and not aircraft.on_ground:
                zone, sampled = self._zone(aircraft, scene), now % SAMPLE_EVERY_S == 0 and aircraft.confirmed
                if sampled or self.zones[zone].leaning:
                    line = KinematicForecaster().forecast_one(aircraft, scene.conditions)
                    if sampled and aircraft.age_s < _LATE_S:
                        then = np.concatenate([forecast.paths_m, line.paths_m])[:, AHEAD_S // STEP_S :][
                            :, :2, :2
                        ]
                        self._pending.setdefault(aircraft.id, deque()).append(
                            _Pending(now + AHEAD_S, zone, then)
                        )
                    forecast = with_line(forecast, line) if self.zones[zone].leaning else forecast
            leaned.append(forecast)
        return tuple(leaned)

    def _settle(self, aircraft: Aircraft, now: int) -> None:
        own = self._pending.get(aircraft.id)
        while own and own[0].due_s + _LATE_S < now:
            own.popleft()
        if own and own[0].due_s <= now and aircraft.age_s < _FRESH_S:
            due_s, zone, places_m = own.popleft()
            places_m = places_m[:, 0] + (now - due_s) / STEP_S * (places_m[:, 1] - places_m[:, 0])
            *model, line = np.hypot(*(places_m - aircraft.position_m[:2]).T).tolist()
            self.latest.append(Outcome(aircraft.id, zone, model[0], min(model), line))

    def _zone(self, aircraft: Aircraft, scene: Scene) -> Zone:
        x, y, alt_m = aircraft.position_m.tolist()
        near = math.dist((x, y), self._centre_m) < _PATTERN_M[0]
        return "pattern" if near and alt_m - scene.conditions.field_alt_m < _PATTERN_M[1] else "around"
