"""The real daemon where it could look healthy while wrong, or cry wolf."""

import asyncio
import os
import signal
import socket
import time

import numpy as np
import pytest

from advisor.assembly import Setup
from advisor.config import settle_config
from advisor.domain.airport import KBTP
from advisor.service.doctor.installation import examine_broker
from advisor.synthetic.transponder import as_beast, broadcast
from tests.flights import T0, head_on, straight
from tests.servers import (
    ADVISOR,
    HOST,
    Receiver,
    advisor,
    free_port,
    payloads,
    read_jsonl,
    running,
    sending,
    subscriber,
    wait_for,
)
from tests.service.waiting import health_with, latest, problems_of

LINEAR = "--forecaster", "linear"


@pytest.fixture
def listener(stack):
    return listen(stack)


def listen(stack):
    server = stack.enter_context(socket.create_server((HOST, 0)))
    server.settimeout(90)
    return server


def url_of(listener, scheme="beast"):
    return f"{scheme}://{HOST}:{listener.getsockname()[1]}"


def test_late_data_is_never_shown_as_new_and_is_reported(stack, tmp_path):
    """Three daemons run side by side, since each spends its time waiting out its trouble."""
    frames = list(broadcast(straight((-3000, 2000, 700), (50, 0, 0), np.arange(0, 40, 0.5))))

    def after_a_stall(frame):
        sent_s = frame.time_s - T0
        return 18 if 5 < sent_s < 18 else sent_s

    streams = {
        "stalled": ("beast", [(after_a_stall(frame), as_beast(frame)) for frame in frames]),
        "unstamped": (
            "avr",
            [(after_a_stall(frame), f"*{frame.data.hex()};\n".encode()) for frame in frames],
        ),
        "paused": ("beast", [(frame.time_s - T0, as_beast(frame)) for frame in frames]),
    }
    daemons = {}
    connections = {}
    for name, (scheme, _) in streams.items():
        listener = listen(stack)
        options = "--feed", url_of(listener, scheme), "--mqtt", f"mqtt://{HOST}:{free_port()}"
        environment = os.environ | {"ADVISOR_STORAGE_FOLDER": str(tmp_path / f"{name}-data")}
        command = [*ADVISOR, "run", *LINEAR, *options, "--jsonl", tmp_path / name]
        daemons[name] = stack.enter_context(running(command, env=environment))
        connections[name] = listener.accept()[0]

    began_s = time.time()
    for name, (_, timed) in streams.items():
        stack.enter_context(sending(connections[name], timed))
    time.sleep(5)
    daemons["paused"].send_signal(signal.SIGSTOP)
    time.sleep(13)
    daemons["paused"].send_signal(signal.SIGCONT)
    for name in streams:
        check_lateness(tmp_path / name, began_s)


def check_lateness(path, began_s):
    def said(topic):
        return payloads(read_jsonl(path), topic)

    late = health_with(said, "degraded", "is late")
    assert late["feeds"][0]["late_s"] > 10, path.name
    wait_for(lambda: latest(said("traffic"), "time", 0) > late["time"] + 3, "some more ticks")
    seen = [(t["time"], a) for t in said("traffic") for a in t["aircraft"] if t["time"] > began_s + 4]
    assert len(seen) >= 5, path.name
    for time_s, aircraft in seen:
        x_m, _ = KBTP.to_frame(aircraft["lat"], aircraft["lon"])
        assert x_m == pytest.approx(-3000 + 50 * (time_s - began_s), abs=150), path.name
        assert aircraft["speed_kt"] == pytest.approx(97, abs=12), path.name


def test_several_aircraft_that_fall_silent_at_once_are_a_dead_feed(run, said, stack):
    receiver = stack.enter_context(Receiver())
    run("--feed", receiver.url, *LINEAR)
    receiver.play(head_on(range(6)))
    wait_for(lambda: any(len(traffic["aircraft"]) == 2 for traffic in said("traffic")), "both aircraft")
    receiver.wait_until_silent()
    wait_for(lambda: latest(said("health"), "state") == "blind", "blindness")


def test_a_quiet_dump978_is_no_fault_and_says_what_it_cannot_tell(run, said, stack, listener, mosquitto):
    mosquitto.start()
    receiver = stack.enter_context(Receiver())
    run("--feed", receiver.url, "--feed", url_of(listener, "uat"), *LINEAR, mqtt=mosquitto.url)
    receiver.play(head_on())
    wait_for(lambda: sum(health["state"] == "ok" for health in said("health")) >= 7, "lasting health")
    health = next(health for health in reversed(said("health")) if health["state"] == "ok")
    assert health["problems"] == []
    assert health["feeds"][1]["state"] == "quiet" and "cannot tell" in health["feeds"][1]["note"]


def test_a_broker_that_stops_answering_is_lost_and_its_acl_is_not_blamed(run, said, stack, mosquitto):
    mosquitto.start()
    heard = stack.enter_context(subscriber(mosquitto.port))
    run("--forecaster", "linear", "--feed", stack.enter_context(Receiver()).url, mqtt=mosquitto.url)
    wait_for(lambda: payloads(heard, "traffic"), "a tick")
    mosquitto.freeze()
    wait_for(lambda: any("lost the broker" in problems_of(h) for h in said("health")), "the loss")
    assert not any("ACL" in problems_of(health) for health in said("health"))


@pytest.mark.parametrize(
    ("acl", "denied", "doctor_fails"),
    [
        ("topic read #", "advisor/KBTP/traffic", True),
        ("topic deny advisor/KBTP/alerts\ntopic readwrite #", "advisor/KBTP/alerts", False),
        ("topic write advisor/#", None, False),
    ],
    ids=["read only", "all but alerts", "write only"],
)
def test_a_broker_that_drops_our_messages_is_noticed(run, said, stack, mosquitto, acl, denied, doctor_fails):
    (mosquitto.folder / "acl").write_text(f"{acl}\n")
    mosquitto.start(f"allow_anonymous true\nacl_file {mosquitto.folder}/acl")
    receiver = stack.enter_context(Receiver())
    daemon = run("--feed", receiver.url, *LINEAR, mqtt=mosquitto.url)
    receiver.play(head_on(range(30, 70)))
    if denied:
        assert "ACL" in problems_of(health_with(said, "degraded", denied))
    else:
        wait_for(lambda: len(said("traffic")) > 9, "a while")
        assert not any("ACL" in problems_of(health) for health in said("health"))
    daemon.kill()
    finding = asyncio.run(examine_broker(Setup(settle_config(None, mqtt=mosquitto.url))))
    assert finding.verdict == ("FAIL" if doctor_fails else "ok")


def test_a_second_daemon_is_refused_and_disturbs_nothing(run, said, stack, mosquitto):
    mosquitto.start()
    receiver = stack.enter_context(Receiver())
    first = run("--feed", receiver.url, *LINEAR, mqtt=mosquitto.url)
    receiver.play(head_on())
    wait_for(lambda: said("traffic"), "the first daemon")
    with subscriber(mosquitto.port, topic="+/+/status") as heard:
        second = advisor("run", "--feed", receiver.url, "--mqtt", mosquitto.url)
        assert second.returncode == 1 and f"process {first.pid} on" in second.stderr
        assert {message["payload"] for message in heard} == {"online"}
    first.kill()
    first.wait()
    ticks = len(said("traffic"))
    run("--feed", receiver.url, *LINEAR)
    wait_for(lambda: len(said("traffic")) > ticks, "a daemon after the killed one")


def test_a_deeply_nested_line_is_garbage(run, said, listener):
    daemon = run("--feed", url_of(listener, "uat"), *LINEAR)
    with listener.accept()[0] as connection:
        connection.sendall(b'{"address": "a1b2c3", "callsign": ' + b"[" * 1000 + b"]" * 1000 + b"}\n")
        wait_for(lambda: any(h["feeds"][0]["messages"] or h["drops"] for h in said("health")), "the line")
    assert daemon.poll() is None
