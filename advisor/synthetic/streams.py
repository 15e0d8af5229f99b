"""Synthetic traffic as the bytes that a receiver would send."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from advisor.domain.airport import Airport
from advisor.domain.messages import Frame
from advisor.feeds.recording import SYNTHETIC_MARK
from advisor.synthetic.faults import Faults, corrupted, received
from advisor.synthetic.flights import SyntheticFlight
from advisor.synthetic.transponder import as_avr, as_beast, as_sbs, broadcast

StreamFormat = Literal["beast", "avr", "sbs"]
FILE_MARK = f"{SYNTHETIC_MARK}: generated traffic, not a real recording\n".encode()
_POSITIONS_A_SECOND = 2
# A receiver's counter begins when it is switched on; one of zero would mean that there is none.
COUNTER_START_S = 3600


def frames(
    flights: Sequence[SyntheticFlight], airport: Airport, faults: Faults, seed: int
) -> Iterator[Frame]:
    return corrupted(broadcast(received(flights, airport, faults, seed, _POSITIONS_A_SECOND)), faults, seed)


def timed_bytes(
    flights: Sequence[SyntheticFlight], airport: Airport, faults: Faults, seed: int, format: StreamFormat
) -> Iterator[tuple[float, bytes]]:
    if format == "sbs":
        # A receiver passes on nothing of a frame with a bad checksum.
        lossy = faults.model_copy(update={"loss": 1 - (1 - faults.loss) * (1 - faults.bad_crc)})
        yield from as_sbs(received(flights, airport, lossy, seed, _POSITIONS_A_SECOND))
        return
    encode = as_beast if format == "beast" else as_avr
    switched_on_s = min(flight.start_s for flight in flights) - COUNTER_START_S
    for frame in frames(flights, airport, faults, seed):
        yield frame.time_s, encode(replace(frame, time_s=frame.time_s - switched_on_s))
