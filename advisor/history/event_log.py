"""Makes the rows of emergencies and of mutes."""

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.event import Event
from advisor.domain.mute import TimedMute
from advisor.engine.step import Step
from advisor.history.database import Row


def event_row(event: Event, airport: Airport) -> Row:
    lat, lon = airport.to_lat_lon(np.array(event.place_m)).round(5).tolist()
    return {
        "time": event.time_s,
        "id": event.id,
        "kind": event.kind,
        "callsign": event.callsign,
        "emergency": event.emergency,
        "squawk": event.squawk,
        "lat": lat,
        "lon": lon,
        "text": event.text,
    }


class MuteLog:
    """Gives an operator's mute as a row when it begins, and again when it has ended."""

    def __init__(self) -> None:
        self._on: tuple[TimedMute, ...] = ()
        self._time_s = 0

    def step(self, step: Step) -> list[Row]:
        self._time_s = step.time_s
        return self._change_to(step.tick.mutes)

    def finish(self) -> list[Row]:
        return self._change_to(())

    def _change_to(self, mutes: tuple[TimedMute, ...]) -> list[Row]:
        rows = [_mute_row(mute, ended_s=None) for mute in mutes if mute not in self._on]
        rows += [_mute_row(mute, ended_s=self._time_s) for mute in self._on if mute not in mutes]
        self._on = mutes
        return rows


def _mute_row(mute: TimedMute, ended_s: int | None) -> Row:
    return {
        "time": mute.from_s,
        "id": mute.id,
        "until_time": mute.until_s,
        "ended_time": ended_s,
        "text": mute.text,
        "reason": mute.reason,
    }
