"""What feeds deliver, and the second's worth of it that the engine takes."""

from dataclasses import dataclass
from typing import Literal

Source = Literal["live", "replay", "synthetic"]


@dataclass(frozen=True, slots=True)
class Frame:
    """An undecoded Mode S frame."""

    time_s: float
    data: bytes


@dataclass(frozen=True, slots=True)
class Report:
    """One position. The two altitudes have different datums and never stand in for each other."""

    time_s: float
    id: str
    lat: float
    lon: float
    pressure_alt_m: float | None = None
    gnss_alt_m: float | None = None
    # False says little: many light aircraft send airborne positions while they taxi.
    on_ground: bool = False
    callsign: str | None = None


@dataclass(frozen=True, slots=True)
class Identity:
    """A callsign that came without a position."""

    time_s: float
    id: str
    callsign: str


@dataclass(frozen=True, slots=True)
class Weather:
    """The field's weather report, stamped with when it became known."""

    time_s: float
    observed_s: float
    altimeter_hpa: float | None = None
    wind_from_deg: float | None = None  # true; None where it is variable
    wind_mps: float | None = None


Message = Frame | Report | Identity | Weather


@dataclass(frozen=True)
class Tick:
    """The messages since the last tick, none stamped later than `time_s`."""

    time_s: int
    messages: tuple[Message, ...] = ()
    # Nothing before it carries over: the daemon began here, or its clock was set.
    fresh: bool = False
    # Whether a receiver was known to be working; None where a recording does not say.
    listening: bool | None = None


def aircraft_id(address: int, *, is_icao: bool = True) -> str:
    return f"{address:06x}" if is_icao else f"~{address:06x}"
