"""A made-up flight with its name and its time, and the reports that it gives."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.messages import Report, aircraft_id
from advisor.domain.units import Floats

# A block of addresses that is allocated to no country.
FIRST_ADDRESS = 0xF00000


@dataclass(frozen=True, eq=False)
class SyntheticFlight:
    number: int
    start_s: int
    path_m: Floats  # at each second, in the airport's frame, with heights above the field

    @property
    def id(self) -> str:
        # The letter keeps a spreadsheet from taking an address for a number.
        return aircraft_id(FIRST_ADDRESS + self.number)

    @property
    def callsign(self) -> str:
        return f"SYN{self.number}"

    def reports(self, airport: Airport, each_second: int = 1) -> Iterator[Report]:
        seconds = np.arange((len(self.path_m) - 1) * each_second + 1) / each_second
        path_m = np.column_stack(
            [np.interp(seconds, range(len(self.path_m)), axis) for axis in self.path_m.T]
        )
        table = np.column_stack([self.start_s + seconds, airport.to_lat_lon(path_m), path_m[:, 2]])
        for time_s, lat, lon, height_m in map(np.ndarray.tolist, table):
            yield Report(time_s, self.id, lat, lon, airport.elevation_m + height_m, callsign=self.callsign)


def in_time_order(streams: Iterable[Iterable[Report]]) -> Iterator[Report]:
    return heapq.merge(*streams, key=lambda report: report.time_s)
