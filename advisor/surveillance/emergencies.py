"""Tells an emergency from a code that is passed while dialling, and from one damaged message."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from advisor.domain.event import Event
from advisor.domain.messages import Emergency
from advisor.domain.scene import Aircraft, Scene

# These codes are those of ICAO Annex 10.
_MEANINGS: dict[str, Emergency] = {"7500": "unlawful", "7600": "nordo", "7700": "general"}
_NO_EMERGENCY = ("none", "reserved")
# All of these are judgements. A value counts once it has been stated, and no other, for this long.
_HELD_S = 6.0
# Two statements that are further apart than this do not bear each other out.
_LONGEST_GAP_S = 60.0
# An aircraft that is heard again within this time is still in the same emergency.
_MEMORY_S = 600.0
_MOST_WATCHED = 1000

_Value = TypeVar("_Value")
# It puts into words an aircraft, what it declares or None once that is over, and any emergency squawk.
Describe = Callable[[Aircraft, Emergency | None, str | None], str]


@dataclass
class _Held(Generic[_Value]):
    """The last value that was stated for long enough. None stands for every ordinary one."""

    value: _Value | None = None
    _stated: _Value | None = None
    _since_s: float = -math.inf
    _last_s: float = -math.inf

    def hear(self, time_s: float, stated: _Value | None) -> None:
        if stated != self._stated or time_s - self._last_s > _LONGEST_GAP_S:
            self._stated = stated
            self._since_s = time_s
        self._last_s = time_s
        if time_s - self._since_s >= _HELD_S:
            self.value = stated


@dataclass
class _Watched:
    heard_s: float
    squawk: _Held[str] = field(default_factory=_Held)
    state: _Held[Emergency] = field(default_factory=_Held)
    # The event of the emergency that is on.
    told: Event | None = None

    @property
    def declared(self) -> Emergency | None:
        if self.squawk.value:
            return _MEANINGS[self.squawk.value]
        if self.state.value and self.told and self.told.squawk:
            # The state that goes with a squawk may outlast it by a moment.
            return self.told.emergency
        return self.state.value


class EmergencyWatch:
    def __init__(self) -> None:
        # Only an aircraft that has stated something unusual is here.
        self._watched: dict[str, _Watched] = {}

    def hear(self, id: str, time_s: float, squawk: str | None, state: Emergency | None) -> None:
        """Takes what one message states, which the decoder's memory of earlier ones must not add to."""
        unusual_squawk = squawk if squawk in _MEANINGS else None
        unusual_state = None if state in _NO_EMERGENCY else state
        if id not in self._watched:
            if not (unusual_squawk or unusual_state) or len(self._watched) >= _MOST_WATCHED:
                return
            self._watched[id] = _Watched(time_s)
        watched = self._watched[id]
        watched.heard_s = time_s
        if squawk:
            watched.squawk.hear(time_s, unusual_squawk)
        if state:
            watched.state.hear(time_s, unusual_state)

    def review(self, scene: Scene, describe: Describe) -> tuple[tuple[Event, ...], tuple[Event, ...]]:
        """Gives the events of this tick, and those of the scene's emergencies that are still on."""
        if not self._watched:
            return (), ()
        news = []
        ongoing = []
        for aircraft in scene.aircraft:
            watched = self._watched.get(aircraft.id)
            if not (watched and aircraft.confirmed):
                continue
            watched.heard_s = scene.time_s
            declared = watched.declared
            if declared != (watched.told.emergency if watched.told else None):
                x_m, y_m, _ = aircraft.position_m.tolist()
                event = Event(
                    time_s=scene.time_s,
                    kind="emergency" if declared else "emergency_over",
                    id=aircraft.id,
                    callsign=aircraft.callsign,
                    text=describe(aircraft, declared, watched.squawk.value),
                    place_m=(x_m, y_m),
                    emergency=declared,
                    squawk=watched.squawk.value,
                )
                news.append(event)
                watched.told = event if declared else None
            if watched.told:
                ongoing.append(watched.told)
        self._watched = {
            id: one for id, one in self._watched.items() if scene.time_s - one.heard_s < _MEMORY_S
        }
        return tuple(news), tuple(ongoing)
