"""Turns each tick's conflicts into alerts that are raised once, kept up to date, and cleared once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from advisor.conflicts.approach import closest_approach
from advisor.conflicts.conflict import Conflict
from advisor.conflicts.parallels import ParallelRunways
from advisor.conflicts.phrases import Phrasing, retimed
from advisor.conflicts.policy import (
    LIFETIME_S,
    LOST_TRACK_HOLD_S,
    LULL_HOLD_S,
    REFRESH_S,
    WARNING_HOLD_S,
    Policy,
)
from advisor.conflicts.readout import Readout
from advisor.conflicts.relations import draw_nearer, stay_together
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import Airport
from advisor.domain.alert import Alert, AlertKind, AlertLevel, ClearReason
from advisor.domain.mute import Mute
from advisor.domain.scene import Aircraft, Scene

# The closest approach is looked for until this long after the conflict begins. A judgement.
_ENCOUNTER_S = 40

# A pair may have one alert of each kind.
_Key = tuple[AlertKind, tuple[str, str]]


@dataclass(slots=True)
class _Life:
    """An alert that is on, and what is remembered about it. Each time is that of the last such tick."""

    current: Alert
    published: Alert
    readout: Readout
    # The last conflict that supported it.
    conflict: Conflict
    # A conflict supported the alert; and one did so at the level of a warning.
    supported_s: int
    warned_s: float
    # The pair was neither a formation nor parting.
    unsettled_s: int
    # Both aircraft were tracked.
    tracked_s: int
    # The alert waited for a lost track.
    waited_s: float = -math.inf
    # The backstop has raised or supported it, so no mute ends it.
    has_backstop: bool = False


class Alerter:
    def __init__(self, airport: Airport, settings: AlertSettings) -> None:
        self._airport = airport
        self._policy = Policy(settings)
        self._parallels = ParallelRunways(airport)
        self._lives: dict[_Key, _Life] = {}
        # How many ticks in a row, up to the tick `_voted_s`, have called for each alert that is not yet on.
        self._votes: dict[_Key, int] = {}
        self._voted_s = 0

    @property
    def active(self) -> tuple[Alert, ...]:
        if not self._lives:
            return ()
        return tuple([life.current for life in self._lives.values()])

    def step(self, scene: Scene, conflicts: Sequence[Conflict], mutes: Sequence[Mute] = ()) -> list[Alert]:
        """Takes one tick's conflicts, and gives the alerts that were raised, updated or cleared."""
        if not (conflicts or self._lives):
            return []
        if self._parallels.exist:
            conflicts = [self._parallels.judged(conflict) for conflict in conflicts]
        phrasing = Phrasing(self._airport)
        changes = self._take_conflicts(conflicts, scene.time_s, phrasing, mutes)
        if mutes:
            changes += self._clear_muted(scene.time_s, mutes)
        if self._lives:
            changes += self._clear_or_refresh(scene, conflicts, phrasing)
        return changes

    def clear_all(self, time_s: int) -> list[Alert]:
        self._votes = {}
        return [self._clear(key, time_s, "stopped") for key in list(self._lives)]

    def _take_conflicts(
        self, conflicts: Sequence[Conflict], now_s: int, phrasing: Phrasing, mutes: Sequence[Mute]
    ) -> list[Alert]:
        """Supports the alerts that are on, counts the votes for others, and gives those that are raised."""
        earlier_votes = self._votes if self._voted_s == now_s - 1 else {}
        self._votes = {}
        self._voted_s = now_s
        raised = []
        for conflict in conflicts:
            key = (conflict.kind, conflict.ids)
            life = self._lives.get(key)
            if life is not None:
                self._support(life, conflict, now_s, phrasing)
            elif self._policy.calls_for_alert(conflict) and not self._is_outranked(key):
                if mutes and not conflict.colliding and _is_muted(conflict, mutes):
                    continue
                self._votes[key] = earlier_votes.get(key, 0) + 1
                if self._votes[key] >= self._policy.votes_needed(conflict):
                    self._lives[key] = self._raise(conflict, now_s, phrasing)
                    raised.append(self._lives[key].current)
        return raised

    def _clear_muted(self, now_s: int, mutes: Sequence[Mute]) -> list[Alert]:
        return [
            self._clear(key, now_s, "muted")
            for key, life in list(self._lives.items())
            if not life.has_backstop and _is_muted(life.conflict, mutes)
        ]

    def _is_outranked(self, key: _Key) -> bool:
        """An intent alert has nothing to add to an airborne one."""
        kind, ids = key
        return kind == "intent" and ("airborne", ids) in self._lives

    def _raise(self, conflict: Conflict, now_s: int, phrasing: Phrasing) -> _Life:
        level = self._policy.level_of(conflict)
        readout = Readout(conflict)
        alert = _alert(conflict, level, readout, now_s, phrasing, earlier=None)
        return _Life(
            current=alert,
            published=alert,
            readout=readout,
            conflict=conflict,
            supported_s=now_s,
            warned_s=now_s if level == "warning" else -math.inf,
            unsettled_s=now_s,
            tracked_s=now_s,
            has_backstop=conflict.colliding,
        )

    def _support(self, life: _Life, conflict: Conflict, now_s: int, phrasing: Phrasing) -> None:
        """Brings the alert up to date, if the conflict is still enough to keep it."""
        if conflict.station_keeping != "formation" and not conflict.parting:
            life.unsettled_s = now_s
        settled_for_s = now_s - max(life.unsettled_s, life.waited_s)
        if not (self._policy.keeps_alert(conflict, settled_for_s) or self._policy.calls_for_alert(conflict)):
            return
        level = self._policy.level_of(conflict, is_warning=life.current.level == "warning")
        if level == "warning":
            life.warned_s = now_s
        elif now_s - life.warned_s < WARNING_HOLD_S:
            level = "warning"
        life.readout.update(conflict)
        life.conflict = conflict
        life.has_backstop |= conflict.colliding
        life.current = _alert(conflict, level, life.readout, now_s, phrasing, earlier=life.current)
        life.supported_s = now_s
        life.tracked_s = now_s

    def _clear_or_refresh(
        self, scene: Scene, conflicts: Sequence[Conflict], phrasing: Phrasing
    ) -> list[Alert]:
        """Gives the alerts whose hold has run out, and those that are due to be published again."""
        now_s = scene.time_s
        tracked = {aircraft.id: aircraft for aircraft in scene.aircraft if aircraft.confirmed}
        airborne: dict[tuple[str, str], Conflict] | None = None
        changes = []
        for key, life in list(self._lives.items()):
            if life.supported_s < now_s:
                kind, ids = key
                pair = _pair_now(life.conflict, tracked)
                _note_tracking(life, now_s, is_tracked=pair is not None)
                unsupported_s = now_s - max(life.supported_s, life.waited_s)
                if unsupported_s >= self._policy.thresholds[kind].hold_s:
                    if airborne is None:
                        airborne = {one.ids: one for one in conflicts if one.kind == "airborne"}
                    is_lull = pair is not None and _may_resume(kind, pair, airborne.get(ids))
                    if not is_lull or unsupported_s >= LULL_HOLD_S:
                        reason = _reason(airborne.get(ids)) if pair else "track_lost"
                        changes.append(self._clear(key, now_s, reason))
                        continue
                    life.current = life.current._replace(level=self._policy.thresholds[kind].level)
                life.current = _coasted(life, pair, now_s, phrasing)
            if life.current.level != life.published.level or now_s - life.published.time_s >= REFRESH_S:
                life.published = life.current
                changes.append(life.current)
        return changes

    def _clear(self, key: _Key, time_s: int, reason: ClearReason) -> Alert:
        last = self._lives.pop(key).current
        return last._replace(state="cleared", time_s=time_s, expires_s=time_s + LIFETIME_S, reason=reason)


def _alert(
    conflict: Conflict,
    level: AlertLevel,
    readout: Readout,
    now_s: int,
    phrasing: Phrasing,
    *,
    earlier: Alert | None,
) -> Alert:
    """Makes a new alert, or the update of an earlier one."""
    first_m, second_m, begins_s = conflict.course
    return Alert(
        alert_id=earlier.alert_id if earlier else _new_id(conflict, now_s),
        time_s=now_s,
        state="updated" if earlier else "raised",
        kind=conflict.kind,
        level=level,
        aircraft=earlier.aircraft if earlier else conflict.ids,
        probability=readout.probability,
        time_to_conflict_s=readout.countdown_s,
        expires_s=now_s + LIFETIME_S,
        text=phrasing.describe(conflict, readout.countdown_s),
        closest=closest_approach(first_m, second_m, now_s, within_s=begins_s + _ENCOUNTER_S),
        data_age_s=conflict.data_age_s,
    )


def _is_muted(conflict: Conflict, mutes: Sequence[Mute]) -> bool:
    first, second = conflict.aircraft
    return any(mute.covers((first.id, first.callsign), (second.id, second.callsign)) for mute in mutes)


def _new_id(conflict: Conflict, now_s: int) -> str:
    first_id, second_id = conflict.ids
    suffix = "-runway" if conflict.kind == "runway" else ""
    return f"{now_s}-{first_id}-{second_id}{suffix}"


def _pair_now(conflict: Conflict, tracked: Mapping[str, Aircraft]) -> tuple[Aircraft, Aircraft] | None:
    """Gives an earlier conflict's two aircraft as they are now, or None if either is lost."""
    first, second = conflict.aircraft
    if first.id in tracked and second.id in tracked:
        return tracked[first.id], tracked[second.id]
    return None


def _coasted(life: _Life, pair: tuple[Aircraft, Aircraft] | None, now_s: int, phrasing: Phrasing) -> Alert:
    """Carries an alert on to a tick that does not support it. Its text still follows the two aircraft."""
    alert = life.current
    elapsed_s = now_s - alert.time_s
    life.readout.coast(elapsed_s)
    if pair:
        conflict = life.conflict._replace(aircraft=pair)
        text = phrasing.describe(conflict, life.readout.countdown_s)
    else:
        text = retimed(alert.text, alert.kind, life.readout.countdown_s)
    return alert._replace(
        state="updated",
        time_s=now_s,
        time_to_conflict_s=life.readout.countdown_s,
        text=text,
        data_age_s=alert.data_age_s + elapsed_s,
        expires_s=now_s + LIFETIME_S,
    )


def _may_resume(kind: AlertKind, pair: tuple[Aircraft, Aircraft], airborne: Conflict | None) -> bool:
    """Says whether a conflict that has faded may well come back. `airborne` is the pair's at this tick."""
    station_keeping = airborne.station_keeping if airborne else None
    if station_keeping == "parallel":
        return False
    if kind == "runway":
        return stay_together(*pair) and all(one.over_runway or one.leg == "final" for one in pair)
    if station_keeping == "formation" or not all(aircraft.in_flight for aircraft in pair):
        return False
    return stay_together(*pair) if kind == "airborne" else draw_nearer(*pair)


def _note_tracking(life: _Life, now_s: int, *, is_tracked: bool) -> None:
    """Lets an alert wait for a track that was lost in flight, unless that has most likely landed."""
    if is_tracked:
        life.tracked_s = now_s
    elif life.current.kind != "runway" and now_s - life.tracked_s < LOST_TRACK_HOLD_S:
        first, second = life.conflict.aircraft
        if not (_is_landing(first) or _is_landing(second)):
            life.waited_s = now_s


def _is_landing(aircraft: Aircraft) -> bool:
    return aircraft.on_ground or (aircraft.over_runway and aircraft.velocity_mps[2] < 0)


def _reason(airborne: Conflict | None) -> ClearReason:
    """Says why the alert of two tracked aircraft ends, from their airborne conflict at this tick."""
    is_formation = airborne is not None and airborne.station_keeping == "formation" and not airborne.parting
    return "formation" if is_formation else "resolved"
