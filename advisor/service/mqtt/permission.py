"""Finds out whether the broker passes our messages on.

Under MQTT 3.1.1 a broker drops a message that its ACL denies, and says nothing. Hearing our own messages
shows that it does not. A login that may only write hears nothing either, so then MQTT 5 is asked, which
gives a reason with each acknowledgement.
"""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress

import aiomqtt
import paho.mqtt.client as paho
import structlog
from paho.mqtt.enums import CallbackAPIVersion

from advisor.service.mqtt.broker import Broker
from advisor.service.payloads.wire import Publication, Wire

log = structlog.get_logger()

# All of these are judgements. A message has this long to come back, or to be acknowledged.
_PATIENCE_S = 3.0
_CHECK_EVERY_S = 1
_ASK_AGAIN_S = 30
_POLL_S = 0.1
# Predictions are left out, as hearing them too would double the traffic.
_CHECKED_TOPICS = ("status", "health", "traffic", "alerts", "level", "events")


class EchoCheck:
    """Watches, on one connection, that the messages which we publish on `topics` come back."""

    def __init__(self, broker: Broker, wire: Wire) -> None:
        self.topics = [f"{wire.prefix}/{name}" for name in _CHECKED_TOPICS]
        self.denial: str | None = None
        self._broker = broker
        self._wire = wire
        self._unheard_since_s: dict[str, float] = {}
        self._has_heard_any = False
        self._is_write_only = False
        self._asked_s = -math.inf

    def sent(self, topic: str) -> None:
        if topic in self.topics:
            self._unheard_since_s.setdefault(topic, time.monotonic())

    def heard(self, message: aiomqtt.Message) -> None:
        topic = message.topic.value
        # A retained message was stored earlier, and proves nothing about the present.
        if not message.retain and topic in self._unheard_since_s:
            del self._unheard_since_s[topic]
            self._has_heard_any = True

    async def run(self, client: aiomqtt.Client) -> None:
        """Keeps `denial` up to date until it is cancelled. It raises if the broker stops answering."""
        overdue_before: set[str] = set()
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            overdue = self._overdue()
            # It takes two checks in a row, since after a pause of this process the echoes are still unread.
            missing = overdue & overdue_before
            overdue_before = overdue
            if missing:
                # A broker that has stopped answering is lost, and its ACL is not to blame. Any ACL lets
                # a client unsubscribe, and this raises if no answer comes.
                await client.unsubscribe(f"{self._wire.prefix}/doctor")
                missing &= self._overdue()

            if not missing or await self._may_only_write():
                self.denial = None
                continue
            problem = denial(self._broker, sorted(missing))
            if not self.denial:
                log.warning(problem)
            self.denial = problem

    def _overdue(self) -> set[str]:
        now_s = time.monotonic()
        return {topic for topic, since_s in self._unheard_since_s.items() if now_s - since_s > _PATIENCE_S}

    async def _may_only_write(self) -> bool:
        """Says whether our messages are accepted although this login may not read any of them."""
        if self._has_heard_any:
            return False
        if time.monotonic() - self._asked_s > _ASK_AGAIN_S:
            status = self._wire.status("online")
            self._is_write_only = await asyncio.to_thread(_is_acknowledged, self._broker, status)
            self._asked_s = time.monotonic()
        return self._is_write_only


def denial(broker: Broker, topics: Sequence[str]) -> str:
    """Says in words that the broker drops these topics."""
    return (
        f"the broker at {broker} does not pass on {', '.join(topics)}, so no subscriber gets it; "
        "its ACL must let this login publish there"
    )


async def is_passed_on(client: aiomqtt.Client, broker: Broker, probe: Publication) -> bool:
    """Publishes one message, and says whether the broker took it."""
    await client.subscribe(probe.topic, qos=1)
    await client.publish(probe.topic, probe.body(), qos=1)
    with suppress(TimeoutError):
        await asyncio.wait_for(anext(aiter(client.messages)), _PATIENCE_S)
        return True
    return await asyncio.to_thread(_is_acknowledged, broker, probe)


def _is_acknowledged(broker: Broker, publication: Publication) -> bool:
    """Publishes over MQTT 5. It gives False if that is refused, or the broker does not speak that version."""
    # aiomqtt does not give an acknowledgement's reason, so this uses the library beneath it.
    client = paho.Client(CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
    reasons = []
    client.on_publish = lambda _client, _data, _id, reason, _properties: reasons.append(reason)
    if broker.username:
        client.username_pw_set(broker.username, broker.password)
    if broker.tls:
        client.tls_set_context(broker.tls)
    with suppress(OSError):
        client.connect(broker.host, broker.port)
        client.publish(publication.topic, publication.body(), qos=1, retain=publication.retain)
        deadline_s = time.monotonic() + _PATIENCE_S
        while not reasons and time.monotonic() < deadline_s:
            if client.loop(_POLL_S) != paho.MQTT_ERR_SUCCESS:
                break
        client.disconnect()
    return any(not reason.is_failure for reason in reasons)
