"""The payloads as they go over the wire. docs/mqtt.md describes each field."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired

from pydantic import TypeAdapter

# pydantic, which checks received payloads, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from advisor.domain.alert import AlertKind, AlertLevel, AlertState, ClearReason
from advisor.domain.event import EventKind
from advisor.domain.health import Health
from advisor.domain.messages import Emergency, Source, SourceKind
from advisor.domain.scene import FlightState

SCHEMA = 1
# The first part of each topic. Replays have their own, so that a test never sounds a real alarm.
LIVE_ROOT = "advisor"
REPLAY_ROOT = "advisor-replay"

WeatherSource = Literal["metar", "traffic"]


class Envelope(TypedDict):
    schema: int
    time: int
    source: Source


class AircraftEntry(TypedDict):
    id: str
    callsign: str | None
    lat: float
    lon: float
    alt_ft: int | None
    height_ft: int | None
    speed_kt: int | None
    track_deg: int | None
    climb_fpm: int | None
    leg: str
    runway: str | None
    next_leg: str | None
    next_leg_probability: float | None
    age_s: float
    forecaster: str
    # Payloads of earlier releases lack these.
    state: NotRequired[FlightState]
    uncertainty_ft: NotRequired[int]
    category: NotRequired[str | None]
    squawk: NotRequired[str | None]
    emergency: NotRequired[Emergency | None]
    source_kind: NotRequired[SourceKind | None]


class ClosestApproach(TypedDict):
    time: int
    lat: float
    lon: float
    alt_ft: int | None
    horizontal_ft: int | None
    vertical_ft: int | None


class AlertPayload(Envelope):
    alert_id: str
    state: AlertState
    kind: AlertKind
    level: AlertLevel
    aircraft: list[str]
    probability: float
    time_to_conflict_s: int
    expires: int
    text: str
    closest_approach: ClosestApproach
    reason: ClearReason | None
    data_age_s: NotRequired[float]
    test: NotRequired[bool]


class EventPayload(Envelope):
    kind: EventKind
    id: str
    callsign: str | None
    text: str
    lat: float
    lon: float
    emergency: Emergency | None
    squawk: str | None
    test: bool


class MuteEntry(TypedDict):
    # A standing exception has no id and no end.
    id: str | None
    until: int | None
    aircraft: list[str]
    others: list[str]
    text: str
    reason: str


class WeatherEntry(TypedDict):
    altimeter_inhg: float | None
    altimeter_source: WeatherSource | None
    wind_from_deg: int | None
    wind_kt: int | None
    wind_source: WeatherSource | None


class Candidate(TypedDict):
    probability: float
    path: list[tuple[float, float, float | None]]


class PredictionPayload(Envelope):
    id: str
    forecaster: str
    offsets_s: list[int]
    candidates: Sequence[Candidate]


class TrafficPayload(Envelope):
    receiving: bool
    runway_in_use: str | None
    weather: NotRequired[WeatherEntry]
    aircraft: list[AircraftEntry]
    active_alerts: list[AlertPayload]
    emergencies: NotRequired[list[EventPayload]]
    mutes: NotRequired[list[MuteEntry]]


class HealthPayload(Envelope, Health):
    expires: int


def json_schemas() -> dict[str, dict[str, Any]]:
    """Gives the JSON Schema of each payload, by the name of its topic."""
    payloads = {
        "traffic": TrafficPayload,
        "predictions": PredictionPayload,
        "alerts": AlertPayload,
        "events": EventPayload,
        "health": HealthPayload,
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {topic: dialect | TypeAdapter(payload).json_schema() for topic, payload in payloads.items()}
