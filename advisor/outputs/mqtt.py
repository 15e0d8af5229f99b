"""Keeps a connection to the broker, and publishes through it."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

import aiomqtt
import structlog

from advisor.domain.network import back_off_s
from advisor.outputs import home_assistant
from advisor.outputs.broker import Broker
from advisor.outputs.outbox import Outbox
from advisor.outputs.wire import Publication, Wire

log = structlog.get_logger()

# The will of an earlier, half-dead connection can arrive late and overwrite `online`.
_STATUS_REFRESH_S = 30


class MqttPublisher:
    def __init__(self, broker: Broker, wire: Wire) -> None:
        self.broker, self._wire = broker, wire
        self.outbox = Outbox()
        self.connected = False
        self.problem: str | None = None
        self._work, self._settled = asyncio.Event(), asyncio.Event()

    def send(self, publications: Iterable[Publication]) -> None:
        self.outbox.put(publications)
        self._work.set()
        if not self.problem:
            self._settled.clear()

    async def drain(self) -> None:
        """Returns when everything has been sent, or the broker is known to be away."""
        await self._settled.wait()

    async def run(self) -> None:
        """Until cancelled."""
        offline, failures = self._wire.status("offline"), 0
        will = aiomqtt.Will(offline.topic, offline.body(), offline.qos, offline.retain)
        while True:
            try:
                async with self.broker.client(will) as client:
                    self.connected, self.problem, failures = True, None, 0
                    log.info("broker connected", broker=str(self.broker), topics=f"{self._wire.prefix}/#")
                    try:
                        await self._converse(client)
                    finally:
                        # Leaving the client is a clean disconnect, after which the broker sends no will.
                        with suppress(aiomqtt.MqttError):
                            await _publish(client, offline)
            except Exception as error:  # whatever went wrong, this task must not end unnoticed
                task = asyncio.current_task()
                if task and task.cancelling():
                    return
                problem = (
                    f"lost the broker at {self.broker}" if self.connected else self.broker.explain(error)
                )
                if problem != self.problem:
                    log.warning(problem)
                self.connected, self.problem = False, problem
                self._settled.set()
            await asyncio.sleep(back_off_s(failures))
            failures += 1

    async def _converse(self, client: aiomqtt.Client) -> None:
        # A test must not sound an alarm in anyone's home.
        if not (self.broker.home_assistant and self._wire.source == "live"):
            return await self._pump(client)
        await client.subscribe(home_assistant.BIRTH_TOPIC)
        self.send(home_assistant.discovery(self._wire))
        listening = asyncio.create_task(self._greet_home_assistant(client))
        try:
            await self._pump(client)
        finally:
            listening.cancel()

    async def _greet_home_assistant(self, client: aiomqtt.Client) -> None:
        with suppress(aiomqtt.MqttError):
            async for message in client.messages:
                if message.payload == b"online":
                    self.send(home_assistant.discovery(self._wire))

    async def _pump(self, client: aiomqtt.Client) -> None:
        status_due_s = 0.0
        while True:
            if time.monotonic() >= status_due_s:
                await _publish(client, self._wire.status("online"))
                status_due_s = time.monotonic() + _STATUS_REFRESH_S
            if publication := self.outbox.next():
                await _publish(client, publication)
                self.outbox.confirm(publication)
            else:
                self._settled.set()
                self._work.clear()
                await self._work.wait()


async def _publish(client: aiomqtt.Client, publication: Publication) -> None:
    await client.publish(publication.topic, publication.body(), publication.qos, publication.retain)
