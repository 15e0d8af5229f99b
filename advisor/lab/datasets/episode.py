"""A stretch of recorded traffic: what a receiver delivered, and each aircraft's whole flight."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.forecast import HORIZON_S
from advisor.domain.messages import Report, Tick, Weather
from advisor.domain.motion import WINDOW_S
from advisor.domain.scene import FLYING_SPEED_MPS, Scene
from advisor.domain.units import Bools, Floats, Ints
from advisor.feeds.ticks import into_ticks
from advisor.lab.datasets.futures import TRUST

# A judgement: whether an aircraft is airborne goes by its speed from this long before to this long after.
_SPEED_REACH_S = 2


@dataclass(frozen=True, eq=False)
class Flight:
    """What one aircraft really did. Both tables have one row for each second from `start_s`."""

    id: str
    start_s: int
    # The record with its gaps filled in as TrajAir fills them. NaN where there is no row, or no altitude.
    recorded_m: Floats
    # x, y, altitude and trust, from real reports alone and running on past the last; see `flown_path`.
    flown: Floats

    @cached_property
    def heard(self) -> Bools:
        """Whether each recorded second rests on real reports."""
        return self.flown[: len(self.recorded_m), TRUST] == 1

    def last_heard(self, seconds: int) -> Ints:
        """Gives for so many seconds from the start the last one that was heard, also beyond the record."""
        is_heard = np.pad(self.heard, (0, seconds - len(self.heard)))
        return np.maximum.accumulate(np.where(is_heard, np.arange(seconds), 0))

    @cached_property
    def airborne(self) -> Bools:
        """Whether the aircraft is at flying speed at each recorded second."""
        rows = np.arange(len(self.recorded_m))
        before = (rows - _SPEED_REACH_S).clip(min=0)
        after = (rows + _SPEED_REACH_S).clip(max=rows[-1])
        moved_m = np.linalg.norm(self.recorded_m[after, :2] - self.recorded_m[before, :2], axis=1)
        return moved_m > FLYING_SPEED_MPS * (after - before)

    @cached_property
    def flying(self) -> Bools:
        """Whether it is known to fly. Seconds that the dataset made up across a gap are no evidence."""
        return self.airborne & self.heard

    def complete_windows(self) -> Ints:
        """Gives the rows that have WINDOW_S seconds of record up to them, and HORIZON_S after."""
        missing_before = np.r_[0, np.isnan(self.recorded_m[:, 0]).cumsum()]
        rows = np.arange(WINDOW_S - 1, len(self.recorded_m) - HORIZON_S)
        return rows[missing_before[rows + 1 + HORIZON_S] == missing_before[rows + 1 - WINDOW_S]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Episode:
    """Traffic without a long silence. TrajAir, and the figures that users see, call it a scene."""

    airport: Airport
    # As received, in time order.
    reports: Sequence[Report]
    flights: Sequence[Flight]
    # The METARs that arrived meanwhile, after the last one from before.
    weather: Sequence[Weather] = ()
    # The wind at a second, where a dataset gives it beside the tracks. No receiver delivers that.
    wind_at: Callable[[int], tuple[float, float]] | None = None
    # What a missing altitude is scored against. TrajAir's published figures take it as 0; NaN leaves it out.
    missing_alt_m: float = math.nan

    @property
    def flying_s(self) -> int:
        """The seconds of flight, summed over the aircraft."""
        return sum(int(flight.flying.sum()) for flight in self.flights)

    def ticks(self, *, filled: bool = False) -> Iterator[Tick]:
        """Gives the reports and the weather as the engine takes them.

        With `filled` there is a report for every recorded second, and those in a gap rest on a later one.
        """
        weather = deque(self.weather)
        for tick in into_ticks(self._filled_reports() if filled else self.reports):
            while weather and weather[0].time_s <= tick.time_s:
                tick = replace(tick, messages=(*tick.messages, weather.popleft()))
            yield tick

    def with_dataset_wind(self, scene: Scene) -> Scene:
        """Puts the dataset's wind into a scene. Where it has none, the scene keeps that of the METAR."""
        if self.wind_at is None:
            return scene
        return replace(scene, conditions=replace(scene.conditions, wind_mps=self.wind_at(scene.time_s)))

    def _filled_reports(self) -> list[Report]:
        reports = []
        for flight in self.flights:
            rows = np.flatnonzero(~np.isnan(flight.recorded_m[:, 0]))
            position_m = flight.recorded_m[rows]
            degrees = self.airport.to_lat_lon(position_m)
            table = np.column_stack([flight.start_s + rows, degrees, position_m[:, 2]])
            reports += [
                Report(time_s, flight.id, lat, lon, pressure_alt_m=None if math.isnan(alt_m) else alt_m)
                for time_s, lat, lon, alt_m in table.tolist()
            ]
        return sorted(reports, key=attrgetter("time_s"))
