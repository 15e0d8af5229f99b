"""Replays in this process: what they forecast, what they say of their health, and how they seek."""

import asyncio
import io
import json

import pytest

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.engine import Engine
from advisor.engine.sink import Sink
from advisor.feeds.recording import Recording
from advisor.feeds.writing.geojson import GeoJsonWriter
from advisor.forecast.kinematic import KinematicForecaster
from advisor.service import jsonl
from advisor.service.jsonl import JsonlWriter
from advisor.service.outlets import Outlets
from advisor.service.payloads.geojson import GeoJsonSink
from advisor.service.payloads.wire import Wire
from advisor.service.playback import paced, scout
from advisor.service.playback.paced import PacedPlayer
from advisor.service.playback.player import Player
from advisor.service.web.controls import Controls
from tests.flights import T0, circuits, head_on, merged, straight, write_tracks
from tests.servers import payloads, read_jsonl

WIRE = Wire(KBTP, "replay")
LONE_FLIGHT = straight((-3000, 2000, 700), (50, 0, 0), range(100))


class Counting(KinematicForecaster):
    def __init__(self):
        super().__init__()
        self.seconds = set()

    def forecast(self, scene):
        self.seconds.add(scene.time_s - T0)
        return super().forecast(scene)


class Seconds(Sink):
    def __init__(self):
        self.seconds = []

    def observe(self, step):
        self.seconds.append(step.time_s - T0)


def published(path, recordings, controls=None, engine=None, **options):
    """Plays the recordings into a JSON lines file, and gives its messages."""
    engine = engine or Engine(KBTP, KinematicForecaster())
    outlets = Outlets(WIRE, jsonl=JsonlWriter(path, append=False, gathers=controls is None))
    if controls:
        player = PacedPlayer(engine, recordings, outlets, controls, **options)
    else:
        player = Player(engine, recordings, outlets, **options)
    asyncio.run(player.run(asyncio.Event()))
    return read_jsonl(path)


@pytest.fixture
def meeting(tmp_path):
    return Recording(write_tracks(tmp_path / "meeting.csv", head_on()))


def test_batches_publish_what_single_ticks_do(tmp_path, meeting, monkeypatch):
    monkeypatch.setattr(jsonl, "_GATHERED_BYTES", 5000)
    recordings = [Recording(bundled.DEMO_RECORDING), meeting]
    in_batches = published(tmp_path / "batches", recordings)
    assert in_batches == published(tmp_path / "ticks", recordings, Controls(speed=1000))
    names = [health["feeds"][0]["name"] for health in payloads(in_batches, "health")]
    assert (names[0], names[-1]) == (bundled.DEMO_RECORDING.name, "meeting.csv")
    assert payloads(in_batches, "alerts") and in_batches[-1]["payload"] == "offline"


def test_only_what_an_outlet_takes_is_forecast(tmp_path):
    recording = Recording(write_tracks(tmp_path / "lone.csv", LONE_FLIGHT))

    def seconds_forecast(outlets):
        forecaster = Counting()
        player = Player(Engine(KBTP, forecaster), [recording], outlets)
        asyncio.run(player.run(asyncio.Event()))
        assert (player.ticks, player.aircraft) == (100, {"a00001"})
        return forecaster.seconds

    for_the_engine = seconds_forecast(Outlets(WIRE))
    assert len(for_the_engine) < 50

    file = io.BytesIO()
    on_the_map = seconds_forecast(Outlets(WIRE, sinks=[GeoJsonSink(GeoJsonWriter(file), WIRE.payloads)]))
    assert on_the_map == for_the_engine | set(range(0, 100, 10))
    features = json.loads(file.getvalue())["features"]
    assert [feature["properties"]["time"] - T0 for feature in features] == list(range(0, 100, 10))

    writer = JsonlWriter(tmp_path / "out", append=False)
    assert seconds_forecast(Outlets(WIRE, jsonl=writer)) == set(range(100))


def test_a_problem_from_the_start_degrades_a_replay(tmp_path, meeting):
    *playing, last = payloads(published(tmp_path / "out", [meeting], problems=["it is damaged"]), "health")
    assert {(health["state"], *health["problems"]) for health in playing} == {("degraded", "it is damaged")}
    assert last["state"] == "stopped"


def after_a_seek(path, recordings, position):
    controls = Controls(speed=1000, seek=position)
    return published(path, recordings, controls, scout_engine=Engine(KBTP, KinematicForecaster()))


def test_a_seek_publishes_nothing_on_the_way_and_raises_what_is_on(tmp_path, meeting):
    recordings = [Recording(write_tracks(tmp_path / "lone.csv", LONE_FLIGHT[:30])), meeting]
    messages = after_a_seek(tmp_path / "out", recordings, 30 + 40)
    assert [traffic["time"] - T0 for traffic in payloads(messages, "traffic")] == list(range(40, 70))
    first_states = {alert["kind"]: alert["state"] for alert in reversed(payloads(messages, "alerts"))}
    assert first_states["airborne"] == "raised"


@pytest.mark.parametrize("work_between_copies_s", [0, 1000])
def test_what_follows_a_seek_is_what_unbroken_play_gives(tmp_path, monkeypatch, work_between_copies_s):
    monkeypatch.setattr(scout, "_WORK_BETWEEN_COPIES_S", work_between_copies_s)
    traffic = merged(circuits(2), circuits(2, id="a00002", start_s=12))
    recordings = [Recording(write_tracks(tmp_path / "circuits.csv", traffic))]
    unbroken = published(tmp_path / "unbroken", recordings)
    sought = after_a_seek(tmp_path / "sought", recordings, 500)
    assert payloads(sought, "traffic")[0]["runway_in_use"] == "08"
    assert payloads(sought, "traffic") == payloads(unbroken, "traffic")[500:]
    predictions = payloads(sought, "predictions")
    assert predictions and predictions == payloads(unbroken, "predictions")[-len(predictions) :]


def test_a_provisional_picture_is_not_stored_and_gives_way_to_the_exact_one(tmp_path, monkeypatch):
    monkeypatch.setattr(paced, "_PATIENCE_S", 0)
    recordings = [Recording(write_tracks(tmp_path / "circuits.csv", circuits(3)))]
    unbroken = payloads(published(tmp_path / "unbroken", recordings), "traffic")
    controls = Controls(1, paused=True, seek=800, viewers=1)
    stored = Seconds()
    outlets = Outlets(WIRE, jsonl=JsonlWriter(tmp_path / "out", append=False), sinks=[stored])
    engine, scout_engine = (Engine(KBTP, KinematicForecaster()) for _ in range(2))
    player = PacedPlayer(engine, recordings, outlets, controls, scout_engine=scout_engine)
    play_a_pack = scout.Scout._play_a_pack

    async def held_up(self):
        while self.position and not controls.provisional:
            await asyncio.sleep(0.01)
        return await play_a_pack(self)

    async def watch():
        stop = asyncio.Event()
        playing = asyncio.create_task(player.run(stop))
        while not (stored.seconds or playing.done()):
            await asyncio.sleep(0.01)
        stop.set()
        await playing

    monkeypatch.setattr(scout.Scout, "_play_a_pack", held_up)
    asyncio.run(watch())
    provisional, exact = payloads(read_jsonl(tmp_path / "out"), "traffic")
    assert exact == unbroken[800] != provisional
    assert provisional["aircraft"][0]["lat"] == exact["aircraft"][0]["lat"]
    assert stored.seconds == [800] and not controls.provisional


def test_a_seek_past_the_end_shows_the_last_tick(tmp_path, meeting):
    messages = after_a_seek(tmp_path / "out", [meeting], 10**9)
    assert [traffic["time"] - T0 for traffic in payloads(messages, "traffic")] == [69]


def test_a_stop_ends_a_fast_replay_in_good_order(tmp_path, meeting):
    stop = asyncio.Event()
    outlets = Outlets(WIRE, jsonl=JsonlWriter(tmp_path / "out", append=False, gathers=True))
    player = Player(Engine(KBTP, KinematicForecaster()), [meeting] * 1000, outlets, show=lambda _: stop.set())
    asyncio.run(player.run(stop))
    messages = read_jsonl(tmp_path / "out")
    assert player.ticks == len(payloads(messages, "traffic")) < 1000
    assert payloads(messages, "health")[-1]["state"] == "stopped"
