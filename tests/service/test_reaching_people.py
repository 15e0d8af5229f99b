"""Notices, emergencies, mutes, the test alert and the horn, through the real daemon."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.browser import MARKUP, PHONE_UPRIGHT, is_too_wide, small_controls
from tests.flights import head_on, merged, passing, squawking, straight
from tests.servers import (
    ADVISOR,
    HOST,
    Receiver,
    Webhook,
    advisor,
    free_port,
    payloads,
    program,
    running,
    subscriber,
    wait_for,
)
from tests.service.waiting import health_with, latest

LINEAR = "--forecaster", "linear"
HORN = Path(__file__).parents[2] / "deploy/horn.sh"
TOKEN = "s3cret-token"


@pytest.fixture
def receiver(stack):
    return stack.enter_context(Receiver())


@pytest.fixture
def configured(tmp_path, monkeypatch):
    def configure(text):
        (tmp_path / "advisor.toml").write_text(text)
        monkeypatch.setenv("ADVISOR_CONFIG", str(tmp_path / "advisor.toml"))

    return configure


@pytest.fixture
def watched(scope, receiver, mosquitto, tmp_path):
    """Starts the daemon with a broker, and opens its scope."""

    def start(**device):
        mosquitto.start()
        options = "--feed", receiver.url, "--mqtt", mosquitto.url, "--jsonl", tmp_path / "out"
        return scope("run", *LINEAR, *options, **device)

    return start


def stored(table):
    done = advisor("list", table, "--out", "-")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[1:]


def stop(daemon):
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait(60) == 0


def test_a_conflict_reaches_its_own_rule_and_services_that_fail_cost_nothing(
    run, said, stack, receiver, mosquitto, configured, tmp_path
):
    own, other, hanging, failing = (stack.enter_context(Webhook(TOKEN)) for _ in range(4))
    hanging.is_awake.clear()
    failing.status = 500
    fleets = {hanging: [], failing: [], own: ["N2"], other: ["N777"]}
    configured(
        "".join(f'[[notify]]\nurl = "{hook.url}"\naircraft = {names}\n' for hook, names in fleets.items())
    )
    mosquitto.start()
    heard = stack.enter_context(subscriber(mosquitto.port))
    log = stack.enter_context((tmp_path / "log").open("w"))
    daemon = run(*LINEAR, "--feed", receiver.url, "--http", free_port(), mqtt=mosquitto.url, stderr=log)
    receiver.play(head_on(range(22, 200)))

    wait_for(lambda: own.notices and hanging.attempts, "the notice")
    health_with(said, "degraded", "notices of rule 2 (JSON) fail: it answers with status 500")
    ticks = len(said("traffic"))
    wait_for(lambda: len(said("traffic")) >= ticks + 3, "ticks while a hook hangs")
    assert not hanging.notices and "warning" in payloads(heard, "level")
    hanging.is_awake.set()
    failing.status = 200
    wait_for(lambda: hanging.notices and failing.notices, "the late notices")
    wait_for(lambda: latest(said("health"), "state") == "ok", "good health")

    wait_for(lambda: len(own.notices) == 2, "the follow-up", patience_s=150)
    first, follow_up = own.notices
    assert first["title"] == "KBTP: warning" and re.search("N1.*N2|N2.*N1", first["message"])
    assert re.search(r"N1 and N2 were \d\d ft apart", follow_up["message"])
    wait_for(lambda: stored("encounters"), "the encounter's row")
    with urlopen(follow_up["message"].splitlines()[-1]) as page:
        assert b"N1 and N2" in page.read()
    stop(daemon)
    assert hanging.titles == failing.titles == own.titles and other.titles == []
    assert TOKEN not in (tmp_path / "log").read_text() + (tmp_path / "out").read_text()
    assert [payloads(heard, "level")[end] for end in (0, -1)] == ["unknown"] * 2
    assert not any(message["retain"] for message in heard if message["topic"].endswith("level"))


def test_an_emergency_is_told_marked_and_kept(watched, said, stack, receiver, mosquitto, configured):
    hook = stack.enter_context(Webhook())
    configured(f'[[notify]]\nurl = "{hook.url}"\nemergencies = true\n')
    page, daemon = watched()
    heard = stack.enter_context(subscriber(mosquitto.port, topic="advisor/KBTP/events"))
    page.click("#speak")
    dialling = straight((0, -6000, 900), (40, 0, 0), range(90), "a00002", callsign="DIAL", squawk="1200")
    dialling[3:6] = straight((0, -6000, 900), (40, 0, 0), range(3, 6), "a00002", squawk="7500")
    receiver.play(merged(squawking(["7700"] * 90, callsign="HELP"), dialling))

    expect(page.locator("#emergencies li")).to_have_text(["✚ EMERGENCY · HELP squawks 7700, an emergency"])
    expect(page.locator("#aircraft button")).to_have_text(["✚ HELP", "DIAL"])
    assert page.evaluate("spoken")[1:].count("emergency. HELP squawks 7700, an emergency.") == 1
    wait_for(lambda: heard and hook.notices and stored("events"), "the event everywhere")
    page.click("#history")
    expect(page.locator("#emergencies li")).to_contain_text(["HELP squawks 7700"])
    stop(daemon)
    (message,) = heard
    assert (message["qos"], message["payload"]["kind"], message["payload"]["id"]) == (
        1,
        "emergency",
        "a00001",
    )
    assert hook.titles == ["KBTP: emergency"]
    assert advisor("import", "--day", "yesterday..today", *LINEAR).returncode == 0
    assert len(stored("events")) == 1


def test_a_mute_shows_silences_expires_and_is_recorded(watched, said, receiver, configured, tmp_path):
    configured('[[alerts.mute]]\naircraft = ["TOW"]\nothers = ["GLIDER*"]\n')
    page, daemon = watched(viewport=PHONE_UPRIGHT)
    expect(page.locator("#mutes li span")).to_have_text(["MUTED TOW with GLIDER* · standing"])
    page.click("#muting summary")
    expect(page.locator("#mute-form button")).to_be_in_viewport()
    page.fill("[name=aircraft]", "n1, n2")
    page.fill("[name=reason]", MARKUP)
    assert not is_too_wide(page) and small_controls(page) == []
    page.click("#mute-form button")
    expect(page.locator("#mutes li").last).to_contain_text(f"n1, n2 with each other · 30 min left · {MARKUP}")
    page.click("#mutes button:visible")
    expect(page.locator("#mutes li")).to_have_count(1)

    assert advisor("mute", "N2").stdout == "Muted N2 with all other aircraft, for 30 min.\n"
    receiver.play(passing(range(5, 70)))
    wait_for(lambda: sum(len(one["aircraft"]) == 2 for one in said("traffic")) > 12, "muted traffic")
    assert advisor("mute", "N2", "--minutes", 0.05).returncode == 0
    expect(page.locator("#alerts li")).to_have_count(1)
    expect(page.locator("#mutes li")).to_have_count(1)
    until = [one["mutes"][1]["until"] for one in said("traffic") if len(one["mutes"]) == 2][-1]
    assert said("alerts")[0]["time"] >= until
    assert "--minutes 45" in advisor("mute", "N1", 45).stderr
    assert "no such mute" in advisor("unmute", "TOW").stderr
    stop(daemon)

    assert advisor("list", "mutes", "--out", tmp_path / "mutes.json").returncode == 0
    lifted, _, expired = json.loads((tmp_path / "mutes.json").read_text())
    assert lifted["reason"] == MARKUP and lifted["ended_time"] < lifted["until_time"]
    assert expired["ended_time"] >= expired["until_time"] == until
    replayed = advisor("replay", "--day", "yesterday..today", *LINEAR, "--jsonl", "-").stdout.splitlines()
    assert payloads(map(json.loads, replayed), "alerts")[0]["time"] == said("alerts")[0]["time"]


def test_a_test_alert_tries_the_whole_chain_and_leaves_no_history(
    watched, said, stack, receiver, mosquitto, configured, tmp_path
):
    hook = stack.enter_context(Webhook())
    configured(f'[[notify]]\nurl = "{hook.url}"\naircraft = ["N777"]\nquiet_hours = "00:01-00:00"\n')
    page, daemon = watched()
    heard = stack.enter_context(subscriber(mosquitto.port))
    page.click("#speak")
    pins = horn_pins(stack, tmp_path, mosquitto)
    receiver.play(straight((-3000, 2000, 700), (40, 0, 0), range(200)))
    wait_for(lambda: pins() == "dl dl dl", "a quiet horn")

    command = [*ADVISOR, "test-alert", "--seconds", "4"]
    testing = stack.enter_context(running(command, stdout=subprocess.PIPE, text=True))
    expect(page.locator("#alerts li")).to_contain_text("TEST WARNING")
    wait_for(lambda: pins() == "dh dh dl", "the light and the horn")
    assert [line[:2] for line in testing.stdout] == ["ok"] * 3 and testing.wait() == 0
    expect(page.locator("#alerts li")).to_have_count(0)
    wait_for(lambda: pins() == "dl dl dl", "a quiet horn again")

    assert sum(words.startswith("test warning. TEST") for words in page.evaluate("spoken")) == 1
    assert hook.titles == ["TEST KBTP: only a test"]
    told = payloads(heard, "alerts") + payloads(heard, "events")
    assert [one.get("state", one["kind"]) for one in told] == ["raised", "cleared", "test"]
    assert all(one["test"] and one["text"].startswith("TEST") for one in told)

    daemon.kill()
    wait_for(lambda: pins() == "dl dl dh", "the fault lamp")
    assert stored("alerts") == stored("encounters") == stored("events") == []
    alone = advisor("test-alert")
    assert alone.returncode == 1 and "no daemon is running" in alone.stdout and len(hook.notices) == 2


def horn_pins(stack, folder, mosquitto):
    """Runs the recipe with a stand-in for the Pi's `pinctrl`, and gives a reader of light, horn and fault."""
    program("mosquitto_sub")
    (folder / "pinctrl").write_text(
        f'#!/bin/sh\necho "$4" > {folder}/new && mv {folder}/new {folder}/pin$2\n'
    )
    (folder / "pinctrl").chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    horn = stack.enter_context(
        running(["bash", HORN, "KBTP", "-h", HOST, "-p", mosquitto.port], env=environment)
    )
    stack.callback(horn.wait)
    stack.callback(horn.terminate)
    wait_for((folder / "pin22").exists, "the recipe")
    return lambda: " ".join((folder / f"pin{number}").read_text().strip() for number in (17, 27, 22))


def test_the_level_is_unknown_while_blind_and_a_test_names_each_broken_link(
    run, said, stack, receiver, configured, monkeypatch, data_folder
):
    hook = stack.enter_context(Webhook())
    configured(f'[[notify]]\nurl = "{hook.url}"\nblind = true\nlevel = "none"\n')
    # No socket could have so long a path.
    monkeypatch.setenv("ADVISOR_STORAGE_FOLDER", str(data_folder / ("long" * 30)))
    run(*LINEAR, "--feed", receiver.url, "--airport", "KWVI")
    wait_for(lambda: hook.titles == ["KWVI: the advisor is blind"], "the notice")
    assert set(said("level")) == {"unknown"}

    hook.status = 401
    tried = advisor("test-alert", "--level", "caution", "--seconds", 1)
    assert tried.returncode == 1 and "caution" in said("level")
    assert re.search("FAIL .*broker.*\nnote .*\nFAIL .*status 401\nnote .*blind", tried.stdout), tried.stdout
