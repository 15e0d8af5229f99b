"""Turns what the engine concludes into payloads, in feet, knots and degrees."""

import math
from collections.abc import Sequence

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.alert import Alert
from advisor.domain.atmosphere import INHG_HPA, altimeter_hpa
from advisor.domain.event import Event
from advisor.domain.forecast import OFFSETS_S, Forecast
from advisor.domain.health import Health
from advisor.domain.messages import Source
from advisor.domain.mute import Mute, TimedMute
from advisor.domain.scene import Aircraft, Conditions
from advisor.domain.units import FOOT_M, KNOT_MPS, RADIUS_95_SDS, Floats
from advisor.engine.step import Step
from advisor.service.payloads.candidates import candidates_of
from advisor.service.payloads.projection import Projection
from advisor.service.payloads.schema import (
    SCHEMA,
    AircraftEntry,
    AlertPayload,
    Envelope,
    EventPayload,
    HealthPayload,
    MuteEntry,
    PredictionPayload,
    TrafficPayload,
    WeatherEntry,
)
from advisor.surveillance.intentions import Intention

# These are judgements. A retained health message says nothing about the present after this long.
HEALTH_LIFETIME_S = 15
# Below this speed the direction of a velocity is noise.
_LEAST_SPEED_FOR_TRACK_MPS = 1.0
_AIRCRAFT_DECIMALS = 6
_APPROACH_DECIMALS = 5

_OFFSETS_S = OFFSETS_S.tolist()


class PayloadBuilder:
    def __init__(self, airport: Airport, source: Source) -> None:
        self._airport = airport
        self._source: Source = source
        self._projection = Projection(airport)

    def envelope(self, time_s: int) -> Envelope:
        """Gives the fields with which every payload begins."""
        return {"schema": SCHEMA, "time": time_s, "source": self._source}

    def health(self, time_s: int, health: Health) -> HealthPayload:
        return {**self.envelope(time_s), "expires": time_s + HEALTH_LIFETIME_S, **health}

    def traffic(self, step: Step, *, receiving: bool) -> TrafficPayload:
        """Lists the step's aircraft, which must have been forecast. `receiving` says that a feed is `ok`."""
        scene = step.scene
        end = scene.conditions.end_in_use
        places = self._places([aircraft.position_m for aircraft in scene.aircraft], _AIRCRAFT_DECIMALS)
        entries = [
            self._aircraft(aircraft, place, forecast, intention, scene.conditions)
            for aircraft, place, forecast, intention in zip(
                scene.aircraft, places, step.forecasts, step.intentions, strict=True
            )
        ]
        return {
            **self.envelope(scene.time_s),
            "receiving": receiving,
            "runway_in_use": None if end is None else self._airport.ends[end].name,
            "weather": self._weather(scene.conditions),
            "aircraft": entries,
            "active_alerts": self.alerts(step.alerts),
            "emergencies": [self.event(event) for event in step.emergencies],
            "mutes": [mute_entry(mute) for mute in step.mutes],
        }

    def predictions(self, time_s: int, forecasts: Sequence[Forecast]) -> list[PredictionPayload]:
        envelope = self.envelope(time_s)
        return [
            {
                **envelope,
                "id": forecast.id,
                "forecaster": forecast.forecaster,
                "offsets_s": _OFFSETS_S,
                "candidates": candidates,
            }
            for forecast, candidates in zip(
                forecasts, candidates_of(forecasts, self._projection), strict=True
            )
        ]

    def alerts(self, alerts: Sequence[Alert]) -> list[AlertPayload]:
        if not alerts:
            return []
        places = self._places([alert.closest.position_m for alert in alerts], _APPROACH_DECIMALS)
        return [self._alert(alert, place) for alert, place in zip(alerts, places, strict=True)]

    def event(self, event: Event) -> EventPayload:
        ((lat, lon),) = self._places([np.array([*event.place_m, 0.0])], _APPROACH_DECIMALS)
        return {
            **self.envelope(event.time_s),
            "kind": event.kind,
            "id": event.id,
            "callsign": event.callsign,
            "text": event.text,
            "lat": lat,
            "lon": lon,
            "emergency": event.emergency,
            "squawk": event.squawk,
            "test": event.kind == "test",
        }

    def _places(self, positions_m: Sequence[Floats], decimals: int) -> list[list[float]]:
        """Gives latitudes and longitudes. One projection for all costs far less than one for each."""
        degrees = self._projection.to_lat_lon(np.array(positions_m).reshape(-1, 3))
        return degrees.round(decimals).tolist()

    def _weather(self, conditions: Conditions) -> WeatherEntry:
        weather: WeatherEntry = {
            "altimeter_inhg": None,
            "altimeter_source": None,
            "wind_from_deg": None,
            "wind_kt": None,
            "wind_source": None,
        }
        if conditions.field_alt_observed:
            setting_hpa = altimeter_hpa(self._airport.elevation_m, conditions.field_alt_m)
            weather["altimeter_inhg"] = round(setting_hpa / INHG_HPA, 2)
            weather["altimeter_source"] = "traffic"
        if conditions.altimeter_reported:
            weather["altimeter_source"] = "metar"

        wind_mps = conditions.wind_mps or conditions.traffic_wind_mps
        if wind_mps:
            x_mps, y_mps = wind_mps
            weather["wind_source"] = "metar" if conditions.wind_mps else "traffic"
            weather["wind_kt"] = round(math.hypot(x_mps, y_mps) / KNOT_MPS)
            if weather["wind_kt"]:
                weather["wind_from_deg"] = self._true_direction_deg(-x_mps, -y_mps)
        return weather

    def _aircraft(
        self,
        aircraft: Aircraft,
        place: Sequence[float],
        forecast: Forecast,
        intention: Intention | None,
        conditions: Conditions,
    ) -> AircraftEntry:
        lat, lon = place
        alt_m = aircraft.position_m.item(2)
        speed_kt = None
        track_deg = None
        climb_fpm = None
        if aircraft.has_velocity:
            x_mps, y_mps, climb_mps = aircraft.velocity_mps.tolist()
            speed_mps = math.hypot(x_mps, y_mps)
            speed_kt = round(speed_mps / KNOT_MPS)
            if speed_mps > _LEAST_SPEED_FOR_TRACK_MPS:
                track_deg = self._true_direction_deg(x_mps, y_mps)
            if not math.isnan(alt_m):
                climb_fpm = _feet(climb_mps * 60)
        return {
            "id": aircraft.id,
            "callsign": aircraft.callsign,
            "lat": lat,
            "lon": lon,
            "alt_ft": _feet(alt_m),
            "height_ft": 0 if aircraft.on_ground else _feet(alt_m - conditions.field_alt_m),
            "speed_kt": speed_kt,
            "track_deg": track_deg,
            "climb_fpm": climb_fpm,
            "leg": aircraft.leg,
            "runway": aircraft.runway,
            "next_leg": intention.leg if intention else None,
            "next_leg_probability": round(intention.probability, 2) if intention else None,
            "age_s": round(aircraft.age_s, 1),
            "forecaster": forecast.forecaster,
            "state": aircraft.state,
            "uncertainty_ft": round(RADIUS_95_SDS * aircraft.position_sd_m / FOOT_M),
            "category": aircraft.category,
            "squawk": aircraft.squawk,
            "emergency": aircraft.emergency,
            "source_kind": aircraft.source_kind,
        }

    def _alert(self, alert: Alert, place: Sequence[float]) -> AlertPayload:
        lat, lon = place
        closest = alert.closest
        return {
            **self.envelope(alert.time_s),
            "alert_id": alert.alert_id,
            "state": alert.state,
            "kind": alert.kind,
            "level": alert.level,
            "aircraft": list(alert.aircraft),
            "probability": round(alert.probability, 3),
            "time_to_conflict_s": alert.time_to_conflict_s,
            "expires": alert.expires_s,
            "text": alert.text,
            "closest_approach": {
                "time": closest.time_s,
                "lat": lat,
                "lon": lon,
                "alt_ft": _feet(closest.position_m.item(2)),
                "horizontal_ft": _feet(closest.horizontal_m),
                "vertical_ft": _feet(closest.vertical_m),
            },
            "reason": alert.reason,
            "data_age_s": round(alert.data_age_s, 1),
            "test": alert.is_test,
        }

    def _true_direction_deg(self, x: float, y: float) -> int:
        return round(self._airport.true_track_deg((x, y))) % 360


def mute_entry(mute: Mute) -> MuteEntry:
    timed = mute if isinstance(mute, TimedMute) else None
    return {
        "id": timed.id if timed else None,
        "until": timed.until_s if timed else None,
        "aircraft": list(mute.aircraft),
        "others": list(mute.others),
        "text": mute.text,
        "reason": mute.reason,
    }


def _feet(metres: float) -> int | None:
    return None if math.isnan(metres) else round(metres / FOOT_M)
