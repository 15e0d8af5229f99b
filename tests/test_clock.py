import math

import pytest

from advisor.daemon.clock import FeedClock, Stamper
from advisor.daemon.inbox import MAX_WAITING, Inbox
from advisor.domain.messages import Frame


def stamps(arrivals):
    """For (wall time, source time) pairs: the stamp, and how long before its arrival that is."""
    now = [0.0]
    clock = FeedClock(lambda: now[0])
    stamper = Stamper(clock, leads=True)
    for now[0], source_s in arrivals:
        stamp = stamper.stamp(source_s)
        yield stamp, clock.now_s() - stamp


def test_the_sources_seconds_are_kept_despite_bursts():
    result = [stamp for stamp, _ in stamps([(1000.9, 7.25), (1001.9, 7.5), (1001.9, 8.0)])]
    assert result == pytest.approx([1001.25, 1001.5, 1002.0])


def test_a_backlog_is_not_passed_off_as_fresh():
    assert list(stamps([(1000, 7), (1008, 8)]))[1][1] == pytest.approx(7, abs=0.01)


@pytest.mark.parametrize("source_s", [0.5, 9e5, math.nan])
def test_a_restarted_leaping_or_missing_counter_falls_back_on_arrival(source_s):
    assert list(stamps([(1000, 500), (1001, source_s)]))[1][0] == pytest.approx(1001)


@pytest.mark.parametrize("rate", [1 - 1e-4, 1 + 1e-4])
def test_a_drifting_crystal_is_followed_for_days(rate):
    assert all(abs(delay) < 1.1 for _, delay in stamps((s, s * rate) for s in range(0, 300_000, 10)))


def test_the_inbox_keeps_later_messages_drops_copies_and_counts_overflow():
    inbox = Inbox()
    for time_s in [1.0] * MAX_WAITING + [10.2, 10.0]:
        inbox.put(Frame(time_s, b""))
    assert (len(inbox.take(10)), inbox.dropped) == (2, 2)
    assert inbox.take(11) == (Frame(10.2, b""),)
