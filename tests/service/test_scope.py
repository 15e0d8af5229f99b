"""The scope in a real browser, against the real command."""

import asyncio
import re
import socket
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.service.payloads.wire import Wire
from advisor.service.web import scope as scope_module
from advisor.service.web.controls import Controls
from tests.browser import MARKUP
from tests.flights import NOTHING_SEEN, head_on, straight, write_tracks
from tests.servers import HOST, Receiver, free_port

# Counts the canvas's pixels in the fans' blue, which nothing else has until an aircraft is selected.
FAN_PIXELS = """() => {
  const plan = document.getElementById("plan");
  const { data } = plan.getContext("2d").getImageData(0, 0, plan.width, plan.height);
  return data.filter((_, i) => i % 4 === 0 && data[i + 3] > 20 && data[i] < 90 && data[i + 2] > 240).length;
}"""


def test_a_replay_shows_aircraft_fans_and_an_alert_and_can_be_steered(scope):
    page, process = scope("replay", bundled.DEMO_RECORDING, "--speed", 0.5)
    expect(page.locator("#aircraft tr")).to_have_count(4)
    expect(page.locator("#source")).to_contain_text("SYNTHETIC")
    page.click("#pause")
    expect(page.locator("#banner")).to_have_text("PAUSED")
    assert page.evaluate(FAN_PIXELS) > 2000

    page.click("#speak")
    page.locator("#seek").fill("25")
    expect(page.locator("#clock")).to_have_text("01:00:26")
    page.locator("#seek").fill("42")
    expect(page.locator("#alerts .caution")).to_contain_text(re.compile(r"CAUTION\d+ sDEMO1 .*DEMO2"))
    assert re.match("synthetic. caution. DEMO1", page.evaluate("spoken")[-1])
    expect(page.locator("#selected")).to_contain_text("DEMO1")
    expect(page.locator("#key-flown")).to_be_visible()

    page.select_option("#speed", "30")
    page.click("#pause")
    expect(page.locator("#banner")).to_have_text("END OF RECORDING")
    expect(page.locator("#alerts li")).to_have_count(0)
    page.click("#back")
    expect(page.locator("#banner")).to_have_text("PAUSED")
    page.locator("#seek").fill("60")
    expect(page.locator("#alerts .warning")).to_be_visible()
    process.kill()
    expect(page.locator("#banner")).to_contain_text("CONNECTION LOST")


def test_a_callsign_with_markup_stays_text(scope, tmp_path):
    path = write_tracks(tmp_path / "day.csv", [replace(r, callsign=MARKUP) for r in head_on()])
    page, _ = scope("replay", path, "--forecaster", "linear", "--speed", 0.5)
    expect(page.locator("#source")).to_contain_text("REPLAY")
    page.locator("#seek").fill("40")
    for place in ("#alerts", "#aircraft", "#selected"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_a_feed_that_falls_silent_is_bannered_before_it_is_five_seconds_old(scope, stack):
    receiver = stack.enter_context(Receiver())
    page, _ = scope(
        "run", "--forecaster", "linear", "--feed", receiver.url, "--mqtt", f"mqtt://{HOST}:{free_port()}"
    )
    expect(page.locator("#banner")).to_contain_text("NO DATA")
    receiver.play(head_on(range(6)))
    expect(page.locator("#aircraft tr")).to_have_count(2)
    expect(page.locator("#source")).to_be_hidden()
    expect(page.locator("#banner")).to_contain_text("NO DATA")
    assert "stale" in page.locator("body").get_attribute("class")


def test_the_last_aircraft_leaving_is_no_red_banner(scope, stack):
    receiver = stack.enter_context(Receiver())
    page, _ = scope(
        "run", "--forecaster", "linear", "--feed", receiver.url, "--mqtt", f"mqtt://{HOST}:{free_port()}"
    )
    receiver.play(straight((0, 2000, 700), (50, 0, 0), range(8)))
    expect(page.locator("#aircraft tr")).to_have_count(1)
    expect(page.locator("#banner")).to_contain_text("NO AIRCRAFT HEARD")
    expect(page.locator("#banner")).to_contain_text("has not shown that it works")
    assert "stale" not in (page.locator("body").get_attribute("class") or "")


def serving(scenario, controls=None):
    async def main():
        scope = scope_module.Scope(KBTP, str(port := free_port()), controls)
        async with scope.running():
            return await scenario(scope, port)

    return asyncio.run(main())


def test_a_stalled_browser_holds_up_nothing_and_is_cut_off(monkeypatch):
    monkeypatch.setattr(scope_module, "_STALLED_S", 0.5)
    large_tick = Wire(KBTP, "live").step(NOTHING_SEEN, receiving=True)
    large_tick.traffic["padding"] = "x" * 10**6

    async def scenario(scope, port):
        with socket.create_connection((HOST, port)) as stalled:
            stalled.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
            browsers = []
            for _ in range(3000):
                scope.show_tick(large_tick)
                await asyncio.sleep(0.01)
                browsers.append(scope.browsers)
                if browsers[-2:] == [1, 0]:
                    return browsers.count(1)
        raise AssertionError("never cut off")

    assert serving(scenario) > 3


def test_other_sites_can_neither_read_nor_steer_it():
    controls = Controls(speed=1)

    def status(port, path, **request):
        with pytest.raises(HTTPError) as refused:
            urlopen(Request(f"http://{HOST}:{port}{path}", **request))
        return refused.value.code

    async def scenario(scope, port):
        return [
            await asyncio.to_thread(status, port, "/", headers={"Host": "other.example"}),
            await asyncio.to_thread(status, port, "/control", data=b'{"paused": true}'),
            await asyncio.to_thread(
                status, port, "/control", data=b'{"speed": 0}', headers={"Content-Type": "application/json"}
            ),
            controls.paused,
        ]

    assert serving(scenario, controls) == [403, 415, 400, False]
