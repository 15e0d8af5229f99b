"""More aircraft in one place than any sky holds."""

import math
import subprocess

import numpy as np
import pytest

from advisor.domain.airport import KBTP
from advisor.engine import Engine
from advisor.feeds.ticks import into_ticks
from tests.flights import head_on, merged, report
from tests.servers import (
    Receiver,
    wait_for,
)
from tests.service.waiting import health_with

LINEAR = "--forecaster", "linear"


def crowd(prefix, seconds):
    """Three hundred aircraft that wander within a square kilometre."""
    rng = np.random.default_rng(0)
    for number in range(300):
        centre_m = rng.uniform((2700, -3300, 600), (3300, -2700, 750))
        phase, rate = rng.uniform((0, 0.12), (2 * math.pi, 0.2))
        for second in seconds:
            angle = phase + rate * second * (-1) ** number
            position_m = centre_m + 200 * np.array([math.cos(angle), math.sin(angle), 0])
            yield report(second, position_m.tolist(), f"{prefix}b{number:05x}")


@pytest.mark.parametrize("prefix", ["", "~"])
def test_a_dense_crowd_is_shed_and_hides_no_conflict_elsewhere(goodflight, prefix):
    engine = Engine(KBTP, goodflight)
    for tick in into_ticks(merged(crowd(prefix, range(20, 26)), head_on(range(20, 26)))):
        step = engine.step(tick)
    assert step.crowded and len(step.conflicts) < 1000
    alerted = {alert.aircraft for alert in step.alerts if alert.kind == "airborne"}
    assert ("a00001", "a00002") in alerted and len(alerted) > 50


def test_the_daemon_outlasts_a_dense_crowd_and_says_so(run, said, stack):
    receiver = stack.enter_context(Receiver())
    daemon = run("--feed", receiver.url, *LINEAR, stderr=subprocess.DEVNULL)
    receiver.play(merged(crowd("", range(20, 35)), head_on(range(20, 70))))
    health_with(said, "degraded", "nearest threats")
    wait_for(lambda: any(alert["aircraft"] == ["a00001", "a00002"] for alert in said("alerts")), "the alert")
    assert daemon.poll() is None
