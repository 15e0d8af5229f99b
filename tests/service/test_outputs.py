import io
import json
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

from advisor.cli.board import draw_board
from advisor.domain.airport import KBTP, Airport, RunwayEnd
from advisor.domain.errors import AdvisorError
from advisor.domain.forecast import OFFSETS_S, Forecast
from advisor.domain.units import FOOT_M
from advisor.service.mqtt.broker import Broker
from advisor.service.mqtt.outbox import Outbox
from advisor.service.mqtt.subscriber import AirportState
from advisor.service.payloads.candidates import candidates_of
from advisor.service.payloads.projection import Projection
from advisor.service.payloads.wire import Publication, Wire, as_json
from tests.flights import T0, head_on, steps_of, straight


def alert(state, id="1"):
    return Publication("advisor/KBTP/alerts", {"alert_id": id, "state": state}, qos=1)


def sent(outbox):
    publications = []
    while batch := outbox.next():
        for publication in batch:
            outbox.confirm(publication)
        publications += batch
    return publications


def test_payloads_have_the_documented_shape(goodflight):
    step = next(a for a in steps_of(head_on(), goodflight) if a.alert_changes)
    messages = [json.loads(p.line()) for p in Wire(KBTP, "live").step(step, receiving=True)]
    names = ["alerts", "level", "traffic", "predictions/a00001", "predictions/a00002"]
    assert [m["topic"] for m in messages] == [f"advisor/KBTP/{name}" for name in names]
    assert messages.pop(1)["payload"] == messages[0]["payload"]["level"]
    raised, traffic, prediction, _ = payloads = [m["payload"] for m in messages]
    assert {(p["schema"], p["time"], p["source"]) for p in payloads} == {(1, step.scene.time_s, "live")}
    assert traffic["active_alerts"] == [raised]
    first = traffic["aircraft"][0]
    assert [first[key] for key in ("callsign", "alt_ft", "height_ft", "speed_kt", "track_deg")] == [
        "N1",
        2297,
        1049,
        97,
        72,
    ]
    assert prediction["offsets_s"] == list(range(0, 121, 10))
    assert sum(c["probability"] for c in prediction["candidates"]) == pytest.approx(1, abs=1e-9)
    assert prediction["candidates"][0]["path"][0] == pytest.approx(
        [first["lat"], first["lon"], 2297], abs=1e-5
    )


def test_an_unknown_altitude_is_null_and_replays_keep_off_the_live_topics():
    step = steps_of(straight((0, 2000), (50, 0), range(5)))[-1]
    _, traffic, prediction = (json.loads(p.line()) for p in Wire(KBTP, "replay").step(step, receiving=True))
    assert traffic["topic"] == "advisor-replay/KBTP/traffic"
    assert traffic["payload"]["aircraft"][0]["alt_ft"] is None
    assert prediction["payload"]["candidates"][0]["path"][0][2] is None


def test_after_an_outage_subscribers_get_the_present_and_nothing_stale():
    outbox = Outbox()
    outbox.put([alert("raised", "heard")])
    sent(outbox)
    for tick in range(3):
        outbox.drop_last_tick()
        outbox.put([Publication("a/K/traffic", {"time": tick}), Publication(f"a/K/predictions/{tick}", {})])
    outbox.put([alert("raised", "missed"), alert("raised", "still on"), alert("updated", "still on")])
    outbox.put([alert("cleared", "missed"), alert("cleared", "heard")])
    assert sent(outbox) == [
        alert("raised", "still on"),
        alert("cleared", "heard"),
        Publication("a/K/traffic", {"time": 2}),
        Publication("a/K/predictions/2", {}),
    ]


def test_an_alert_whose_delivery_is_in_doubt_is_sent_again_and_cleared():
    outbox = Outbox()
    outbox.put([alert("raised")])
    assert outbox.next() == outbox.next() == [alert("raised")]
    outbox.put([alert("cleared")])
    assert sent(outbox) == [alert("cleared")]


def test_a_crowds_alerts_go_out_together_so_that_health_is_not_starved():
    outbox = Outbox()
    health = Publication("advisor/KBTP/health", {"state": "ok"}, qos=1, retain=True)
    alerts = [alert("raised", str(number)) for number in range(200)]
    outbox.put([health, *alerts])
    assert outbox.next() == alerts
    assert sent(outbox)[-1] == health


def test_a_broker_never_shows_its_password():
    broker = Broker.from_url("mqtts://pilot:s%40cret@[::1]")
    assert (broker.username, broker.password, str(broker)) == ("pilot", "s@cret", "mqtts://[::1]:8883")
    assert "cret" not in repr(broker)
    for url in (
        "http://pilot:secret@host",
        "mqtt://pilot:sec/ret@host",
        "pilot:secret@host",
        "mqtt://p:secret@host:x",
    ):
        with pytest.raises(AdvisorError, match="bad broker URL") as error:
            Broker.from_url(url)
        assert "sec" not in str(error.value)
    with pytest.raises(AdvisorError, match="mqtts"):
        Broker.from_url("mqtt://host", ca_file=Path("ca.pem"))


def drawn(board):
    console = Console(file=io.StringIO(), width=120)
    console.print(draw_board(board))
    return console.file.getvalue()


def test_the_board_keeps_callsigns_as_text_and_hides_old_traffic():
    step = steps_of(straight((0, 2000, 700), (50, 0, 0), range(5), callsign="[/red]\x1b[2J"))[-1]
    assert step.scene.time_s == T0 + 4
    board = AirportState("advisor/KBTP")
    board.hear("traffic", Wire(KBTP, "live").step(step, receiving=True)[1].body())
    assert "[/red][2J" in drawn(board) and "\x1b" not in drawn(board)
    board.traffic_at_s -= 10
    assert "NO DATA" in drawn(board) and "a00001" not in drawn(board)
    board.hear("status", b"offline")
    assert "OFFLINE" in drawn(board)


def test_a_path_that_leaves_the_fitted_area_is_still_exact():
    points_m = np.array([[[0, 0, 700], [90_000, -99_000, 700], [400_000, 0, 700], [5, -101_000, 700]]], float)
    assert Projection(KBTP).to_lat_lon(points_m) == pytest.approx(KBTP.to_lat_lon(points_m), abs=1e-7)


def test_rounded_probabilities_keep_their_order_and_their_sum():
    paths_m = np.zeros((3, len(OFFSETS_S), 3))
    forecasts = [
        Forecast("a00001", "thirds", np.full(3, 1 / 3), paths_m),
        Forecast("a00002", "certain", np.ones(1), paths_m[:1]),
    ]
    predictions = json.loads(as_json(Wire(KBTP, "live").payloads.predictions(T0, forecasts)))
    assert [[candidate["probability"] for candidate in p["candidates"]] for p in predictions] == [
        [0.333334, 0.333333, 0.333333],
        [1.0],
    ]
    assert not paths_m.any()


@pytest.mark.parametrize(("lat", "lon"), [(40.77, -79.95), (-0.001, 0.001), (-33.9, 151.2), (9.99, -99.99)])
def test_candidates_are_written_as_a_json_library_would_write_them(lat, lon):
    airport = Airport("TEST", 0, (RunwayEnd("04", lat, lon), RunwayEnd("22", lat + 0.01, lon + 0.01)))
    rng = np.random.default_rng(0)
    paths_m = rng.normal(size=(20, len(OFFSETS_S), 3)) * 10.0 ** rng.integers(-1, 5, (20, 1, 1))
    paths_m[0, :5, 2] = [np.nan, 0, -0.1, 1e300, -3e13]
    forecast = Forecast("a00001", "random", np.full(20, 0.05), paths_m)
    projection = Projection(airport)
    (written,) = candidates_of([forecast], projection)

    feet = (paths_m[..., 2:] / FOOT_M).round()
    feet[0, 3] = np.nan
    paths = np.concatenate([projection.to_lat_lon(paths_m).round(5), feet], axis=-1)
    assert written == json.loads(as_json([{"probability": 0.05, "path": path} for path in paths]))
