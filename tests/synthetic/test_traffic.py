from collections import Counter

import numpy as np
import pytest

from advisor.domain.airport import KBTP
from advisor.domain.units import FOOT_M
from advisor.feeds.parser import LineParser
from advisor.feeds.recording import Recording
from advisor.feeds.sbs import read_sbs
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.output import FILE_MARK, write_traffic
from tests.servers import sending
from tests.synthetic.samples import EASTBOUND, START_S, WESTBOUND, decoded, off_track_m, traffic_of


@pytest.mark.parametrize("format", ["beast", "avr", "sbs"])
def test_each_stream_reads_back_as_the_flight(tmp_path, format):
    write_traffic(traffic_of(EASTBOUND), tmp_path / "traffic", format)
    recording = Recording(tmp_path / "traffic")
    reports = decoded(recording)
    assert (recording.format, recording.source, recording.drops.total()) == (format, "synthetic", 0)
    assert len(reports) >= 2 * len(EASTBOUND.path_m) - 2
    assert off_track_m(reports, EASTBOUND).max() < 5
    assert reports[-1].callsign == "SYN1"


@pytest.mark.parametrize("speed_mps", [0.4, 3, 7, 18])
def test_a_surface_position_states_its_speed_and_track(speed_mps):
    taxiing = SyntheticFlight(1, START_S, np.outer(np.arange(10), (speed_mps, 0, 0)))
    *_, heard = decoded(traffic_of(taxiing).frames())
    assert heard.on_ground and heard.speed_mps == pytest.approx(speed_mps, rel=0.1)
    assert heard.track_deg == pytest.approx(72, abs=2)


def test_dump1090_decodes_generated_frames_to_the_same_track(pool, dump1090):
    flight = SyntheticFlight(1, START_S, pool.paths_m("circuit")[0][60:66])
    stream = [(time_s - START_S, data) for time_s, data in traffic_of(flight).stream("beast")]
    parser = LineParser(read_sbs)
    reports = []
    with dump1090.connect("sbs") as sbs, sending(dump1090.connect("bi"), [(0, FILE_MARK), *stream]):
        sbs.settimeout(30)
        while len(reports) < 8:
            reports += decoded(parser.feed(sbs.recv(4096)))
    assert {report.id for report in reports} == {flight.id}
    assert off_track_m(reports, flight).max() < 5
    heights_m = np.array([report.pressure_alt_m for report in reports]) - KBTP.elevation_m
    assert np.abs(heights_m[:, None] - flight.path_m[:, 2]).min(axis=1).max() < 25 * FOOT_M


def test_each_fault_has_its_effect():
    def heard(**faults):
        return list(traffic_of(EASTBOUND, **faults).reports(per_second=2))

    assert len(heard(loss=0.5)) == pytest.approx(len(heard()) / 2, rel=0.2)
    assert heard(loss=0.999999, noise_m=3) == []
    assert np.diff([report.time_s for report in heard(dropouts_per_hour=200, dropout_s=15)]).max() > 5
    assert off_track_m(heard(noise_m=20), EASTBOUND).mean() == pytest.approx(18, abs=5)

    drops = Counter()
    sent = list(traffic_of(EASTBOUND, bad_crc=0.2, tisb_shadows=1).frames())
    shadow = [report for report in decoded(sent, drops) if report.id.startswith("~")]
    assert drops["bad_crc"] == pytest.approx(0.2 * len(sent), rel=0.2)
    assert 15 < len(shadow) < 35
    assert off_track_m(shadow, EASTBOUND).max() < 300


def test_a_flights_faults_do_not_depend_on_the_other_flights():
    alone = traffic_of(WESTBOUND, loss=0.5, noise_m=10).reports()
    together = traffic_of(EASTBOUND, WESTBOUND, loss=0.5, noise_m=10).reports()
    assert [report for report in together if report.id == WESTBOUND.id] == list(alone)
