"""Keeps one feed connected, and knows how it is doing."""

import asyncio
import math
import os
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace

import structlog

from advisor.daemon.clock import FeedClock, Stamper
from advisor.daemon.health import FRESH_S
from advisor.daemon.inbox import Inbox
from advisor.domain.network import back_off_s
from advisor.feeds.address import FeedAddress
from advisor.feeds.parser import Parser
from advisor.outputs.schema import FeedHealth, FeedState

log = structlog.get_logger()

_CONNECT_TIMEOUT_S = 5
# dump1090 sends a heartbeat each minute when it has nothing else.
_HEARTBEAT_TIMEOUT_S = 75
_READ_BYTES = 16_384


class Receiver:
    def __init__(self, address: FeedAddress, clock: FeedClock, inbox: Inbox, *, leads: bool) -> None:
        self.address, self._clock, self._inbox, self._leads = address, clock, inbox, leads
        self.counts: Counter[str] = Counter()
        self._last_s = dict.fromkeys(("messages", "heartbeats", "garbage"), -math.inf)
        self._failure: str | None = "connecting"
        self._connections = 0

    @property
    def state(self) -> FeedState:
        if self._failure:
            return "down"
        if self._age_s("messages") <= FRESH_S:
            return "ok"
        if self._age_s("garbage") < min(self._age_s("messages"), _HEARTBEAT_TIMEOUT_S):
            return "garbage"
        # Only a heartbeat tells an empty sky from a receiver that has hung.
        alive = self._age_s("heartbeats") < min(self._age_s("messages"), _HEARTBEAT_TIMEOUT_S)
        return "quiet" if alive else "silent"

    @property
    def problem(self) -> str | None:
        what = {
            "down": f"is down: {self._failure}",
            "garbage": f"sends something that is not {self.address.format}; check the port",
            "silent": "is connected but sends nothing",
            "quiet": "is alive but hears no aircraft",
        }.get(self.state)
        return what and f"the feed {self.address} {what}"

    def health(self) -> FeedHealth:
        age_s = self._age_s("messages")
        return FeedHealth(
            name=str(self.address),
            state=self.state,
            age_s=round(age_s, 1) if math.isfinite(age_s) else None,
            messages=self.counts["messages"],
            reconnects=max(0, self._connections - 1),
        )

    async def run(self) -> None:
        """Until cancelled."""
        failures = 0
        while True:
            heard = self.counts["messages"]
            try:
                await self._listen()
                failure = "the receiver closed the connection"
            except TimeoutError:
                failure = "no answer"
            except OSError as error:
                failure = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
            if failure != self._failure:
                log.warning(
                    "feed down, retrying; is the receiver running?", feed=str(self.address), reason=failure
                )
            self._failure = failure
            failures = 0 if self.counts["messages"] > heard else failures + 1
            await asyncio.sleep(back_off_s(failures))

    def _take_in(self, data: bytes, parser: Parser, stamper: Stamper) -> None:
        for message in parser.feed(data):
            self._inbox.put(replace(message, time_s=stamper.stamp(message.time_s)))
        for kind in +parser.counts:
            self._last_s[kind] = time.monotonic()
        self.counts += parser.counts
        parser.counts.clear()

    async def _listen(self) -> None:
        async with asyncio.timeout(_CONNECT_TIMEOUT_S):
            reader, writer = await asyncio.open_connection(self.address.host, self.address.port)
        with closing(writer):
            self._failure = None
            self._connections += 1
            log.info("feed connected", feed=str(self.address))
            parser, stamper = self.address.new_parser(), Stamper(self._clock, leads=self._leads)
            while True:
                async with asyncio.timeout(_HEARTBEAT_TIMEOUT_S):
                    data = await reader.read(_READ_BYTES)
                if not data:
                    return
                self._take_in(data, parser, stamper)
                # A read from a full buffer never yields, and a flood must not starve the ticks.
                await asyncio.sleep(0)

    def _age_s(self, kind: str) -> float:
        return time.monotonic() - self._last_s[kind]
