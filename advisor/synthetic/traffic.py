"""Synthetic flights as a receiver would hear them: as reports, as frames, or as the bytes that it sends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from advisor.domain.airport import Airport
from advisor.domain.messages import Frame, Report
from advisor.synthetic.faults import Faults, damaged, heard_fixes, shadow_id
from advisor.synthetic.fixes import Fixes
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.transponder import as_avr, as_beast, as_sbs, broadcast

StreamFormat = Literal["beast", "avr", "sbs"]
# The rate at which a transponder in the air sends its position, from RTCA DO-260B.
_POSITIONS_PER_SECOND = 2
# A receiver's counter begins when it is switched on, and a counter of zero would mean that there is none.
# So the made-up receiver has been on for this long before the first flight.
COUNTER_START_S = 3600


@dataclass(frozen=True)
class Traffic:
    """Flights and their reception. The seed decides where the faults fall, the same way at each reading."""

    airport: Airport
    flights: Sequence[SyntheticFlight]
    faults: Faults
    seed: int

    @property
    def start_s(self) -> int:
        return min(flight.start_s for flight in self.flights)

    def flights_behind(self, ids: tuple[str, str]) -> tuple[str, str]:
        """Gives the flights that two tracks follow. While one is silent, its shadow is tracked instead."""
        first, second = sorted(self._ids_by_shadow.get(id, id) for id in ids)
        return first, second

    @cached_property
    def _ids_by_shadow(self) -> dict[str, str]:
        return {shadow_id(flight): flight.id for flight in self.flights}

    def starting_at(self, time_s: int) -> "Traffic":
        """Gives the same traffic at another time."""
        delay_s = time_s - self.start_s
        return replace(self, flights=[flight.delayed(delay_s) for flight in self.flights])

    def fixes(self, per_second: int = 1) -> Fixes:
        """Gives all that is heard, in time order."""
        return Fixes.in_time_order(
            heard
            for flight in self.flights
            for heard in heard_fixes(flight, self.airport, self.faults, seed=self.seed, per_second=per_second)
        )

    def reports(self, per_second: int = 1) -> Iterator[Report]:
        return self.fixes(per_second).reports()

    def frames(self) -> Iterator[Frame]:
        """Gives every frame that is heard, in time order, the damaged ones too."""
        return damaged(broadcast(self.reports(_POSITIONS_PER_SECOND)), self.faults, self.seed)

    def stream(self, format: StreamFormat) -> Iterator[tuple[float, bytes]]:
        """Gives the time and the bytes of each message that a receiver would send."""
        if format == "sbs":
            decoded = replace(self, faults=self.faults.with_damage_as_loss())
            yield from as_sbs(decoded.reports(_POSITIONS_PER_SECOND))
            return
        encode = as_beast if format == "beast" else as_avr
        switched_on_s = self.start_s - COUNTER_START_S
        for frame in self.frames():
            yield frame.time_s, encode(Frame(frame.time_s - switched_on_s, frame.data))
