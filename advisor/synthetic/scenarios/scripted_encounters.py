"""Encounters in which the two are near each other all along, so that they cannot be staged by timing.

They are in the pattern's frame, and are closest at the row that comes with them. Every figure is a judgement.
"""

from typing import NamedTuple

import numpy as np

from advisor.domain.units import Floats
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.airfield.taxiing import with_taxiing
from advisor.synthetic.paths import THRESHOLD_X_M, above_ground

_AFTER_S = 20


class Pair(NamedTuple):
    first_m: Floats
    second_m: Floats
    meeting_row: int


def slow_vertical_closure(rng: np.random.Generator, strip: Strip, miss_m: float, vertical_m: float) -> Pair:
    """One sinks onto another at 100 to 500 ft a minute, on the same track and at the same speed."""
    descent_mps = rng.uniform(0.5, 2.5)
    meeting_row = round(200 / descent_mps)
    since_s = np.arange(-meeting_row, _AFTER_S)
    direction = np.exp(1j * rng.uniform(0, 2 * np.pi))
    places_m = direction * (rng.uniform(40, 55) * since_s + 4000 + 1j * rng.uniform(-3000, 3000))
    heights_m = np.full(len(since_s), rng.uniform(500, 800))
    return Pair(
        _path_m(places_m, heights_m),
        _path_m(places_m + 1j * direction * miss_m, heights_m + vertical_m - descent_mps * since_s),
        meeting_row,
    )


def stacked_finals(rng: np.random.Generator, strip: Strip, miss_m: float, vertical_m: float) -> Pair:
    """Two fly one final, at 3 degrees and at 3.8 to 5, and come together 700 m before the threshold."""
    speed_mps = rng.uniform(31, 38)
    meeting_row = 200
    touchdown_x_m = THRESHOLD_X_M + 0.2 * min(strip.landing_length_m, 1000)
    to_touchdown_m = touchdown_x_m - THRESHOLD_X_M + 700 - speed_mps * np.arange(-meeting_row, 40)
    to_touchdown_m = to_touchdown_m[to_touchdown_m > -speed_mps]
    heights_m = np.tan(np.radians(3)) * to_touchdown_m
    steeper = np.tan(np.radians(rng.uniform(3.8, 5))) - np.tan(np.radians(3))
    to_meeting_m = to_touchdown_m - to_touchdown_m[meeting_row]
    # After the meeting, both go on down to the runway.
    gaps_m = np.where(
        to_meeting_m > 0, vertical_m + steeper * to_meeting_m, vertical_m * heights_m / heights_m[meeting_row]
    )
    places_m = touchdown_x_m - to_touchdown_m + 0j
    return Pair(_path_m(places_m, heights_m), _path_m(places_m - miss_m, heights_m + gaps_m), meeting_row)


def take_off_toward_traffic(rng: np.random.Generator, strip: Strip, miss_m: float, vertical_m: float) -> Pair:
    """One takes off, and is still on the ground when it reaches another that has stopped on the runway."""
    stopped_x_m = strip.start_x_m + min(rng.uniform(350, 600), 0.6 * strip.runway.length_m)
    climb_s = np.arange(_AFTER_S)
    climb_m = _path_m(stopped_x_m + 60 + 31 * climb_s + 0j, 3.0 * climb_s)
    departing_m = with_taxiing(climb_m, strip)
    # It holds short for longer, so that the other has been heard for a while.
    departing_m = np.vstack([np.tile(departing_m[0], (40, 1)), departing_m])
    meeting_row = int(np.argmax(departing_m[:, 0] >= stopped_x_m))
    # The other rolls out slowly, and stops a minute before.
    to_stop_s = (meeting_row - 60 - np.arange(len(departing_m))).clip(min=0)
    stopped_m = _path_m(departing_m[meeting_row, 0] - 4 * to_stop_s + 1j * miss_m, np.zeros(len(to_stop_s)))
    return Pair(departing_m, stopped_m, meeting_row)


def _path_m(places_m: np.ndarray, heights_m: np.ndarray) -> Floats:
    return above_ground(np.column_stack([places_m.real, places_m.imag, heights_m]))
