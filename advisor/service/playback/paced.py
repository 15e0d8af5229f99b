"""Plays recordings at a chosen speed, and lets a browser pause, step, seek and search."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import closing

from advisor.engine import Engine, Step
from advisor.engine.runner import no_scene
from advisor.feeds.recording import Recording
from advisor.results.progress import Show, show_nothing
from advisor.service.outlets import Outlets
from advisor.service.playback.future import Future
from advisor.service.playback.player import Player
from advisor.service.playback.scout import Bookmark, Scout
from advisor.service.playback.searching import NotFound, Searcher
from advisor.service.playback.tape import TICKS_IN_A_PACK, Tape
from advisor.service.warm_up import warm_up_tick
from advisor.service.web.controls import Controls, Search

# All of these are judgements. The controls are read this often during a wait.
_POLL_S = 0.03
# At the end, the replay waits this long after the last browser has gone, since it may only be reloading.
_LINGER_S = 10.0
# A viewer waits this long for the scout, and then gets a provisional picture that rests on so many ticks.
_PATIENCE_S = 0.25
_LEAD_IN_TICKS = 120


class PacedPlayer(Player):
    def __init__(
        self,
        engine: Engine,
        recordings: Sequence[Recording],
        outlets: Outlets,
        controls: Controls,
        *,
        scout_engine: Engine | None = None,
        problems: Sequence[str] = (),
        show: Show = show_nothing,
    ) -> None:
        """It can seek and search only if it is given a second engine like the first."""
        super().__init__(
            engine, recordings, outlets, time_lacks=controls.time_lacks, problems=problems, show=show
        )
        self._controls = controls
        self._tape = Tape(recordings)
        self._future = Future(self._tape, engine.airport)
        self._scout = Scout(scout_engine, self._tape) if scout_engine else None
        # The position of the tick that the engine must hear next.
        self._next = 0
        # These are on the monotonic clock.
        self._waiting_since_s: float | None = None
        self._shown_s = -math.inf
        self._watched_s = -math.inf

    async def run(self, stop: asyncio.Event) -> None:
        """Plays until `stop` is set, or until the end has come and no browser is watching."""
        await asyncio.to_thread(warm_up_tick, self._engine)
        with closing(self._tape):
            await super().run(stop)

    async def _play(self, stop: asyncio.Event) -> None:
        scouting = asyncio.create_task(self._scout.run()) if self._scout else None
        try:
            while not stop.is_set() and await self._act():
                # A scout that fails must not leave the viewer waiting for ever.
                if scouting and scouting.done():
                    scouting.result()
        finally:
            if scouting:
                scouting.cancel()

    async def _act(self) -> bool:
        """Does what the controls ask for next, and says whether to go on."""
        controls = self._controls
        self._tell_progress()
        if controls.seek is None:
            self._waiting_since_s = None
        if self._scout and controls.search:
            await self._search(controls.search, self._scout)
        elif self._scout and controls.seek is not None:
            await self._seek(controls.seek, self._scout)
        elif self._scout and controls.provisional and self._scout.position >= self._next:
            await self._go_to(self._next - 1, self._scout)
        elif not self._tape.has(self._next):
            return await self._wait_at_the_end()
        elif controls.paused:
            await asyncio.sleep(_POLL_S)
        elif (wait_s := self._shown_s + 1 / controls.speed - time.monotonic()) > 0:
            await asyncio.sleep(min(wait_s, _POLL_S))
        elif self._play_tick():
            # A small delay is made up for, so that the speed holds. A long one, like a pause, is not.
            self._shown_s = time.monotonic() - min(-wait_s, _POLL_S)
            await self._give_a_turn()
        elif self._next % TICKS_IN_A_PACK == 0:
            await asyncio.sleep(0)
        return True

    def _tell_progress(self) -> None:
        controls = self._controls
        if controls.viewers:
            self._watched_s = time.monotonic()
        if self._scout:
            controls.scouted = self._scout.position
            controls.length = len(self._tape.times_s) if self._tape.is_read else None

    def _play_tick(self) -> bool:
        """Returns whether the tick was published. Empty sky is not, and takes no time."""
        position = self._next
        recording, tick = self._tape.at(position)
        step = self._engine.step(tick)
        self._next += 1
        if not self._take(step, recording, is_provisional=self._controls.provisional):
            return False
        self._controls.position = position
        self._controls.ended = not self._tape.has(self._next)
        self._controls.flown = self._future.flown_after(position, step.scene) if self._scout else {}
        return True

    async def _wait_at_the_end(self) -> bool:
        """Keeps the replay open for as long as someone may want to go back, and says whether that is so."""
        if self._tape.failure:
            raise self._tape.failure
        if time.monotonic() - self._watched_s > _LINGER_S:
            return False
        self._outlets.send_alerts(self._engine.stop())
        self._controls.ended = True
        await asyncio.sleep(_POLL_S)
        return True

    async def _search(self, search: Search, scout: Scout) -> None:
        controls = self._controls
        searcher = Searcher(self._tape, scout, self._clock)
        try:
            found = searcher.find(search, controls.position, 0 if controls.paused else controls.speed)
        except NotFound as error:
            controls.search = None
            controls.message = str(error)
            return
        if found is None:
            await asyncio.sleep(_POLL_S)
        else:
            controls.search = None
            controls.seek = found
            controls.message = searcher.remark

    async def _seek(self, wanted: int, scout: Scout) -> None:
        """Shows the tick at that position, or the last."""
        if wanted >= scout.position and not scout.is_done and self._should_wait_for_scout():
            await asyncio.sleep(_POLL_S)
            return
        self._controls.seek = None
        if self._tape.times_s:
            await self._go_to(min(wanted, len(self._tape.times_s) - 1), scout)

    def _should_wait_for_scout(self) -> bool:
        """Subscribers alone always get the exact picture, since nothing would tell them of another."""
        if not (self._controls.viewers and self._tape.is_read):
            return True
        if self._waiting_since_s is None:
            self._waiting_since_s = time.monotonic()
        return not self._controls.provisional and time.monotonic() - self._waiting_since_s < _PATIENCE_S

    async def _go_to(self, target: int, scout: Scout) -> None:
        can_be_exact = target < scout.position
        if target != self._next or (self._controls.provisional and can_be_exact):
            if can_be_exact:
                start = scout.bookmark_before(max(target - 1, 0))
            else:
                # An engine that has heard nothing takes up the traffic a little earlier.
                start = scout.bookmark_before(0)._replace(position=max(target - _LEAD_IN_TICKS, 0))
            self._wind(start, target)
            self._controls.provisional = not can_be_exact
        # Whatever is there is shown, empty sky too.
        self._was_empty = False
        self._play_tick()
        self._outlets.send_health(self._time_s, self._health())
        self._shown_s = time.monotonic()
        await self._give_a_turn()

    def _wind(self, start: Bookmark, target: int) -> None:
        """Plays from a bookmark up to the tick before the target, and publishes none of it."""
        self._outlets.send_alerts(self._engine.stop())
        self._engine.recall(start.memory)
        last: Step | None = None
        for step in self._engine.run(self._tape.ticks(start.position, target), no_scene):
            last = step
            self._note_messages(step)
        if last:
            # Subscribers have not heard of the alerts that were raised on the way.
            self._outlets.send_alerts([alert._replace(state="raised") for alert in last.alerts])
        self._next = target
