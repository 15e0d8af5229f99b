"""Training examples, made by running recorded traffic through the tracker that serves."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from advisor.domain.airport import KBTP
from advisor.domain.forecast import OFFSETS_S
from advisor.domain.messages import Report
from advisor.domain.units import Ints
from advisor.feeds.ticks import into_ticks
from advisor.feeds.trajair import TrajAirScene
from advisor.forecast.features import context_row
from advisor.nets.checkpoint import Airspace
from advisor.surveillance.tracker import Tracker
from advisor.training.futures import flown_path

# The recordings reach 5 km from a receiver beside the runway, and 6,000 ft.
TRAJAIR_AIRSPACE = Airspace(KBTP.icao, radius_m=5200, ceiling_m=1830, max_speed_mps=130)


@dataclass(frozen=True)
class Examples:
    """One row for each aircraft at each tick, in tick order."""

    windows: NDArray[np.float32]  # (N, WINDOW_S, 4)
    precedents: NDArray[np.float32]  # (N, 1 + steps, 3)
    context: NDArray[np.float32]  # (N, 7); see forecast.features
    futures: NDArray[np.float32]  # (N, steps, 4): x, y, altitude, trust
    tick: Ints

    def take(self, rows: Ints) -> "Examples":
        return Examples(
            self.windows[rows], self.precedents[rows], self.context[rows], self.futures[rows], self.tick[rows]
        )


def build_examples(archives: Iterable[Iterable[TrajAirScene]]) -> Examples:
    windows, precedents, context, futures, ticks = [], [], [], [], []
    tick_number = 0
    for scenes in archives:
        tracker = Tracker(KBTP, Counter())
        for recorded in scenes:
            paths = {}
            for id, rows in recorded.ids():
                rows &= recorded.received
                time_s, position_m = recorded.time_s[rows], recorded.position_m[rows]
                paths[id] = int(time_s[0]), flown_path(time_s, position_m).astype(np.float32)
            for tick in into_ticks(recorded.reports()):
                scene = tracker.step(tick.time_s, [m for m in tick.messages if isinstance(m, Report)])
                with_wind = replace(scene.conditions, wind_mps=recorded.wind_at(tick.time_s))
                tick_number += 1
                for aircraft in scene.aircraft:
                    # A track may still be coasting from the scene before.
                    if aircraft.id not in paths or tick.time_s < paths[aircraft.id][0]:
                        continue
                    start_s, path = paths[aircraft.id]
                    future = path[np.minimum(tick.time_s - start_s + OFFSETS_S[1:], len(path) - 1)]
                    if future[:, 3].any() and (aircraft.on_ground or not np.isnan(aircraft.position_m[2])):
                        windows.append(aircraft.window.astype(np.float32))
                        precedents.append(aircraft.precedent_m)
                        context.append(context_row(aircraft, with_wind))
                        futures.append(future)
                        ticks.append(tick_number)
    return Examples(
        np.array(windows),
        np.array(precedents, np.float32),
        np.array(context, np.float32),
        np.array(futures),
        np.array(ticks),
    )
