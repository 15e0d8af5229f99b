"""Plays a tape ahead of the viewer, as fast as it can, with an engine of its own.

A second's picture rests on hours of earlier traffic: the runway in use, the field's altitude, its passes. So
the scout leaves copies of the engine's memory along the way, from which a seek goes on as if nothing had been
skipped. It also notes where the alerts and the aircraft are.
"""

import asyncio
import time
from bisect import bisect_right
from operator import attrgetter
from typing import NamedTuple

from advisor.engine import Engine, Step
from advisor.engine.memory import Memory
from advisor.engine.runner import no_scene
from advisor.service.playback.tape import TICKS_IN_A_PACK, Tape

# All of these are judgements. A copy is left after this much work, which is then the most that a seek takes.
_WORK_BETWEEN_COPIES_S = 0.15
# Past this many copies every other one is dropped, and seeks take twice as long.
_MOST_COPIES = 400
# The tape is read this many times as fast as it is played, so that its length is soon known.
_PACKS_READ_FOR_ONE_PLAYED = 50
# The scout works for about this long between the event loop's turns.
_TURN_S = 0.02
# A pair's alerts within this many ticks are one event, as when a caution follows an advisory.
_ONE_EVENT_TICKS = 30


class Bookmark(NamedTuple):
    # That of the next tick for an engine with this memory.
    position: int
    memory: Memory


class Appearance(NamedTuple):
    """Where an aircraft comes into the picture, or is first given a callsign."""

    position: int
    id: str
    callsign: str | None


class Scout:
    def __init__(self, engine: Engine, tape: Tape) -> None:
        self._engine = engine
        self._tape = tape
        # The number of ticks that it has played, and whether those are all.
        self.position = 0
        self.is_done = False
        # The positions at which an alert is raised.
        self.alerts: list[int] = []
        # By pair, the position from which another alert of theirs is a new event.
        self._news_from: dict[tuple[str, str], int] = {}
        self.appearances: list[Appearance] = []
        self._present: dict[str, str | None] = {}
        self._bookmarks = [Bookmark(0, engine.memory())]
        self._work_between_copies_s = _WORK_BETWEEN_COPIES_S

    def bookmark_before(self, position: int) -> Bookmark:
        return self._bookmarks[bisect_right(self._bookmarks, position, key=attrgetter("position")) - 1]

    async def run(self) -> None:
        worked_s = 0.0
        while self._tape.has(self.position):
            for _ in range(0 if self._tape.is_read else _PACKS_READ_FOR_ONE_PLAYED):
                self._tape.read_on()
                await asyncio.sleep(0)
            worked_s += await self._play_a_pack()
            if worked_s >= self._work_between_copies_s:
                self._leave_a_copy()
                worked_s = 0.0
        self.is_done = True

    async def _play_a_pack(self) -> float:
        """Gives the seconds of work that it took."""
        worked_s = 0.0
        began_s = time.monotonic()
        for step in self._engine.run(
            self._tape.ticks(self.position, self.position + TICKS_IN_A_PACK), no_scene
        ):
            self._note(step)
            self.position += 1
            if time.monotonic() - began_s >= _TURN_S:
                worked_s += time.monotonic() - began_s
                await asyncio.sleep(0)
                began_s = time.monotonic()
        worked_s += time.monotonic() - began_s
        await asyncio.sleep(0)
        return worked_s

    def _note(self, step: Step) -> None:
        for alert in step.alert_changes:
            if alert.state == "raised" and self.position >= self._news_from.get(alert.aircraft, 0):
                self.alerts.append(self.position)
                self._news_from[alert.aircraft] = self.position + _ONE_EVENT_TICKS
        present = {aircraft.id: aircraft.callsign for aircraft in step.scene.aircraft if aircraft.confirmed}
        if present != self._present:
            news = sorted(present.items() - self._present.items())
            self.appearances += [Appearance(self.position, id, callsign) for id, callsign in news]
            self._present = present

    def _leave_a_copy(self) -> None:
        self._bookmarks.append(Bookmark(self.position, self._engine.memory()))
        if len(self._bookmarks) > _MOST_COPIES:
            self._bookmarks = self._bookmarks[::2]
            self._work_between_copies_s *= 2
