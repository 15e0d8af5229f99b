"""The payloads as they go over the wire. docs/mqtt.md describes each field."""

from typing import Literal

# pydantic, which checks received payloads, needs this TypedDict before Python 3.12.
from typing_extensions import TypedDict

from advisor.domain.advisory import AlertKind, AlertLevel, AlertState, ClearReason
from advisor.domain.messages import Source

SCHEMA = 1
FeedState = Literal["ok", "quiet", "silent", "garbage", "down"]
HealthState = Literal["ok", "degraded", "quiet", "blind", "stopped"]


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


class TrafficPayload(Envelope):
    receiving: bool
    runway_in_use: str | None
    aircraft: list[AircraftEntry]
    active_alerts: list[AlertPayload]


class FeedHealth(TypedDict):
    name: str
    state: FeedState
    age_s: float | None
    messages: int
    reconnects: int


class Health(TypedDict):
    state: HealthState
    problems: list[str]
    feeds: list[FeedHealth]
    broker: Literal["connected", "down"] | None
    tick_ms: float | None
    skipped_ticks: int
    drops: dict[str, int]
    model: str
    device: str


class HealthPayload(Envelope, Health):
    expires: int
