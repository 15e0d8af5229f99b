import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from advisor import bundled
from advisor.domain.airport import KBTP
from advisor.synthetic.fact.generator import Generator
from advisor.synthetic.fact.grid import Cell, end_cells
from advisor.synthetic.fact.itineraries import flight_of_kind, usual_mix
from advisor.synthetic.fact.joining import joined_path
from advisor.synthetic.fact.model import FactModel
from advisor.synthetic.fact.pieces import states_of
from advisor.synthetic.paths import THRESHOLD_X_M, resampled
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario
from scripts.synthetic import field_with


def test_joining_keeps_a_path_whose_positions_and_velocities_agree():
    seconds = np.arange(60.0)[:, None]
    start_mps = np.array([30, 0, 1])
    acceleration_mps2 = np.array([0.2, 0.5, 0])
    path_m = start_mps * seconds + acceleration_mps2 * seconds**2 / 2
    states = np.hstack([path_m, start_mps + acceleration_mps2 * seconds])
    states = states_of(states)
    assert joined_path([states[:26], states[25:]]) == pytest.approx(path_m, abs=0.5)


def test_circuits_chain_smoothly_along_the_runway(generator):
    rng = np.random.default_rng(0)
    itineraries = [flight_of_kind(generator.routes, rng, 0, "circuits", laps=3) for _ in range(4)]
    for path_m in generator.fly(itineraries, rng):
        x_m, _, heights_m = path_m[60:-60].T
        joins = 60 + np.flatnonzero((x_m[:-1] < 0) & (x_m[1:] >= 0) & (heights_m[1:] < 130))
        assert len(joins) == 2 and np.abs(path_m[joins, 1]).max() < 40
        for join in joins:
            assert np.linalg.norm(np.diff(path_m[join - 10 : join + 10, :2], 2, axis=0), axis=1).max() < 3


def test_a_generator_of_format_1_still_flies_a_scenario():
    model = FactModel.load(Path(__file__).parents[2] / "stored/fact-format-1")
    scenario = Scenario(duration_min=120, flights=[{"kind": "circuits", "count": 6, "laps": 2}])
    traffic, _ = fly_scenario(scenario, Generator(model, torch.device("cpu")), KBTP, seed=0)
    assert model.network.shape.columns == 6 and model.thresholds_x_m[0] == pytest.approx(THRESHOLD_X_M)
    assert all([use.kind for use in one.uses][::2] == ["takeoffs", "landings"] for one in traffic.flights)


def test_a_fine_tuned_generator_of_format_1_is_taken_to_know_its_own_field(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "stored/fact-format-1", tmp_path / "generator")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"training": {"fine_tuned_on": []}}))

    def last_x_m(airport):
        generator = Generator(FactModel.load(folder), torch.device("cpu"), airport=airport)
        rng = np.random.default_rng(0)
        return generator.fly([flight_of_kind(generator.routes, rng, 0, "arrival")], rng, aided=False)[0][
            -1, 0
        ]

    longer = field_with(KBTP.runway_length_m + 600, "left")
    assert last_x_m(longer) - last_x_m(KBTP) == pytest.approx(300, abs=1)


def test_flights_begin_and_end_in_the_cells_asked_for(generator):
    rng = np.random.default_rng(0)
    origin = Cell(column=2, row=2)
    destination = Cell(column=14, row=9)
    itineraries = [
        flight_of_kind(generator.routes, rng, 1, "transit", origin=origin, destination=destination)
        for _ in range(10)
    ]
    cells = np.array([end_cells(path_m) for path_m in generator.fly(itineraries, rng)])
    assert (cells == [origin, destination]).all(axis=2).mean() >= 0.9


@pytest.mark.parametrize("cell", [Cell(column=15, row=7), Cell(column=7, row=0), Cell(column=13, row=13)])
def test_a_flight_that_leaves_where_it_came_in_takes_time_to_turn_back(generator, cell):
    rng = np.random.default_rng(0)
    itineraries = [
        flight_of_kind(generator.routes, rng, 0, "transit", origin=cell, destination=cell) for _ in range(6)
    ]
    # No recorded flight that the generator learnt from is shorter.
    assert min(len(path_m) for path_m in generator.fly(itineraries, rng)) > 30


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_generates_what_the_cpu_does():
    def one_flight_m(device):
        generator = Generator(FactModel.load(bundled.GENERATOR), torch.device(device))
        rng = np.random.default_rng(0)
        return generator.fly(usual_mix(generator.routes, rng, 1), rng)[0]

    assert resampled(one_flight_m("cuda"), 32) == pytest.approx(resampled(one_flight_m("cpu"), 32), abs=150)
