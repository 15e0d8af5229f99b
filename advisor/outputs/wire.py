"""Advisories to topics and payloads, in feet, knots and degrees."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import orjson

from advisor.domain.advisory import Advisory, Alert
from advisor.domain.airport import Airport
from advisor.domain.forecast import OFFSETS_S, Forecast
from advisor.domain.messages import Source
from advisor.domain.scene import Aircraft, Scene
from advisor.domain.units import FOOT_M, KNOT_MPS
from advisor.outputs.schema import SCHEMA, AircraftEntry, AlertPayload, Envelope, Health, TrafficPayload

LIVE_ROOT, REPLAY_ROOT = "advisor", "advisor-replay"
_HEALTH_LIFETIME_S = 15


@dataclass(frozen=True)
class Publication:
    topic: str
    payload: Mapping[str, Any] | str
    qos: int = 0
    retain: bool = False

    def body(self) -> bytes:
        return self.payload.encode() if isinstance(self.payload, str) else _json(self.payload)

    def line(self) -> bytes:
        return _json({"topic": self.topic, "payload": self.payload}) + b"\n"


class Wire:
    def __init__(self, airport: Airport, source: Source) -> None:
        self._airport = airport
        self._source: Source = source
        self.prefix = f"{LIVE_ROOT if source == 'live' else REPLAY_ROOT}/{airport.icao}"

    def status(self, word: Literal["online", "offline"]) -> Publication:
        return Publication(f"{self.prefix}/status", word, qos=1, retain=True)

    def health(self, time_s: int, health: Health) -> Publication:
        payload = {**self._envelope(time_s), "expires": time_s + _HEALTH_LIFETIME_S, **health}
        return Publication(f"{self.prefix}/health", payload, retain=True)

    def alerts(self, alerts: Iterable[Alert]) -> list[Publication]:
        return [Publication(f"{self.prefix}/alerts", self._alert(alert), qos=1) for alert in alerts]

    def advisory(self, advisory: Advisory, *, receiving: bool) -> list[Publication]:
        scene = advisory.scene
        traffic = TrafficPayload(
            **self._envelope(scene.time_s),
            receiving=receiving,
            aircraft=[
                self._aircraft(a, f, scene) for a, f in zip(scene.aircraft, advisory.forecasts, strict=True)
            ],
            active_alerts=[self._alert(alert) for alert in advisory.active_alerts],
        )
        return [
            *self.alerts(advisory.alert_changes),
            Publication(f"{self.prefix}/traffic", traffic),
            *(self._prediction(forecast, scene.time_s) for forecast in advisory.forecasts),
        ]

    def _envelope(self, time_s: int) -> Envelope:
        return Envelope(schema=SCHEMA, time=time_s, source=self._source)

    def _aircraft(self, aircraft: Aircraft, forecast: Forecast, scene: Scene) -> AircraftEntry:
        lat, lon = self._airport.to_lat_lon(aircraft.position_m).round(6).tolist()
        alt_m, measured = aircraft.position_m[2], aircraft.confirmed
        has_climb = measured and not math.isnan(alt_m)
        moving = measured and aircraft.speed_mps > 1
        return AircraftEntry(
            id=aircraft.id,
            callsign=aircraft.callsign,
            lat=lat,
            lon=lon,
            alt_ft=_feet(alt_m),
            height_ft=0 if aircraft.on_ground else _feet(alt_m - scene.conditions.field_alt_m),
            speed_kt=round(aircraft.speed_mps / KNOT_MPS) if measured else None,
            track_deg=round(self._airport.true_track_deg(aircraft.velocity_mps)) % 360 if moving else None,
            climb_fpm=_feet(aircraft.velocity_mps[2] * 60) if has_climb else None,
            leg=aircraft.leg,
            runway=aircraft.runway,
            age_s=round(aircraft.age_s, 1),
            forecaster=forecast.forecaster,
        )

    def _prediction(self, forecast: Forecast, time_s: int) -> Publication:
        feet = (forecast.paths_m[..., 2:] / FOOT_M).round()
        paths = np.concatenate([self._airport.to_lat_lon(forecast.paths_m).round(5), feet], axis=-1)
        # Rounded down, with the remainder on the likeliest: the order and the sum both survive.
        millionths = np.floor(forecast.probabilities * 1e6)
        millionths[0] += 1e6 - millionths.sum()
        payload = {
            **self._envelope(time_s),
            "id": forecast.id,
            "forecaster": forecast.forecaster,
            "offsets_s": OFFSETS_S,
            "candidates": [
                {"probability": p, "path": path} for p, path in zip(millionths / 1e6, paths, strict=True)
            ],
        }
        return Publication(f"{self.prefix}/predictions/{forecast.id}", payload)

    def _alert(self, alert: Alert) -> AlertPayload:
        return AlertPayload(
            **self._envelope(alert.time_s),
            alert_id=alert.alert_id,
            state=alert.state,
            kind=alert.kind,
            level=alert.level,
            aircraft=list(alert.aircraft),
            probability=round(alert.probability, 3),
            time_to_conflict_s=alert.time_to_conflict_s,
            expires=alert.expires_s,
            text=alert.text,
            reason=alert.reason,
        )


def _feet(metres: float) -> int | None:
    return None if math.isnan(metres) else round(metres / FOOT_M)


def _json(value: object) -> bytes:
    """NaN, an unknown altitude, becomes null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
