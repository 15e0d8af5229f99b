"""The broker, the JSON lines file, the scope and every sink, as one destination."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from advisor.domain.alert import Alert
from advisor.domain.health import Health
from advisor.domain.scene import Scene
from advisor.engine.sink import Sink
from advisor.engine.step import Step
from advisor.service.jsonl import JsonlWriter
from advisor.service.mqtt.broker import Broker
from advisor.service.mqtt.publisher import MqttPublisher
from advisor.service.payloads.wire import Publication, TickPublications, Wire

if TYPE_CHECKING:
    from advisor.service.web.scope import Scope

# The last messages may take this long when the advisor stops. A judgement.
_LAST_MESSAGES_S = 3


class Outlets:
    """The broker, the file and the scope get the same payloads. The sinks get the engine's own values."""

    def __init__(
        self,
        wire: Wire,
        broker: Broker | None = None,
        jsonl: JsonlWriter | None = None,
        sinks: Sequence[Sink] = (),
        scope: "Scope | None" = None,
        *,
        verifies_broker: bool = False,
    ) -> None:
        self.wire = wire
        self.mqtt = MqttPublisher(broker, wire, verifies=verifies_broker) if broker else None
        self.jsonl = jsonl
        self._sinks = sinks
        self.scope = scope
        self._writers = [writer for writer in (self.mqtt, jsonl) if writer]
        # Where this is false, a tick's payloads need not be made at all.
        self.take_payloads = bool(self._writers or scope)
        # These two are as of what was last sent.
        self.has_ticked = False
        self.is_blind = True

    @property
    def problems(self) -> list[str]:
        problems = [writer.problem for writer in self._writers]
        problems += [sink.problem for sink in self._sinks]
        if self.mqtt:
            problems.append(self.mqtt.denial)
        return [problem for problem in problems if problem]

    @property
    def drops(self) -> Counter[str]:
        """What each outlet has lost. Those that have lost nothing are left out."""
        drops = Counter[str]()
        if self.mqtt:
            drops["mqtt"] = self.mqtt.outbox.dropped
        if self.jsonl:
            drops["jsonl"] = self.jsonl.dropped
        for sink in self._sinks:
            drops[sink.name] = sink.dropped
        return +drops

    def want_forecasts(self, scene: Scene) -> bool:
        return self.take_payloads or any(sink.wants_forecasts(scene) for sink in self._sinks)

    def observe(self, step: Step) -> None:
        """Gives a step to the sinks. Unlike the methods that send, it may run on the engine's thread."""
        for sink in self._sinks:
            sink.observe(step)

    def send_tick(self, publications: TickPublications) -> None:
        self.has_ticked = True
        if self.mqtt:
            self.mqtt.outbox.drop_last_tick()
        self._write(publications)
        if self.scope:
            self.scope.show_tick(publications)

    def send_alerts(self, changes: Sequence[Alert]) -> None:
        """Sends changes of alerts that belong to no tick, such as their clearing when the advisor stops."""
        payloads = self.wire.payloads.alerts(changes)
        self._write([self.wire.alert(payload) for payload in payloads])
        if self.scope:
            self.scope.count_alerts(payloads)
        for sink in self._sinks:
            sink.observe_alerts(changes)

    def send_health(self, time_s: int, health: Health) -> None:
        self.is_blind = health["state"] == "blind"
        payload = self.wire.payloads.health(time_s, health)
        self._write([self.wire.health(payload)])
        if self.scope:
            self.scope.show_health(payload)
        for sink in self._sinks:
            sink.observe_health(time_s, health)

    def send_unknown_level(self) -> None:
        """Stands in for the level of a tick that does not come."""
        self._write([self.wire.level("unknown")])

    def send_last_messages(self, time_s: int, cleared: Sequence[Alert], health: Health) -> None:
        """Tells everyone that the alerts are over, and that the advisor has stopped."""
        self.send_alerts(cleared)
        self.send_unknown_level()
        self.send_health(time_s, {**health, "state": "stopped"})

    async def drain(self) -> None:
        """Waits until the broker and the file have all that was sent, or are known to be failing."""
        await asyncio.gather(*(writer.drain() for writer in self._writers))

    @asynccontextmanager
    async def online(self) -> AsyncIterator[None]:
        """Keeps every outlet working while the context lasts, between the statuses `online` and `offline`."""
        async with AsyncExitStack() as stack:
            if self.scope:
                await stack.enter_async_context(self.scope.running())
            for sink in self._sinks:
                await stack.enter_async_context(sink.running())
            await stack.enter_async_context(self._writers_running())
            yield

    def _write(self, publications: Sequence[Publication]) -> None:
        for writer in self._writers:
            writer.send(publications)

    @asynccontextmanager
    async def _writers_running(self) -> AsyncIterator[None]:
        # The publisher sends its own statuses, since it must repeat them at each connection.
        publishing = asyncio.create_task(self.mqtt.run()) if self.mqtt else None
        if self.jsonl:
            self.jsonl.send([self.wire.status("online")])
        try:
            yield
        finally:
            if self.jsonl:
                self.jsonl.send([self.wire.status("offline")])
            with suppress(TimeoutError):
                await asyncio.wait_for(self.drain(), _LAST_MESSAGES_S)
            if self.jsonl:
                self.jsonl.close()
            if publishing:
                publishing.cancel()
                await asyncio.wait([publishing])
