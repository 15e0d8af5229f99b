"""Feeds and weather that are fetched over HTTP."""

import asyncio
import json
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest

from advisor.config import Config
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.feeds.address import FeedAddress
from advisor.service.doctor.feed import examine_feed
from tests.flights import head_on
from tests.samples import METAR_JSON
from tests.servers import (
    HOST,
    free_port,
    wait_for,
)
from tests.service.waiting import health_with

LINEAR = "--forecaster", "linear"
SECRET = "s3cretw0rd"


@contextmanager
def api(answer):
    """A web server whose `answer(number)` gives a status, headers and a body. Gives its URL and requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((time.monotonic(), self.headers))
            status, headers, body = answer(len(requests))
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://{HOST}:{server.server_port}", requests
        finally:
            server.shutdown()


def test_an_aggregator_gets_its_key_and_its_pauses_and_its_age_is_told(run, said, stack, tmp_path):
    began_s = time.time()

    def answer(number):
        if number == 3:
            return 429, {"Retry-After": 4}, ""
        now_s = time.time() - 8
        aircraft = [
            {"hex": r.id, "lat": r.lat, "lon": r.lon, "alt_baro": 2300, "seen_pos": 0.5}
            for r in head_on([now_s - began_s + 25])
        ]
        return 200, {}, json.dumps({"ac": aircraft, "now": round(1000 * now_s)})

    url, requests = stack.enter_context(api(answer))
    environment = os.environ | {"ADVISOR_AGGREGATOR_HEADERS": f"api-auth: {SECRET}"}
    with (tmp_path / "log").open("w") as log:
        run("--feed", f"{url}/v2/lat/40.8/lon/-80/dist/25", *LINEAR, env=environment, stderr=log)
    alerts = wait_for(lambda: [a for a in said("alerts") if a["kind"] == "airborne"], "an alert")
    assert all(a["level"] == "caution" and a["data_age_s"] > 7 and "seconds old" in a["text"] for a in alerts)
    assert 7 < health_with(said, "degraded", "is late")["feeds"][0]["late_s"] < 11
    wait_for(lambda: len(requests) > 4, "more requests")
    pauses_s = [later - earlier for (earlier, _), (later, _) in pairwise(requests)]
    assert min(pauses_s) >= 2 and pauses_s[2] >= 4
    assert all(headers["api-auth"] == SECRET for _, headers in requests)
    assert SECRET not in (tmp_path / "log").read_text() + (tmp_path / "out").read_text()


@pytest.mark.parametrize(("age_s", "state", "verdict"), [(15, "degraded", "note"), (30, "blind", "FAIL")])
def test_fresh_answers_with_old_positions_are_late(run, said, stack, age_s, state, verdict):
    def answer(number):
        aircraft = [
            {"hex": r.id, "lat": r.lat, "lon": r.lon, "alt_baro": 2300, "seen_pos": age_s}
            for r in head_on([number])
        ]
        return 200, {}, json.dumps({"aircraft": aircraft, "now": time.time()})

    url, _ = stack.enter_context(api(answer))
    run("--feed", f"{url}/aircraft.json", *LINEAR)
    assert health_with(said, state, "is late")["feeds"][0]["late_s"] == pytest.approx(age_s, abs=3)
    finding = asyncio.run(examine_feed(FeedAddress.from_url(f"{url}/aircraft.json"), KBTP, 50_000, 20))
    assert finding.verdict == verdict and "s late" in finding.text


def test_a_key_goes_to_one_feed_only():
    feeds = ["dump1090", "http://pi/data/aircraft.json", "https://api.example/v2/point/1/2/25"]
    keyed = {"aggregator": {"headers": ["api-auth: 1"]}}
    assert [feed.headers for feed in Config(feeds=feeds, **keyed).feed_addresses()] == [
        (),
        (),
        (("api-auth", "1"),),
    ]
    with pytest.raises(AdvisorError, match="several"):
        Config(feeds=[*feeds, "https://other.example/v2"], **keyed).feed_addresses()


def test_the_metar_is_asked_for_under_our_own_name(run, stack):
    url, requests = stack.enter_context(api(lambda _: (200, {}, METAR_JSON)))
    run("--feed", f"beast://{HOST}:{free_port()}", *LINEAR, env=os.environ | {"ADVISOR_WEATHER_URL": url})
    assert wait_for(lambda: requests, "a request")[0][1]["User-Agent"].startswith("adsb-advisor/")
