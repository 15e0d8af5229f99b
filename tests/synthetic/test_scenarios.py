import numpy as np
import pytest
from structlog.testing import capture_logs

from advisor.airports import load_airport
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import read_table
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.paths import interpolated, level_norm, seconds_of
from advisor.synthetic.scenarios.catalogue import ENCOUNTERS, Separation
from advisor.synthetic.scenarios.flying import fly_scenario
from advisor.synthetic.scenarios.scenario import Scenario
from advisor.synthetic.scenarios.staging import stage_any


@pytest.fixture
def fly(tmp_path, generator):
    """Gives the flights of a scenario's text."""

    def fly(text):
        (tmp_path / "scenario.toml").write_text(text)
        scenario = read_table(tmp_path / "scenario.toml", Scenario)
        return fly_scenario(scenario, generator, KBTP, seed=1).traffic.flights

    return fly


def test_a_scenario_gives_the_flights_asked_for(fly):
    arrival, circuits = fly("""
        duration_min = 10
        runway = 26
        give_way = false
        [[flights]]
        kind = "Arrival"
        origin = "South-East"
        start_min = 0
        [[flights]]
        kind = "circuits"
        laps = 2
        start_min = 5
    """)
    down = arrival.uses[-1].row
    assert KBTP.true_track_deg(arrival.path_m[0, :2] - KBTP.centre_m) == pytest.approx(135, abs=10)
    assert KBTP.true_track_deg(arrival.path_m[down] - arrival.path_m[down - 6]) == pytest.approx(252, abs=10)
    assert circuits.start_s - arrival.start_s == 300
    assert (np.diff((circuits.path_m[:, 1] < -500).astype(int)) == 1).sum() == 2


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("flights_per_hr = 5", "'flights_per_hr'; did you mean 'flights_per_hour'"),
        ("", "no traffic"),
        ("flights_per_hour = -1", "flights_per_hour"),
        ("flights_per_hour = 60\nrunway = '09'", "runway: .* 08 and 26"),
        ("flights_per_hour = 60\n[transponder]\nloss = 20", "transponder.loss"),
        ("flights_per_hour = 60\n[wind]\nfrom_deg = 200\nspeed_kt = 90", "wind.speed_kt"),
        ("flights_per_hour = 60\nfaster_share = 30", "faster_share"),
        ("[[flights]]\nkind = 'arrival'\nrunway = 13", "flights.0.runway: .* 08 and 26"),
        ("[[flights]]\nkind = 'circut'", "flights.0.kind"),
        ("[[flights]]\nkind = 'departure'\norigin = 'N'", "flights.0: origin"),
        ("[[flights]]\nkind = 'arrival'\norigin = 'up'", "flights.0.origin"),
        ("[[flights]]\nkind = 'arrival'\norigin = [40.777, -79.95]", "flights.0.origin"),
        ("[[flights]]\nkind = 'arrival'\norigin = [-121.75, 36.97]", "flights.0.origin: .*swapped"),
        ("[[flights]]\nkind = 'arrival'\norigin = [40.81, 280.08]", "flights.0.origin: .*west negative"),
        ("[[flights]]\nkind = 'arrival'\norigin = '[40.81, -79.92]'", "flights.0.origin: .*without quotes"),
        ("[[flights]]\nkind = 'arrival'\norigin = 40.81, -79.92", "a list is written as"),
        ("[[flights]]\nkind = 'transit'\norigin = 'N'\ndestination = 0", "flights.0.destination"),
        ("[[flights]]\nkind = 'arrival'\nstart_min = 11", "flights.0.start_min"),
        ("[[encounters]]\nkind = 'headon'\nat_min = 1", "encounters.0.kind"),
        (
            "[[encounters]]\nkind = 'head-on'\nat_min = 1\nvertical_ft = -5000",
            "encounters.0: .*vertical_ft -5000",
        ),
    ],
)
def test_a_bad_scenario_names_the_field(fly, text, named):
    with pytest.raises(AdvisorError, match=named):
        fly(f"duration_min = 10\n{text}")


@pytest.mark.parametrize(
    ("place", "warnings"), [("[41.5, -81.7]", 0), ("[-81.7, 41.5]", 1), ("[41.5, 81.7]", 1)]
)
def test_a_place_that_is_swapped_or_lacks_its_sign_is_warned_of(fly, place, warnings):
    with capture_logs() as logged:
        flights = fly(f"duration_min = 30\n[[flights]]\nkind = 'arrival'\ncount = 2\norigin = {place}")
    assert len(flights) == 2
    assert [line["event"].split()[0] for line in logged] == ["flights.0.origin"] * warnings


@pytest.mark.parametrize("kind", ENCOUNTERS)
def test_encounters_meet_at_the_chosen_distance(pool, kind):
    def around_the_meeting_m(flight):
        times_s = np.arange(7190, 7205, 0.02)
        return interpolated(
            flight.path_m, known_s=flight.start_s + seconds_of(flight.path_m), wanted_s=times_s
        )

    wanted = ENCOUNTERS[kind].safe_separation or Separation(*np.minimum((100, 20), ENCOUNTERS[kind].widest))
    staged = stage_any(pool, kind, wanted, np.random.default_rng(0))
    first, *others = staged.scheduled(meeting_s=7200, first_number=1)
    for other in others:
        gaps_m = around_the_meeting_m(other) - around_the_meeting_m(first)
        # The scripted pairs keep their level distance, and are judged at the second of the meeting.
        least_gap_m = gaps_m[500 if ENCOUNTERS[kind].script else level_norm(gaps_m).argmin()]
        assert level_norm(least_gap_m) == pytest.approx(wanted.miss_m, abs=11)
        if not np.isnan(wanted.vertical_m):
            assert least_gap_m[2] == pytest.approx(wanted.vertical_m, abs=20)


@pytest.mark.parametrize("code", ["KPAO", "KRHV"])
def test_staged_flights_touch_down_on_the_runway_that_the_truth_names(generator, code):
    airport = load_airport(code)
    kinds = ["base-vs-final", "overtaking-on-final", "opposite-runways", "jet", "360-on-downwind"]
    kinds += ["parallel-overshoot"] * (code == "KRHV")
    encounters = [{"kind": kind, "at_min": 10} for kind in kinds]
    flown = fly_scenario(Scenario(duration_min=20, encounters=encounters), generator, airport, seed=6)
    for flight in flown.traffic.flights:
        strip = Strip.named(flight.runway, airport)
        path_m = strip.from_airport(flight.path_m)
        assert flight.uses[-1].kind == "landings"
        x_m, y_m, _ = path_m[path_m[:, 2] < 0.3].T
        assert np.abs(y_m).max() < 10
        assert x_m.min() - strip.start_x_m > 0 and x_m.max() - strip.start_x_m < strip.runway.length_m
