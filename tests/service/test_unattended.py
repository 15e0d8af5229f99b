"""The real command through a day's troubles: every kind of feed, outages, and several airports."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import jinja2
import paho.mqtt.publish
import pytest
from prometheus_client.parser import text_string_to_metric_families

from advisor.airports import load_airport
from advisor.airports.clock import local_time
from advisor.domain.airport import KBTP
from advisor.history.database import Database
from advisor.synthetic.transponder import as_avr, broadcast
from tests import samples
from tests.flights import T0, head_on, moved, straight
from tests.servers import (
    ADVISOR,
    HOST,
    Mosquitto,
    Receiver,
    advisor,
    free_port,
    payloads,
    read_jsonl,
    running,
    sending,
    subscriber,
    wait_for,
    web_server,
)
from tests.service.waiting import latest

LINEAR = "--forecaster", "linear"
MEETING = head_on(range(30, 70))


def raised(alerts):
    return [alert for alert in alerts if alert["state"] == "raised" and alert["kind"] == "airborne"]


def test_three_kinds_of_feed_merge_into_one_picture(run, said, stack, dump1090):
    """One aircraft is on 1090 MHz and one on 978; a Stratux hears the second too, and a third."""
    uat, udp_port = stack.enter_context(socket.create_server((HOST, 0))), free_port()
    web = stack.enter_context(web_server(dump1090.json))
    feeds = f"{web}/aircraft.json", f"uat://{HOST}:{uat.getsockname()[1]}", f"gdl90://{HOST}:{udp_port}"
    run(*LINEAR, *(part for feed in feeds for part in ("--feed", feed)))
    uat.settimeout(90)
    client, first, second = uat.accept()[0], MEETING[::2], MEETING[1::2]
    third = straight((0, -3000, 900), (50, 0, 0), range(30, 70), "c00003")
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.connect((HOST, udp_port))
    wait_for(lambda: any(h["feeds"][2]["state"] == "silent" for h in said("health")), "the UDP port")
    for sock, timed in [
        (dump1090.connect("ri"), [(f.time_s, as_avr(f)) for f in broadcast(first)]),
        (client, [(r.time_s, samples.uat_line(r).encode()) for r in second]),
        (
            udp,
            [
                (a.time_s + 0.2, samples.gdl90_traffic(a) + samples.gdl90_traffic(b))
                for a, b in zip(second, third, strict=True)
            ],
        ),
    ]:
        stack.enter_context(sending(sock, [(at_s - T0 - 30, data) for at_s, data in timed]))
    assert wait_for(lambda: raised(said("alerts")), "an alert")[0]["aircraft"] == ["a00001", "a00002"]
    assert [a["id"] for a in said("traffic")[-1]["aircraft"]] == ["a00001", "a00002", "c00003"]
    assert [feed["state"] for feed in said("health")[-1]["feeds"]] == ["ok"] * 3


def test_a_day_is_recorded_stored_measured_and_replays_the_same(run, said, stack, tmp_path, data_folder):
    (tmp_path / "KBTP").write_text(samples.METAR_JSON.replace(str(samples.T), str(int(time.time()))))
    weather = {"ADVISOR_WEATHER_URL": stack.enter_context(web_server(tmp_path)) + "/{station}"}
    receiver, port = stack.enter_context(Receiver()), free_port()
    options = "--feed", receiver.url, "--http", port, "--log-format", "json"
    daemon = run(*options, env=os.environ | weather, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: said("traffic"), "a tick")
    with pytest.raises(HTTPError, match="503"):
        urlopen(f"http://{HOST}:{port}/health")
    receiver.play(MEETING)
    wait_for(lambda: raised(said("alerts")) and latest(said("health"), "state") == "degraded", "an alert")
    assert json.load(urlopen(f"http://{HOST}:{port}/health"))["broker"] == "down"
    families = text_string_to_metric_families(urlopen(f"http://{HOST}:{port}/metrics").read().decode())
    numbers = {(s.name, s.labels.get("kind")): s.value for family in families for s in family.samples}
    assert (numbers["advisor_aircraft", None], numbers["advisor_alerts_total", "airborne"]) == (2, 1)
    daemon.terminate()
    assert all(json.loads(line)["level"] for line in daemon.communicate(timeout=60)[1].splitlines())
    assert daemon.returncode == 0 and said("traffic")[-1]["weather"]["wind_source"] == "metar"

    days = {local_time(KBTP, traffic["time"]).date() for traffic in said("traffic")}
    replay = advisor("replay", *(f"--day={day}" for day in days), "--jsonl", tmp_path / "again")
    assert replay.returncode == 0, replay.stderr
    for topic in ("traffic", "predictions", "alerts"):
        live = [p | {"source": "replay"} for p in said(topic) if p.get("aircraft", True)]
        again = [p for p in payloads(read_jsonl(tmp_path / "again"), topic) if p.get("aircraft", True)]
        assert json.dumps(again) == json.dumps(live).replace('"live"', '"replay"') and again
    stored = Database(str(data_folder / "advisor.db")).rows("alerts", "KBTP", "live", (0, 2**40))
    assert {(row["alert_id"], row["cleared_time"]) for row in stored} == {
        (alert["alert_id"], alert["time"]) for alert in said("alerts") if alert["state"] == "cleared"
    }


def test_after_an_idle_broker_restart_one_alert_arrives_once(run, said, stack, mosquitto, tmp_path):
    """Meanwhile no file can be stored, and the weather service never answers."""
    (tmp_path / "file").touch()
    mute = stack.enter_context(socket.create_server((HOST, 0)))
    troubles = {
        "ADVISOR_STORAGE_FOLDER": str(tmp_path / "file/data"),
        "ADVISOR_WEATHER_URL": f"http://{HOST}:{mute.getsockname()[1]}",
    }
    mosquitto.start()
    run(
        *LINEAR,
        "--feed",
        (receiver := stack.enter_context(Receiver())).url,
        mqtt=mosquitto.url,
        env=os.environ | troubles,
    )
    wait_for(lambda: any(health["broker"] == "connected" for health in said("health")), "the broker")
    mosquitto.stop()
    mosquitto.start()
    heard = stack.enter_context(subscriber(mosquitto.port))
    receiver.play(MEETING)
    (alert,) = wait_for(lambda: raised(payloads(heard, "alerts")), "the alert")
    wait_for(lambda: any(h["time"] > alert["time"] + 6 for h in payloads(heard, "health")), "a while")
    assert len(raised(payloads(heard, "alerts"))) == 1 and payloads(heard, "status") == ["online"]
    health = payloads(heard, "health")[-1]
    assert health["state"] == "degraded" and len([p for p in health["problems"] if "cannot write" in p]) == 2


def test_the_watchdog_ends_a_process_whose_engine_hangs(mosquitto, stack):
    mosquitto.start()
    heard = stack.enter_context(subscriber(mosquitto.port))
    hanging = """
import itertools, time
from advisor.cli.app import main
from advisor.engine import Engine
ticks, step = itertools.count(), Engine.step
Engine.step = lambda *arguments: step(*arguments) if next(ticks) < 2 else time.sleep(600)
main()
"""
    command = [
        sys.executable,
        "-c",
        hanging,
        "run",
        *LINEAR,
        "--feed",
        f"avr://{HOST}:{free_port()}",
        "--mqtt",
        mosquitto.url,
    ]
    done = subprocess.run(
        command, env=os.environ | {"ADVISOR_WATCHDOG_S": "4"}, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1 and "Timeout (0:00:04)" in done.stderr
    wait_for(lambda: payloads(heard, "status") == ["online", "offline"], "the last will")


def test_home_assistant_is_told_again_when_it_restarts(run, stack, mosquitto):
    mosquitto.start()
    heard, receiver = stack.enter_context(subscriber(mosquitto.port)), stack.enter_context(Receiver())
    run(*LINEAR, "--feed", receiver.url, "--home-assistant", mqtt=mosquitto.url)

    def configs():
        return [m["payload"] for m in list(heard) if m["topic"].endswith("/config")]

    wait_for(lambda: len(configs()) == 7 and payloads(heard, "traffic"), "discovery")
    paho.mqtt.publish.single("homeassistant/status", "online", hostname=HOST, port=mosquitto.port)
    wait_for(lambda: len(configs()) == 14, "discovery again")
    receiver.play(MEETING)

    def is_alerting_in_good_health():
        alerts = latest(payloads(heard, "traffic"), "active_alerts", [])
        is_healthy = latest(payloads(heard, "health"), "state") == "ok"
        return is_healthy and any(alert["kind"] == "airborne" for alert in alerts)

    wait_for(is_alerting_in_good_health, "an alert")

    def shown(topic, template, which):
        sent = [m["payload"] for m in list(heard) if m["topic"] == topic]
        return jinja2.Template(template).render(value_json=sent[which])

    entities = {config["name"]: config for config in configs()}
    assert "value_template" not in entities["Level"]
    assert entities.pop("Level")["state_topic"] in {message["topic"] for message in list(heard)}
    events = entities.pop("Event")
    event = json.loads(
        jinja2.Template(events["value_template"]).render(value_json={"kind": "emergency", "text": '"'})
    )
    assert event["event_type"] in events["event_types"] and event["text"] == '"'
    states = {
        name: [shown(c["state_topic"], c["value_template"], n) for n in (0, -1)]
        for name, c in entities.items()
    }
    assert (states["Alert"], states["Aircraft"], states["Runway in use"]) == (
        ["OFF", "ON"],
        ["0", "2"],
        ["None"] * 2,
    )
    assert states["Alert text"][0] == "none" and "N1" in states["Alert text"][1]
    seeing = configs()[0]["availability"][1]
    assert [shown(seeing["topic"], seeing["value_template"], n) for n in (0, -1)] == ["offline", "online"]


def test_two_airports_share_a_broker_and_a_database_and_outlast_the_bridge(
    stack, postgres, mosquitto, tmp_path
):
    central, url, fields = mosquitto, postgres.new_database(), {"KBTP": KBTP, "KWVI": load_airport("KWVI")}
    central.start()
    afar, local, receivers = stack.enter_context(subscriber(central.port)), {}, {}
    example = (Path(__file__).parents[2] / "deploy/bridge.conf").read_text()
    for icao in fields:
        bridge = example.replace("KBTP", icao).replace("central.example.org:8883", f"{HOST}:{central.port}")
        broker, receivers[icao] = stack.enter_context(Mosquitto()), stack.enter_context(Receiver())
        broker.start("allow_anonymous true\n" + bridge.replace("bridge_capath", "# bridge_capath"))
        local[icao] = stack.enter_context(subscriber(broker.port))
        options = "--airport", icao, "--feed", receivers[icao].url, "--mqtt", broker.url, "--database", url
        stack.enter_context(running([*ADVISOR, "run", *LINEAR, *options]))
    ids = {"KBTP": ["a00001", "a00002"], "KWVI": ["b00001", "b00002"]}
    far_side = [replace(r, id="b" + r.id[1:]) for r in moved(MEETING, fields["KWVI"])]

    wait_for(
        lambda: {m["topic"] for m in list(afar)} >= {f"advisor/{icao}/traffic" for icao in fields}, "both"
    )
    receivers["KBTP"].play(MEETING)
    assert wait_for(lambda: raised(payloads(afar, "alerts")), "a bridged alert")[0]["aircraft"] == ids["KBTP"]
    central.stop()
    receivers["KWVI"].play(far_side)
    alert = wait_for(lambda: raised(payloads(local["KWVI"], "alerts")), "a local alert")[0]

    def stored(icao):
        rows = Database(url).rows("alerts", icao, "live", (0, 2**40))
        return [[row["first_id"], row["second_id"]] for row in rows if row["kind"] == "airborne"]

    wait_for(lambda: stored("KWVI"), "the store")
    for icao in fields:
        assert stored(icao) == [ids[icao]] and {m["topic"].split("/")[1] for m in list(local[icao])} == {icao}
    central.start()
    again = stack.enter_context(subscriber(central.port, topic="advisor/KWVI/#"))
    wait_for(lambda: payloads(again, "traffic"), "the bridge")
    assert alert not in payloads(again, "alerts")


def test_a_refused_login_is_named_and_the_ticks_go_on(run, said, mosquitto):
    mosquitto.start("allow_anonymous false")
    url = mosquitto.url.replace("//", "//pilot:s3cret@")
    daemon = run(
        *LINEAR, "--feed", f"avr://{HOST}:{free_port()}", mqtt=url, stderr=subprocess.PIPE, text=True
    )
    wait_for(
        lambda: len(said("traffic")) > 1 and "refused the login" in str(latest(said("health"))), "the refusal"
    )
    daemon.terminate()
    assert "s3cret" not in daemon.communicate(timeout=60)[1] + str(said("health")) and daemon.returncode == 0
