"""The daemon: it listens to the feeds, ticks each second, and reports its health whatever happens."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import structlog

from advisor.domain.health import WORKING_FEED_STATES, Health
from advisor.domain.messages import Tick, Weather
from advisor.domain.passes import NO_PASSES, Passes
from advisor.domain.scene import Aircraft
from advisor.domain.units import DAY_S
from advisor.engine import Engine, Step
from advisor.engine.blind_spot import blind_spot
from advisor.feeds.address import FeedAddress
from advisor.service.deadline import Deadline, ForecasterWithDeadline, RiskModelWithDeadline
from advisor.service.health import Intake, summarise
from advisor.service.operator.made_up_alert import MadeUpAlert
from advisor.service.operator.mutes import MuteBoard
from advisor.service.outlets import Outlets
from advisor.service.payloads.wire import TickPublications
from advisor.service.receivers.clock import FeedClock
from advisor.service.receivers.inbox import Inbox
from advisor.service.receivers.receiver import Receiver
from advisor.service.warm_up import warm_up_tick
from advisor.service.watchdog import Watchdog
from advisor.service.weather import WeatherSource

log = structlog.get_logger()

# All of these are judgements. Receivers send in batches, so a tick waits this long for its last messages.
_GRACE_S = 0.3
# The wait for a tick is cut into naps, so that a request to stop or a clock that was set is soon noticed.
_LONGEST_NAP_S = 0.25
# A wall clock that moves this far against the monotonic one has been set.
_CLOCK_STEP_S = 2
# Without a tick for this long, the advisor is blind.
_STALLED_S = 5
# Overload and blind spots are judged over this many ticks.
_RECENT_TICKS = 10
_HEALTH_EVERY_S = 1
# Compiling may take minutes on a small computer, so the watchdog allows the warm-up this much more.
_WARM_UP_ALLOWANCE_S = 900


class _Totals(NamedTuple):
    """The counts up to one tick. The difference between two shows what happened in between."""

    # Only its counts are kept, and none of its traffic.
    step: Step | None
    # The ticks, messages and aircraft that were dropped because the advisor did not keep up.
    shed: int


class Daemon:
    def __init__(
        self,
        engine: Engine,
        feeds: Sequence[FeedAddress],
        outlets: Outlets,
        clock: FeedClock | None = None,
        *,
        weather: WeatherSource | None = None,
        watchdog_s: float = 0,
        problems: Sequence[str] = (),
        passes: Passes = NO_PASSES,
    ) -> None:
        """`problems` are those that were there from the start, which `health` goes on telling."""
        self._outlets = outlets
        self._clock = clock or FeedClock()
        self._weather = weather
        self._watchdog = Watchdog(watchdog_s)
        self._lasting_problems = problems

        self._forecast_deadline = Deadline("forecaster")
        self._risk_deadline = Deadline("risk model")
        self._warm_up = partial(warm_up_tick, engine)
        self._engine = Engine(
            engine.airport,
            ForecasterWithDeadline(engine.forecaster, self._forecast_deadline),
            settings=engine.settings,
            range_m=engine.range_m,
            risk=RiskModelWithDeadline(engine.risk, self._risk_deadline) if engine.risk else None,
            passes=passes,
        )

        self.inbox = Inbox()
        self.mutes = MuteBoard()
        self.made_up_alert = MadeUpAlert()
        is_live = outlets.wire.source == "live"
        self._receivers = [
            Receiver(feed, self._clock, self.inbox, leads=number == 0, live=is_live)
            for number, feed in enumerate(feeds)
        ]

        self._latest: Step | None = None
        self._totals = deque([_Totals(step=None, shed=0)], maxlen=_RECENT_TICKS + 1)
        self._skipped_ticks = 0
        self._tick_ms: float | None = None
        # On the monotonic clock. It is None until the warm-up is over.
        self._ticked_at_s: float | None = None
        self._weather_told: Weather | None = None
        self._weather_told_day = 0

    async def run(self, stop: asyncio.Event) -> None:
        """Runs until `stop` is set, and then clears its alerts and goes offline."""
        self._watchdog.feed(extra_s=_WARM_UP_ALLOWANCE_S)
        try:
            async with self._outlets.online():
                await self._serve(stop)
        finally:
            self._watchdog.dismiss()

    async def tick(self, time_s: int, *, is_fresh: bool = False) -> Step:
        """Advises on the messages that wait in the inbox, up to that second. `run` calls it each second."""
        began_s = time.monotonic()
        tick = self._gather(time_s, is_fresh=is_fresh)
        step, publications = await asyncio.to_thread(self._advise, tick, receiving=self._is_receiving)
        self._outlets.send_tick(publications)

        if not (self._forecast_deadline.is_hung or self._risk_deadline.is_hung):
            self._watchdog.feed()
        self._ticked_at_s = time.monotonic()
        self._tick_ms = round((self._ticked_at_s - began_s) * 1000, 1)
        self._latest = step
        shed = self._skipped_ticks + self.inbox.dropped + step.drops.get("too_many_aircraft", 0)
        self._totals.append(_Totals(_counts_only(step), shed))
        return step

    def health(self) -> Health:
        intake = Intake(
            feeds=[receiver.health() for receiver in self._receivers],
            drops={
                "garbage": sum(receiver.counts["garbage"] for receiver in self._receivers),
                "late": sum(receiver.counts["late"] for receiver in self._receivers),
                "overflow": self.inbox.dropped,
            },
            problems=self._problems(),
            blind_spot=self._blind_spot(),
            is_ticking=self._latest is not None and not self._is_stalled,
            tick_ms=self._tick_ms,
            skipped_ticks=self._skipped_ticks,
        )
        return summarise(intake, self._engine.forecaster, self._latest, self._outlets)

    async def _serve(self, stop: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as group:
            # Health has a task of its own, so that it can say when the ticks have stopped.
            tasks = [group.create_task(self._report_health())]
            if self._weather:
                tasks.append(group.create_task(self._weather.run(self._clock)))
            try:
                # PyTorch keeps some of its caches for each thread, so the forecaster's own must be warmed.
                await asyncio.wrap_future(self._forecast_deadline.submit(self._warm_up))
                self._watchdog.feed()
                self._ticked_at_s = time.monotonic()
                tasks += [group.create_task(receiver.run()) for receiver in self._receivers]
                await self._tick_until(stop)
            finally:
                for task in tasks:
                    task.cancel()
                now_s = int(self._clock.now_s())
                cleared = self._engine.stop() + self.made_up_alert.clear(now_s, "stopped")
                self._outlets.send_last_messages(now_s, cleared, self.health())

    async def _tick_until(self, stop: asyncio.Event) -> None:
        """Ticks at each whole second. Seconds that pass during a slow tick are skipped and counted."""
        last_tick_s = math.floor(self._clock.now_s() - _GRACE_S)
        last_offset_s = self._clock.now_s() - time.monotonic()
        is_fresh = True
        while not stop.is_set():
            now_s = self._clock.now_s()
            due_s = math.floor(now_s - _GRACE_S)
            offset_s = now_s - time.monotonic()
            if abs(offset_s - last_offset_s) >= _CLOCK_STEP_S:
                log.warning("the clock was set; tracks start afresh", seconds=round(offset_s - last_offset_s))
                self._forget_time(now_s)
                last_tick_s = due_s
                is_fresh = True
            last_offset_s = offset_s

            if due_s <= last_tick_s:
                await asyncio.sleep(min(last_tick_s + 1 + _GRACE_S - now_s, _LONGEST_NAP_S))
                continue
            self._skipped_ticks += due_s - last_tick_s - 1
            await self.tick(due_s, is_fresh=is_fresh)
            last_tick_s = due_s
            is_fresh = False

    def _forget_time(self, now_s: float) -> None:
        self.inbox.keep_between(now_s - 1, now_s + 1)
        for receiver in self._receivers:
            receiver.forget_time()

    def _gather(self, time_s: int, *, is_fresh: bool) -> Tick:
        """Collects the messages that belong to a tick."""
        for receiver in self._receivers:
            receiver.deliver()
        if self._latest:
            scene = self._latest.scene
            nearest_first = [aircraft.id for aircraft in sorted(scene.aircraft, key=_range_m)]
            messages = self.inbox.take(time_s, nearest_first, scene.distant)
        else:
            messages = self.inbox.take(time_s)
        return Tick(
            time_s,
            messages=(*self._weather_news(time_s, is_fresh=is_fresh), *messages),
            fresh=is_fresh,
            listening=any(receiver.state in WORKING_FEED_STATES for receiver in self._receivers),
            mutes=self.mutes.on_at(time_s),
        )

    def _weather_news(self, time_s: int, *, is_fresh: bool) -> list[Weather]:
        """Gives the METAR when it changes, and again each day, so that each day's recording is whole."""
        latest = self._weather.latest if self._weather else None
        day = time_s // DAY_S
        is_told = latest == self._weather_told and day == self._weather_told_day and not is_fresh
        if latest is None or is_told:
            return []
        self._weather_told = latest
        self._weather_told_day = day
        return [replace(latest, time_s=time_s)]

    def _advise(self, tick: Tick, *, receiving: bool) -> tuple[Step, TickPublications]:
        """Does the tick's computing. It runs on a thread, so that the feeds are read in the meantime."""
        step = self._engine.step(tick)
        self._outlets.observe(step)
        for alert in step.alert_changes:
            if alert.state != "updated":
                log.info(f"{alert.kind} alert {alert.state}", text=alert.text)
        for event in step.events:
            log.warning(event.kind.replace("_", " "), text=event.text)
        return step, self._outlets.wire.step(self.made_up_alert.added_to(step), receiving=receiving)

    async def _report_health(self) -> None:
        logged_state = None
        while True:
            health = self.health()
            self._outlets.send_health(int(self._clock.now_s()), health)
            if self._latest is None or self._is_stalled:
                self._outlets.send_unknown_level()
            if health["state"] != logged_state:
                logged_state = health["state"]
                log.info(f"health: {logged_state}", problems=health["problems"])
            await asyncio.sleep(_HEALTH_EVERY_S)

    @property
    def _is_receiving(self) -> bool:
        return any(receiver.state == "ok" for receiver in self._receivers)

    @property
    def _is_stalled(self) -> bool:
        return self._ticked_at_s is not None and time.monotonic() - self._ticked_at_s > _STALLED_S

    def _blind_spot(self) -> str | None:
        if self._latest is None or not self._is_receiving:
            return None
        return blind_spot(self._latest, since=self._totals[0].step)

    def _problems(self) -> list[str]:
        if self._ticked_at_s is None:
            return ["starting: the engine is warming up", *self._lasting_problems]
        problems = [receiver.problem for receiver in self._receivers]
        problems += self._lasting_problems
        if self._is_stalled:
            problems.append("the engine has stopped ticking")
        elif self._latest is None:
            problems.append("starting: the first tick has not come yet")
        if self._totals[-1].shed > self._totals[0].shed:
            problems.append("overloaded: ticks, messages or aircraft are being dropped")
        # A step tells of a model that hangs only if there was traffic to ask it about.
        if self._latest and self._forecast_deadline.is_hung and not self._latest.model_error:
            problems.append("the model hangs")
        if self._latest and self._risk_deadline.is_hung and not self._latest.risk_error:
            problems.append("the risk model hangs")
        return [problem for problem in problems if problem]


def _range_m(aircraft: Aircraft) -> float:
    return math.hypot(aircraft.position_m[0], aircraft.position_m[1])


def _counts_only(step: Step) -> Step:
    """Gives a step without its messages, aircraft and forecasts, which would take megabytes to keep."""
    return replace(
        step,
        tick=Tick(step.time_s),
        scene=replace(step.scene, aircraft=(), passes=NO_PASSES),
        forecasts=(),
        conflicts=(),
    )
