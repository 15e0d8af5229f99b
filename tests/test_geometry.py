import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.conflicts.geometry import Segments, entry_times_s
from advisor.domain.airport import KBTP
from advisor.domain.forecast import OFFSETS_S


def entry_s(relative):
    """Each of two aircraft flies a part of the relative path."""
    other = np.column_stack([30 * OFFSETS_S, 5000 - 20 * OFFSETS_S, 700 + OFFSETS_S]) - relative / 2
    return entry_times_s(Segments.of((other + relative)[None]), Segments.of(other[None]), 457, 137).item()


@pytest.mark.parametrize(
    ("lat", "lon", "x", "y"),
    [(40.80, -79.95, 1619.0, 2444.4), (40.76, -79.90, 4253.1, -3088.0), (40.778630, -79.942803, 1459.5, 0)],
)
def test_runway_frame_matches_trajairs(lat, lon, x, y):
    assert KBTP.to_frame(lat, lon) == pytest.approx((x, y), abs=0.1)


def test_runway_08_points_east_north_east():
    assert KBTP.true_track_deg(np.array([1.0, 0.0])) == pytest.approx(71.9, abs=0.01)
    assert KBTP.true_track_deg(np.array([0.0, 1.0])) == pytest.approx(341.9, abs=0.01)


@given(st.floats(-5e5, 5e5), st.floats(-5e5, 5e5))
def test_frame_round_trip(x, y):
    assert KBTP.to_frame(*KBTP.to_lat_lon(np.array([x, y]))) == pytest.approx((x, y), abs=1e-3)


def test_a_pass_between_two_points_is_found():
    relative = np.column_stack([3500 - 140 * OFFSETS_S, 0 * OFFSETS_S, 0 * OFFSETS_S])
    assert np.abs(relative[:, 0]).min() > 457
    assert entry_s(relative) == pytest.approx((3500 - 457) / 140)


@given(st.integers(0, 2**32))
def test_entry_time_agrees_with_fine_sampling(seed):
    relative = np.random.default_rng(seed).normal(0, (900, 900, 300), (13, 3))
    times = np.arange(0, 120.001, 0.01)
    x, y, z = (np.interp(times, OFFSETS_S, axis) for axis in relative.T)

    def sampled(margin_m):
        return times[(np.hypot(x, y) <= 457 + margin_m) & (abs(z) <= 137 + margin_m)].min(initial=np.inf)

    assert sampled(5) - 0.01 <= entry_s(relative) <= sampled(0) + 1e-6


@pytest.mark.parametrize(
    ("offset", "entry"), [((100, 0, 0), 0), ((500, 0, 0), np.inf), ((0, 0, 150), np.inf)]
)
def test_aircraft_that_keep_their_distance(offset, entry):
    assert entry_s(np.tile(np.array(offset, float), (13, 1))) == entry
