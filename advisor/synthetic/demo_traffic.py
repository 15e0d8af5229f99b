"""Scripted pattern traffic at KBTP, in which one aircraft turns base in front of another on final.

`python -m advisor.synthetic.demo_traffic` writes it to standard output, and `make sample` saves it.
"""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advisor.domain.airport import KBTP
from advisor.domain.units import Floats
from advisor.feeds.recording import SYNTHETIC_MARK
from advisor.synthetic.fixes import Fixes
from advisor.synthetic.traffic import COUNTER_START_S
from advisor.synthetic.transponder import as_avr, broadcast

# These are judgements.
DURATION_S = 130
_REPORT_EVERY_S = 0.5
# Each aircraft reports this long after the one before it.
_STAGGER_S = 0.1
# Corners are rounded over this long, which makes turns of about 5 degrees a second.
_TURN_S = 18
_TURN_SAMPLES = 37
_NOISE_M = 3.0
_FIELD_PRESSURE_ALT_M = 330.0


class TimedWaypoint(NamedTuple):
    """A place in the airport's frame. Runway 26 begins at x = 1460 m and is flown toward smaller x."""

    time_s: float
    x_m: float
    y_m: float
    height_m: float


@dataclass(frozen=True)
class ScriptedFlight:
    id: str  # from a block of addresses that is allocated to no country
    callsign: str
    waypoints: tuple[TimedWaypoint, ...]

    def positions_m(self, times_s: Floats) -> Floats:
        """Gives x, y and height at each time, as the mean of the straight legs around that time."""
        waypoints_s, *axes_m = np.array(self.waypoints).T
        around_s = times_s[:, None] + np.linspace(-_TURN_S / 2, _TURN_S / 2, _TURN_SAMPLES)
        return np.column_stack([np.interp(around_s, waypoints_s, axis_m).mean(axis=1) for axis_m in axes_m])


TURNING_BASE = ScriptedFlight(
    id="f00a01",
    callsign="DEMO1",
    waypoints=(
        TimedWaypoint(time_s=-10, x_m=1100, y_m=-1400, height_m=300),
        TimedWaypoint(time_s=40, x_m=3250, y_m=-1400, height_m=215),
        TimedWaypoint(time_s=77, x_m=3250, y_m=0, height_m=125),
        TimedWaypoint(time_s=135, x_m=1350, y_m=0, height_m=0),
        TimedWaypoint(time_s=150, x_m=950, y_m=0, height_m=0),
    ),
)
# It goes around, a little late.
STRAIGHT_IN = ScriptedFlight(
    id="f00a02",
    callsign="DEMO2",
    waypoints=(
        TimedWaypoint(time_s=-10, x_m=6900, y_m=15, height_m=340),
        TimedWaypoint(time_s=77, x_m=3330, y_m=15, height_m=140),
        TimedWaypoint(time_s=85, x_m=3000, y_m=40, height_m=130),
        TimedWaypoint(time_s=105, x_m=2100, y_m=350, height_m=230),
        TimedWaypoint(time_s=150, x_m=-150, y_m=400, height_m=400),
    ),
)
IN_THE_CIRCUIT = ScriptedFlight(
    id="f00a03",
    callsign="DEMO3",
    waypoints=(
        TimedWaypoint(time_s=-10, x_m=300, y_m=0, height_m=30),
        TimedWaypoint(time_s=40, x_m=-1600, y_m=0, height_m=200),
        TimedWaypoint(time_s=75, x_m=-1600, y_m=-1400, height_m=300),
        TimedWaypoint(time_s=150, x_m=1900, y_m=-1400, height_m=305),
    ),
)
TAXIING = ScriptedFlight(
    id="f00a04",
    callsign="DEMO4",
    waypoints=(
        TimedWaypoint(time_s=-10, x_m=600, y_m=85, height_m=0),
        TimedWaypoint(time_s=125, x_m=1400, y_m=85, height_m=0),
        TimedWaypoint(time_s=150, x_m=1400, y_m=85, height_m=0),
    ),
)
FLIGHTS = (TURNING_BASE, STRAIGHT_IN, IN_THE_CIRCUIT, TAXIING)


def demo_recording() -> bytes:
    """Gives the whole demonstration in the AVR format, the same each time."""
    rng = np.random.default_rng(0)
    streams = [_fixes(flight, _STAGGER_S * number, rng) for number, flight in enumerate(FLIGHTS, 1)]
    header = f"{SYNTHETIC_MARK}: scripted traffic at KBTP, not a real recording\n"
    return header.encode() + b"".join(
        as_avr(frame) for frame in broadcast(Fixes.in_time_order(streams).reports())
    )


def _fixes(flight: ScriptedFlight, first_s: float, rng: np.random.Generator) -> Fixes:
    seconds = np.arange(first_s, DURATION_S, _REPORT_EVERY_S)
    path_m = flight.positions_m(seconds)
    path_m[:, 2] += _FIELD_PRESSURE_ALT_M
    exact = Fixes.along(path_m, COUNTER_START_S + seconds, KBTP, id=flight.id, callsign=flight.callsign)
    noisy_m = path_m + rng.normal(0, _NOISE_M, path_m.shape)
    lats, lons = KBTP.to_lat_lon(noisy_m).T
    # A transponder states its true velocity, whatever the error of its position.
    return exact._replace(lat=lats, lon=lons, pressure_alt_m=noisy_m[:, 2])


if __name__ == "__main__":
    sys.stdout.buffer.write(demo_recording())
