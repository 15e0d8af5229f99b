"""What the engine concludes at one tick."""

from dataclasses import dataclass
from typing import Literal

from advisor.domain.forecast import Forecast
from advisor.domain.scene import Scene

AlertKind = Literal["intent", "airborne"]
AlertLevel = Literal["advisory", "caution", "warning"]
AlertState = Literal["raised", "updated", "cleared"]
ClearReason = Literal["resolved", "track_lost", "stopped"]


@dataclass(frozen=True)
class Alert:
    alert_id: str
    time_s: int
    state: AlertState
    kind: AlertKind
    level: AlertLevel
    aircraft: tuple[str, str]
    probability: float
    time_to_conflict_s: int
    expires_s: int
    text: str
    reason: ClearReason | None = None


@dataclass(frozen=True)
class Advisory:
    scene: Scene
    forecasts: tuple[Forecast, ...]  # in the order of scene.aircraft
    alert_changes: tuple[Alert, ...]
    active_alerts: tuple[Alert, ...]
