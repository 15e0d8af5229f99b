"""The broker and the JSON lines file as one destination."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from advisor.outputs.broker import Broker
from advisor.outputs.jsonl import JsonlWriter
from advisor.outputs.mqtt import MqttPublisher
from advisor.outputs.wire import Publication, Wire

_FAREWELL_S = 3


class Outlets:
    def __init__(self, wire: Wire, broker: Broker | None, jsonl: JsonlWriter | None) -> None:
        self.wire, self.jsonl = wire, jsonl
        self.mqtt = MqttPublisher(broker, wire) if broker else None
        self._all = [outlet for outlet in (self.mqtt, jsonl) if outlet]

    @property
    def problems(self) -> list[str]:
        return [outlet.problem for outlet in self._all if outlet.problem]

    @property
    def drops(self) -> Counter[str]:
        return Counter(
            mqtt=self.mqtt.outbox.dropped if self.mqtt else 0, jsonl=self.jsonl.dropped if self.jsonl else 0
        )

    def send(self, publications: Sequence[Publication]) -> None:
        for outlet in self._all:
            outlet.send(publications)

    async def drain(self) -> None:
        await asyncio.gather(*(outlet.drain() for outlet in self._all))

    @asynccontextmanager
    async def online(self) -> AsyncIterator[None]:
        publisher = asyncio.create_task(self.mqtt.run()) if self.mqtt else None
        if self.jsonl:
            self.jsonl.send([self.wire.status("online")])
        try:
            yield
        finally:
            if self.jsonl:
                self.jsonl.send([self.wire.status("offline")])
            with suppress(TimeoutError):
                await asyncio.wait_for(self.drain(), _FAREWELL_S)
            if self.jsonl:
                self.jsonl.close()
            if publisher:
                publisher.cancel()
                await asyncio.wait([publisher])
