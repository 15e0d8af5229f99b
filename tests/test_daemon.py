"""The daemon in this process, against feeds that misbehave."""

import asyncio
import threading
import time
from contextlib import asynccontextmanager

import pytest

from advisor.daemon import live, receiver
from advisor.daemon.clock import FeedClock
from advisor.daemon.live import Daemon
from advisor.domain.airport import KBTP
from advisor.engine import Engine
from advisor.feeds.address import FeedAddress
from advisor.forecast.kinematic import KinematicForecaster
from advisor.outputs.jsonl import JsonlWriter
from advisor.outputs.outlets import Outlets
from advisor.outputs.wire import Wire
from advisor.synthetic.transponder import as_beast, broadcast
from tests.flights import head_on, straight
from tests.servers import HOST, free_port, payloads, read_jsonl, wait_for

HEARTBEAT = b"\x1a1" + bytes(9)
NEAR = b"".join(map(as_beast, broadcast(straight((0, 2000, 700), (50, 0, 0), [0, 0.1]))))
FAR = b"".join(map(as_beast, broadcast(straight((90_000, 0, 700), (50, 0, 0), [0, 0.1]))))


class Feed:
    def __init__(self):
        self.port, self.peers = free_port(), []

    async def start(self):
        self.server = await asyncio.start_server(lambda _, writer: self.peers.append(writer), HOST, self.port)
        await until(lambda: self.peers)

    def send(self, data):
        self.peers[-1].write(data)

    def stop(self):
        self.server.close()
        self.peers.pop().close()


async def until(condition):
    return await asyncio.to_thread(wait_for, condition, "the daemon", 30)


@asynccontextmanager
async def daemon(path, forecaster=None, clock=None):
    """Gives its feed, and a function that waits for a health state."""
    feed, stop = Feed(), asyncio.Event()
    outlets = Outlets(Wire(KBTP, "live"), None, JsonlWriter(path, append=True))
    engine = Engine(KBTP, forecaster or KinematicForecaster())
    task = asyncio.create_task(
        Daemon(engine, [FeedAddress("beast", HOST, feed.port)], outlets, clock).run(stop)
    )

    async def becomes(state, problem=""):
        seen = len(payloads(read_jsonl(path), "health"))

        def matching():
            healths = payloads(read_jsonl(path), "health")[seen:]
            return [h for h in healths if h["state"] == state and problem in " ".join(h["problems"])]

        return (await until(matching))[0]

    try:
        yield feed, becomes
    finally:
        stop.set()
        await task


def test_health_follows_a_feed_through_its_troubles(tmp_path, monkeypatch):
    monkeypatch.setattr(receiver, "FRESH_S", 3)

    async def scenario():
        async with daemon(tmp_path / "out") as (feed, becomes):
            await becomes("blind", "Connection refused")
            await feed.start()
            await becomes("blind", "sends nothing")
            feed.send(b"MSG,8,1,1,A1B2C3\r\n")
            assert (await becomes("blind", "not beast"))["drops"]["garbage"] == 1
            feed.send(FAR)
            await becomes("quiet", "over 50 km from KBTP")
            feed.send(NEAR.replace(b"\x1a3", b"junk\x1a3"))
            feed.send(b"".join(map(as_beast, broadcast(head_on([0.2, 0.3])))))
            await becomes("ok")
            await becomes("blind", "sends nothing")
            feed.send(HEARTBEAT)
            await becomes("quiet", "hears no aircraft")
            feed.stop()
            await becomes("blind", "is down")
            await feed.start()
            feed.send(NEAR)
            assert (await becomes("ok"))["feeds"][0]["reconnects"] == 1

    asyncio.run(scenario())
    messages = read_jsonl(tmp_path / "out")
    assert payloads(messages, "traffic")[0]["receiving"] is False
    assert (payloads(messages, "health")[-1]["state"], messages[-1]["payload"]) == ("stopped", "offline")


@pytest.mark.parametrize(
    ("fault", "state", "problem"),
    [("throws", "degraded", "model failed"), ("hangs", "blind", "stopped ticking")],
)
def test_health_tells_of_a_faulty_model(tmp_path, monkeypatch, fault, state, problem):
    monkeypatch.setattr(live, "_STALLED_S", 2)
    released = threading.Event()

    class Faulty(KinematicForecaster):
        def forecast(self, scene):
            if scene.aircraft and fault == "throws":
                raise RuntimeError("no")
            if scene.aircraft:
                released.wait(30)
            return super().forecast(scene)

    async def scenario():
        async with daemon(tmp_path / "out", Faulty()) as (feed, becomes):
            await feed.start()
            feed.send(NEAR)
            health = await becomes(state, problem)
            released.set()
            return health

    assert asyncio.run(scenario())["feeds"][0]["state"] == "ok"


@pytest.mark.parametrize("step_s", [-3600, 3600])
def test_ticks_go_on_when_the_clock_is_set(tmp_path, step_s):
    offset_s = [0]

    def ticks():
        return [traffic["time"] for traffic in payloads(read_jsonl(tmp_path / "out"), "traffic")]

    async def scenario():
        async with daemon(tmp_path / "out", clock=FeedClock(lambda: time.time() + offset_s[0])):
            await until(ticks)
            offset_s[0] = step_s
            await until(lambda: abs(ticks()[-1] - ticks()[0]) > 100)

    asyncio.run(scenario())
    assert ticks()[-1] - ticks()[0] == pytest.approx(step_s, abs=60)
