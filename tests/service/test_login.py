"""Who may see the pages and change things: on loopback, on the network, and behind a proxy with TLS."""

import asyncio
import base64
import json
import os
from pathlib import Path

import aiohttp
import pytest
import trustme
from aiohttp import web
from playwright.sync_api import expect

from advisor.config import PagesConfig
from advisor.service.web.server import WebServer
from tests.flights import head_on, write_tracks
from tests.servers import ADVISOR, HOST, advisor, free_port, is_listening, program, running, wait_for

PASSWORD = "correct hörse"
CADDYFILE = Path(__file__).parents[2] / "deploy/Caddyfile"


def basic(password):
    return {"Authorization": f"Basic {base64.b64encode(f'anyone:{password}'.encode()).decode()}"}


def statuses(requests, *, on_network=False, **pages):
    """Gives the status of each request, which is a method and headers."""
    server = WebServer(f"{HOST}:{free_port()}", PagesConfig(**pages))
    # The tests listen only on loopback.
    server._is_on_loopback = not on_network

    async def answer(_):
        return web.Response()

    async def ask():
        found = []
        async with server.running([web.route("*", "/", answer)]), aiohttp.ClientSession() as session:
            for method, headers in requests:
                async with session.request(method, server.url, headers=headers) as response:
                    found.append(response.status)
        return found

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("settings", "headers", "look", "change"),
    [
        ({}, {}, 200, 200),
        ({"on_network": True}, {}, 200, 403),
        ({}, {"X-Forwarded-For": "192.0.2.1"}, 200, 403),
        ({}, {"Origin": "https://advisor.example.org"}, 200, 403),
        ({"url": "https://advisor.example.org"}, {"Host": "advisor.example.org"}, 200, 403),
        ({"url": "https://advisor.example.org"}, {"Host": "other.example.org"}, 403, 403),
        ({"password": PASSWORD}, {}, 401, 401),
        ({"password": PASSWORD, "on_network": True}, basic("wrong"), 401, 401),
        ({"password": PASSWORD, "on_network": True}, {"Authorization": "Basic x"}, 401, 401),
        ({"password": PASSWORD, "on_network": True}, basic(PASSWORD), 200, 200),
        ({"password": PASSWORD, "on_network": True, "public": True}, {}, 200, 401),
    ],
)
def test_who_may_look_and_who_may_change(settings, headers, look, change):
    assert statuses([("GET", headers), ("POST", headers)], **settings) == [look, change]


def test_guessing_is_cut_off():
    guesses = [("GET", basic(number)) for number in range(10)] + [("GET", basic(PASSWORD))]
    assert statuses(guesses, password=PASSWORD) == [401] * 10 + [429]


def log_in(page, password=PASSWORD):
    page.fill("#login input", password)
    page.press("#login input", "Enter")


@pytest.fixture
def proxy(stack, tmp_path):
    """Runs the recipe with a certificate of the test's, and gives its address and the port behind it."""
    outer, inner = free_port(), free_port()
    trustme.CA().issue_cert("advisor.localhost").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "pem"
    )
    site = CADDYFILE.read_text().replace("advisor.example.org", f"advisor.localhost:{outer}")
    site = site.replace("# tls internal", f"bind {HOST}\ntls {tmp_path}/pem {tmp_path}/pem")
    (tmp_path / "Caddyfile").write_text(
        "{\nadmin off\nauto_https off\n}\n" + site.replace("8750", str(inner))
    )
    folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
    stack.enter_context(running([program("caddy"), "run"], cwd=tmp_path, env=os.environ | folders))
    wait_for(lambda: is_listening(outer), "Caddy")
    return f"https://advisor.localhost:{outer}/", inner


def test_the_daemons_pages_are_closed_behind_a_proxy_with_tls(run, browser, proxy, tmp_path, monkeypatch):
    url, port = proxy
    assert (
        advisor("import", write_tracks(tmp_path / "a.csv", head_on()), "--forecaster", "linear").returncode
        == 0
    )
    id = advisor("list", "encounters", "--out", "-").stdout.splitlines()[1].split(",")[0]
    monkeypatch.setenv("ADVISOR_PAGES_PASSWORD", PASSWORD)
    monkeypatch.setenv("ADVISOR_PAGES_URL", url)
    options = "--forecaster", "linear", "--feed", f"beast://{HOST}:{free_port()}", "--http", port
    daemon = run(*options)
    wait_for(lambda: is_listening(port), "the pages")

    page = browser.open(f"{url}encounters/{id}", ignore_https_errors=True)
    paths = ["/events", "/metrics", "/encounters.csv", f"/encounters/{id}.html", "/predictions.geojson"]
    assert [page.evaluate("async (path) => (await fetch(path)).status", path) for path in paths] == [401] * 5
    assert json.loads(page.evaluate("async () => (await fetch('/health')).text()")) == {"state": "blind"}
    log_in(page, "not this")
    expect(page.locator("#login")).to_contain_text("That is not the password.")
    log_in(page)
    page.check("[name=mark][value=real]")
    expect(page.locator("#saved")).to_have_text("Saved.")
    (cookie,) = page.context.cookies()
    assert cookie["secure"] and cookie["httpOnly"]

    daemon.kill()
    daemon.wait()
    run(*options)
    wait_for(lambda: is_listening(port), "the pages again")
    page.goto(url)
    page.click("#muting summary")
    page.fill("[name=aircraft]", "N1")
    page.click("#mute-form button")
    expect(page.locator("#mutes")).to_contain_text("N1 with all other aircraft")
    page.click("#logout")
    expect(page.locator("#login")).to_be_visible()
    assert page.context.cookies() == []


def test_a_public_replay_asks_only_those_who_steer(stack, browser, tmp_path, monkeypatch):
    monkeypatch.setenv("ADVISOR_PAGES_PASSWORD", PASSWORD)
    monkeypatch.setenv("ADVISOR_PAGES_PUBLIC", "true")
    port = free_port()
    tracks = write_tracks(tmp_path / "a.csv", head_on(range(600)))
    stack.enter_context(
        running([*ADVISOR, "replay", tracks, "--forecaster", "linear", "--speed", 1, "--http", port])
    )
    wait_for(lambda: is_listening(port), "the pages")
    page = browser.open(f"http://{HOST}:{port}/")
    page.click("#pause")
    page.click("text=Cancel")
    expect(page.locator("#banner")).to_contain_text("This needs the password.")
    page.click("#pause")
    log_in(page)
    expect(page.locator("#banner")).to_contain_text("PAUSED")
    expect(page.locator("#muting")).to_be_hidden()
