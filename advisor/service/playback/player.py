"""Plays recordings as fast as it can. Nothing is ever skipped for being late: it waits for its outlets."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence

import structlog

from advisor.airports.clock import Clock
from advisor.domain.errors import AdvisorError
from advisor.domain.health import FEED_OK_S, FeedHealth, FeedState, Health
from advisor.domain.messages import Tick
from advisor.engine import Engine, Step
from advisor.engine.blind_spot import blind_spot
from advisor.engine.degradation_log import DegradationLog
from advisor.feeds.file_time import Lack
from advisor.feeds.recording import Recording
from advisor.results.progress import Show, show_nothing
from advisor.service.health import Intake, summarise
from advisor.service.outlets import Outlets

log = structlog.get_logger()

# All of these are judgements. The first is in seconds of the recording.
_HEALTH_EVERY_S = 5
# The event loop gets a turn this often, for signals and for the progress to be shown.
_TURN_EVERY_S = 0.1
# The replay waits for the JSON lines file once it is this many batches ahead.
_JSONL_LEAD_BATCHES = 4


class Player:
    """Plays the recordings in turn and skips empty sky. Afterwards its attributes sum up what was played."""

    def __init__(
        self,
        engine: Engine,
        recordings: Sequence[Recording],
        outlets: Outlets,
        *,
        time_lacks: Lack | None = None,
        problems: Sequence[str] = (),
        show: Show = show_nothing,
    ) -> None:
        """`problems` are those that were there from the start, which `health` goes on telling."""
        self.ticks = 0
        self.aircraft: set[str] = set()
        self.alerts_raised: Counter[str] = Counter()

        self._engine = engine
        self._recordings = recordings
        self._outlets = outlets
        self._clock = Clock(engine.airport, time_lacks)
        self._problems = problems
        self._show = show

        self._degradations = DegradationLog()
        self._latest: Step | None = None
        self._was_empty = True
        # These describe the recording as if it were a feed.
        self._playing = recordings[0]
        self._messages = 0
        self._heard_s = 0

    @property
    def drops(self) -> Counter[str]:
        """All that was left out, by cause."""
        engine_drops = Counter(self._latest.drops if self._latest else {})
        return engine_drops + self._reading_drops() + self._outlets.drops

    async def run(self, stop: asyncio.Event) -> None:
        """Plays to the end, or until `stop` is set."""
        async with self._outlets.online():
            # This waits for the first attempt to connect, since a replay without its broker is pointless.
            await self._outlets.drain()
            if self._outlets.mqtt and self._outlets.mqtt.problem:
                raise AdvisorError(self._outlets.mqtt.problem)
            try:
                await self._play(stop)
            finally:
                self._outlets.send_last_messages(self._time_s, self._engine.stop(), self._health())
            await self._wait_for_outlets(jsonl_lead=0)
        if not self.aircraft and not stop.is_set():
            reason = blind_spot(self._latest) if self._latest else "nothing was recorded"
            log.warning(f"no aircraft to show: {reason or 'too few positions were heard'}")

    async def _play(self, stop: asyncio.Event) -> None:
        # The engine reads ahead, so this remembers which recording each unfinished tick came from.
        origins: deque[Recording] = deque()

        def ticks() -> Iterator[Tick]:
            for recording in self._recordings:
                for tick in recording.ticks():
                    origins.append(recording)
                    yield tick

        turn_due_s = 0.0
        for step in self._engine.run(ticks(), self._outlets.want_forecasts):
            self._take(step, origins.popleft())
            if self._outlets_need_a_turn() or time.monotonic() >= turn_due_s:
                await self._give_a_turn()
                if stop.is_set():
                    return
                turn_due_s = time.monotonic() + _TURN_EVERY_S

    def _take(self, step: Step, recording: Recording, *, is_provisional: bool = False) -> bool:
        """Passes a step on to the outlets. It returns False for empty sky, which is not published.

        A provisional step is shown, but is kept out of the history and the GeoJSON file.
        """
        self._latest = step
        self._degradations.note(step)
        self._playing = recording
        self._note_messages(step)
        if not is_provisional:
            self._outlets.observe(step)

        # The first empty tick is published, so that subscribers see the last aircraft leave.
        if step.is_empty and self._was_empty:
            return False
        if self._outlets.take_payloads:
            self._outlets.send_tick(self._outlets.wire.step(step, receiving=self._feed_state() == "ok"))
        if self._was_empty or step.time_s % _HEALTH_EVERY_S == 0:
            self._outlets.send_health(step.time_s, self._health())
        self._was_empty = step.is_empty
        self._count(step)
        return True

    def _note_messages(self, step: Step) -> None:
        if step.tick.messages:
            self._messages += len(step.tick.messages)
            self._heard_s = step.time_s

    def _count(self, step: Step) -> None:
        self.ticks += 1
        for aircraft in step.scene.aircraft:
            self.aircraft.add(aircraft.id)
        for alert in step.alert_changes:
            if alert.state == "raised":
                self.alerts_raised[alert.kind] += 1
                log.info(f"{alert.kind} alert", at=self._clock.label(step.time_s), text=alert.text)
        for event in step.events:
            log.info(event.kind.replace("_", " "), at=self._clock.label(step.time_s), text=event.text)

    def _outlets_need_a_turn(self) -> bool:
        """The broker needs one after every tick, because a newer tick replaces any that it has not sent."""
        if self._outlets.mqtt and not self._outlets.mqtt.is_drained:
            return True
        return self._outlets.jsonl is not None and self._outlets.jsonl.waiting > _JSONL_LEAD_BATCHES

    async def _give_a_turn(self) -> None:
        """Shows the progress, and lets the event loop and the outlets catch up."""
        moment = self._clock.label(self._time_s)
        self._show(f"replaying {moment}: {self.ticks} ticks, {len(self.aircraft)} aircraft")
        await asyncio.sleep(0)
        await self._wait_for_outlets(jsonl_lead=_JSONL_LEAD_BATCHES)

    async def _wait_for_outlets(self, *, jsonl_lead: int) -> None:
        if self._outlets.mqtt:
            await self._outlets.mqtt.drain()
        if jsonl := self._outlets.jsonl:
            await jsonl.drain(leave=jsonl_lead)
            if isinstance(jsonl.error, BrokenPipeError):
                raise jsonl.error
            if jsonl.dropped:
                raise AdvisorError(jsonl.problem or "some JSON lines could not be written")

    @property
    def _time_s(self) -> int:
        return self._latest.time_s if self._latest else 0

    def _feed_state(self) -> FeedState:
        if 0 <= self._time_s - self._heard_s <= FEED_OK_S:
            return "ok"
        had_no_receiver = self._latest is not None and self._latest.tick.listening is False
        return "down" if had_no_receiver else "quiet"

    def _reading_drops(self) -> Counter[str]:
        drops = Counter[str]()
        for recording in self._recordings:
            drops.update(recording.drops)
        return drops

    def _health(self) -> Health:
        feed = FeedHealth(
            name=self._playing.path.name,
            state=self._feed_state(),
            age_s=self._time_s - self._heard_s,
            messages=self._messages,
            reconnects=0,
        )
        intake = Intake(feeds=[feed], drops=self._reading_drops(), problems=self._problems)
        return summarise(intake, self._engine.forecaster, self._latest, self._outlets)
