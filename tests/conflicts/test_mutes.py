"""What a mute silences, and what it never does."""

from dataclasses import replace

import pytest

from advisor.config import load_config
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.domain.mute import Mute, TimedMute
from advisor.engine import Engine
from advisor.feeds import journal
from advisor.feeds.ticks import into_ticks
from advisor.forecast.kinematic import KinematicForecaster
from advisor.service.operator.mutes import MuteBoard, MuteRequest, UnmuteRequest
from tests.flights import T0, head_on, passing

BOTH = TimedMute(aircraft=["n1", "A00002"], id="0123abcd", from_s=T0, until_s=T0 + 100)


def changes(reports, *, standing=(), muted_seconds=()):
    engine = Engine(KBTP, KinematicForecaster(), AlertSettings(mute=standing))
    ticks = [
        replace(tick, mutes=(BOTH,)) if tick.time_s - T0 in muted_seconds else tick
        for tick in into_ticks(reports)
    ]
    recorded = [journal.read_tick(journal.tick_line(tick).decode()) for tick in ticks]
    assert [tick.mutes for tick in recorded] == [tick.mutes for tick in ticks]
    return [alert for step in engine.run(ticks) for alert in step.alert_changes]


@pytest.mark.parametrize(
    ("mute", "is_silent"),
    [
        (Mute(aircraft="N1, N2"), True),
        (Mute(aircraft=["N2"], others=["*"]), True),
        (Mute(aircraft=["N2"], others=["GLIDER", "N1"]), True),
        (Mute(aircraft=["N1", "GLIDER"]), False),
        (Mute(aircraft=["TOW"], others=["N1", "N2"]), False),
    ],
)
def test_a_standing_exception_covers_only_its_pairs(mute, is_silent):
    assert bool(changes(passing(), standing=[mute])) != is_silent


def test_a_mute_clears_an_alert_and_its_end_raises_it_again():
    told = [
        (alert.time_s - T0, alert.state, alert.reason)
        for alert in changes(passing(), muted_seconds=range(30, 36))
        if alert.kind == "airborne" and alert.state != "updated"
    ]
    assert told[1:3] == [(30, "cleared", "muted"), (36, "raised", None)]


@pytest.mark.parametrize("muted_seconds", [range(70), range(40, 70)])
def test_the_backstop_warns_of_a_collision_through_any_mute(muted_seconds):
    airborne = [one for one in changes(head_on(), muted_seconds=muted_seconds) if one.kind == "airborne"]
    warned_s = min(alert.time_s - T0 for alert in airborne if alert.level == "warning")
    assert warned_s <= 34 and not any(
        alert.state == "cleared" and alert.time_s < T0 + 50 for alert in airborne
    )


def test_a_lone_name_is_no_standing_exception(tmp_path):
    (tmp_path / "a.toml").write_text('[[alerts.mute]]\naircraft = ["N1"]\n')
    with pytest.raises(AdvisorError, match="one aircraft makes no pair"):
        load_config(tmp_path / "a.toml")


def test_a_mute_is_replaced_lifted_or_expires():
    board = MuteBoard()
    board.add(MuteRequest(aircraft="N1 N2", minutes=60), T0)
    shorter = board.add(MuteRequest(aircraft="n2,n1", minutes=1), T0)
    lone = board.add(MuteRequest(aircraft="G-ABCD"), T0)
    assert board.on_at(T0 + 59) == (shorter, lone) and board.on_at(T0 + 60) == (lone,)
    assert board.lift(UnmuteRequest(names="N1")) == [] and board.lift(UnmuteRequest(names="gabcd")) == [lone]
    board.add(MuteRequest(aircraft="N1"), T0)
    assert board.on_at(T0 - 3600) == ()
