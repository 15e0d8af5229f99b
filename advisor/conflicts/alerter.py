"""Turns each tick's conflicts into alerts that are raised once, kept up to date, and cleared once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from advisor.conflicts.detection import Conflict, Risk
from advisor.conflicts.phrases import describe
from advisor.conflicts.settings import AlertSettings
from advisor.domain.advisory import Alert, AlertKind, AlertLevel, ClearReason
from advisor.domain.airport import Airport
from advisor.domain.scene import Scene

# Ticks in a row above the threshold. A warning does not wait for them.
_VOTES: dict[AlertKind, int] = {"airborne": 2, "intent": 4}
# An alert stays while its probability is above this share of the threshold, and for the hold time after.
_KEEP_SHARE = 0.5
_HOLD_S: dict[AlertKind, int] = {"airborne": 6, "intent": 10}
_WARNING_HOLD_S = 6
_REFRESH_S = 5
LIFETIME_S = 15

_Key = tuple[AlertKind, str, str]


@dataclass
class _Active:
    current: Alert
    published: Alert
    supported_s: int
    warned_s: float


class Alerter:
    def __init__(self, airport: Airport, settings: AlertSettings) -> None:
        self._airport, self._settings = airport, settings
        self._votes: dict[_Key, int] = {}
        self._active: dict[_Key, _Active] = {}

    @property
    def active(self) -> tuple[Alert, ...]:
        return tuple(active.current for active in self._active.values())

    def step(self, scene: Scene, conflicts: Sequence[Conflict]) -> list[Alert]:
        """The alerts that changed."""
        now, changes = scene.time_s, []
        earlier_votes, self._votes = self._votes, {}
        for key, conflict, risk, threshold in self._risks(conflicts):
            if key in self._active:
                if risk.probability >= _KEEP_SHARE * threshold:
                    self._support(key, conflict, risk, now)
            # An intent alert has nothing to add to an airborne one.
            elif risk.probability >= threshold and ("airborne", key[1], key[2]) not in self._active:
                self._votes[key] = earlier_votes.get(key, 0) + 1
                if self._votes[key] >= _VOTES[key[0]] or self._is_warning(key[0], risk):
                    self._support(key, conflict, risk, now)
                    changes.append(self._active[key].current)

        tracked = {aircraft.id for aircraft in scene.aircraft if aircraft.confirmed}
        for key, active in list(self._active.items()):
            if now - active.supported_s >= _HOLD_S[key[0]]:
                changes.append(self._clear(key, now, "resolved" if tracked >= set(key[1:]) else "track_lost"))
                continue
            if active.supported_s < now:
                left_s = max(0, active.current.time_to_conflict_s - (now - active.current.time_s))
                active.current = replace(
                    active.current,
                    state="updated",
                    time_s=now,
                    time_to_conflict_s=left_s,
                    expires_s=now + LIFETIME_S,
                )
            if active.current.level != active.published.level or now - active.published.time_s >= _REFRESH_S:
                active.published = active.current
                changes.append(active.current)
        return changes

    def clear_all(self, time_s: int) -> list[Alert]:
        self._votes.clear()
        return [self._clear(key, time_s, "stopped") for key in list(self._active)]

    def _risks(self, conflicts: Sequence[Conflict]) -> Iterator[tuple[_Key, Conflict, Risk, float]]:
        for conflict in conflicts:
            a, b = conflict.aircraft
            yield ("airborne", a.id, b.id), conflict, conflict.soon, self._settings.airborne_probability
            yield ("intent", a.id, b.id), conflict, conflict.eventually, self._settings.intent_probability

    def _is_warning(self, kind: AlertKind, risk: Risk) -> bool:
        settings = self._settings
        urgent = risk.time_s <= settings.warning_time_s and risk.probability >= settings.warning_probability
        return kind == "airborne" and urgent

    def _support(self, key: _Key, conflict: Conflict, risk: Risk, now: int) -> None:
        kind, a, b = key
        before = self._active.get(key)
        warned_s = now if self._is_warning(kind, risk) else before.warned_s if before else -math.inf
        level: AlertLevel = "warning" if now - warned_s < _WARNING_HOLD_S else "caution"
        alert = Alert(
            alert_id=before.current.alert_id if before else f"{now}-{a}-{b}",
            time_s=now,
            state="updated" if before else "raised",
            kind=kind,
            level=level if kind == "airborne" else "advisory",
            aircraft=(a, b),
            probability=risk.probability,
            time_to_conflict_s=round(risk.time_s),
            expires_s=now + LIFETIME_S,
            text=describe(conflict.aircraft, risk.time_s, self._airport),
        )
        self._active[key] = _Active(alert, before.published if before else alert, now, warned_s)

    def _clear(self, key: _Key, time_s: int, reason: ClearReason) -> Alert:
        last = self._active.pop(key).current
        return replace(last, state="cleared", time_s=time_s, expires_s=time_s + LIFETIME_S, reason=reason)
