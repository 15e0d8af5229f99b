"""News about one aircraft, as opposed to an alert about two."""

from typing import Literal, NamedTuple

from advisor.domain.messages import Emergency

EventKind = Literal["emergency", "emergency_over", "test"]


class Event(NamedTuple):
    time_s: int
    kind: EventKind
    id: str
    callsign: str | None
    text: str
    # In the airport's frame.
    place_m: tuple[float, float]
    # Only an `emergency` has these. It has a squawk only if that is one of the three codes.
    emergency: Emergency | None = None
    squawk: str | None = None
