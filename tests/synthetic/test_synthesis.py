"""`advisor synth`, `advisor.synthesize`, and the sample that they made."""

import re
import socket
import subprocess

import numpy as np
import pandas as pd
import pytest

from advisor import AdvisorError, bundled, read_tracks, synthesize
from advisor.domain.airport import KBTP
from advisor.feeds.recording import Recording
from advisor.feeds.sbs import read_sbs
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario
from tests.servers import ADVISOR, HOST, advisor, running


def test_the_command_and_the_function_give_the_same_labelled_rows(tmp_path):
    out = tmp_path / "tracks.csv"
    plot = tmp_path / "tracks.png"
    done = advisor("synth", "--flights", 4, "--seed", 7, "--out", out, "--plot", plot)
    assert done.returncode == 0, done.stderr
    tracks = synthesize(4, seed=7)
    pd.testing.assert_frame_equal(tracks, read_tracks(out))
    assert set(tracks["source"]) == {"synthetic"}
    assert tracks["id"].nunique() == 4
    assert plot.stat().st_size > 10_000


def test_the_rows_follow_the_flight_by_the_second_and_change_with_the_seed(generator):
    tracks = synthesize(1, seed=7, device="cpu")
    (same,) = fly_scenario(Scenario.of_usual_mix(1), generator, KBTP, seed=7).traffic.flights
    (other,) = fly_scenario(Scenario.of_usual_mix(1), generator, KBTP, seed=8).traffic.flights
    assert (np.diff(tracks["time"]) == 1).all()
    assert KBTP.to_frame(tracks["lat"], tracks["lon"]) == pytest.approx(same.path_m[:, :2], abs=1)
    assert len(other.path_m) != len(same.path_m)


def test_a_scenario_may_be_a_file_or_a_dict_and_arguments_override_it(tmp_path):
    (tmp_path / "one.toml").write_text("duration_min = 5\nrunway = 8\n[[flights]]\nkind = 'departure'")
    from_file = synthesize(scenario=tmp_path / "one.toml", runway=26, reception="poor")
    values = {"duration_min": 5, "runway": "26", "flights": [{"kind": "departure"}]}
    from_dict = synthesize(scenario=values, model=bundled.GENERATOR)
    assert from_dict[~from_dict["on_ground"]]["track_deg"].iloc[0] == pytest.approx(252, abs=15)
    own = from_file[from_file["id"] == "f00001"].merge(from_dict, on="time")
    assert 0 < len(own) < len(from_dict) / 2
    assert (own["track_deg_x"] == own["track_deg_y"]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"flights": 0}, "flights: give a whole number from 1"),
        ({"flights": 2.5}, "flights: give a whole number"),
        ({"seed": -1}, "seed: give a whole number from 0"),
        ({"reception": "bad"}, "reception: 'bad' is not one of clean"),
        ({"flights": 3, "scenario": "a.toml"}, "either flights or a scenario"),
        ({"scenario": {"duration_min": 5, "flight": []}}, "did you mean 'flights'"),
        ({"scenario": "absent.toml"}, "absent.toml: No such file"),
        ({"model": bundled.MODEL}, "holds a goodflight model"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(AdvisorError, match=cause):
        synthesize(**arguments)


def test_it_serves_live_on_loopback():
    command = [*ADVISOR, "synth", "--flights", 1, "--serve", 0, "--format", "sbs"]
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        announcements = (re.search(r"sbs://127\.0\.0\.1:(\d+)", line) for line in process.stderr)
        port = int(next(filter(None, announcements))[1])
        with socket.create_connection((HOST, port), timeout=30) as client, client.makefile() as lines:
            assert next(lines).startswith("# synthetic")
            assert read_sbs(next(lines).strip()).id == "f00001"
        process.terminate()
        assert process.wait(30) == 0


def test_the_busy_hour_is_labelled_and_busy():
    recording = Recording(bundled.DEMO_RECORDING.with_name("synthetic_busy_hour.csv.gz"))
    assert recording.source == "synthetic"
    assert len({report.id for report in recording}) > 30
