"""The messages that feeds deliver, and the tick in which the engine takes one second of them."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, TypeVar, dataclass_transform

from advisor.domain.mute import TimedMute

Source = Literal["live", "replay", "synthetic"]
# How a position reached the receiver: from the aircraft itself, rebroadcast from the other frequency,
# from a radar by way of a ground station, or worked out from the arrival times of transponder replies.
SourceKind = Literal["adsb", "adsr", "tisb", "mlat"]
# These are in the order of their three-bit codes, and have readsb's names.
Emergency = Literal["none", "general", "lifeguard", "minfuel", "nordo", "unlawful", "downed", "reserved"]

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True)
def _message(cls: type[_Class]) -> type[_Class]:
    """Makes a dataclass whose values are never changed, a rule that the type checker enforces.

    One that is frozen at run time takes several times as long to make, and a day has millions of messages.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)


@_message
class Frame:
    """A Mode S frame that has not been decoded."""

    time_s: float
    data: bytes
    # A multilateration client made this frame; the aircraft did not send it.
    multilaterated: bool = False


@_message
class Details:
    """What an aircraft says about itself besides where it is. Each value is None where it is unknown."""

    _: KW_ONLY
    speed_mps: float | None = None  # over the ground
    track_deg: float | None = None  # true
    climb_mps: float | None = None
    category: str | None = None  # the emitter category, such as "A1"; see domain.categories
    squawk: str | None = None  # four octal digits
    emergency: Emergency | None = None
    nac_p: int | None = None  # the stated accuracy of the position, from 1 (10 nm) to 11 (3 m)


@_message
class Report(Details):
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
    source_kind: SourceKind | None = None


@_message
class Status(Details):
    """A callsign or other details that came without a position."""

    time_s: float
    id: str
    callsign: str | None = None


@_message
class Weather:
    """The field's weather report, stamped with when it became known."""

    time_s: float
    observed_s: float
    altimeter_hpa: float | None = None
    wind_from_deg: float | None = None  # true; None where it is variable
    wind_mps: float | None = None


Message = Frame | Report | Status | Weather


@dataclass(frozen=True)
class Tick:
    """The messages since the last tick, none stamped later than `time_s`."""

    time_s: int
    messages: tuple[Message, ...] = ()
    # Nothing before it carries over: the daemon began here, or its clock was set.
    fresh: bool = False
    # Whether a receiver was known to be working; None where a recording does not say.
    listening: bool | None = None
    # Those that an operator has on. They are an input like the messages, so a recording keeps them.
    mutes: tuple[TimedMute, ...] = ()


def aircraft_id(address: int, *, is_icao: bool = True) -> str:
    """Gives an address as six hex digits, with `~` in front if it is not an ICAO address."""
    return f"{address:06x}" if is_icao else f"~{address:06x}"


def address_of(message: Message) -> str:
    """Gives the six hex digits of whoever sent a message, without any `~`. Weather has no sender."""
    if isinstance(message, Frame):
        return message.data[1:4].hex()
    if isinstance(message, Weather):
        return ""
    return message.id.lstrip("~")


def restamped(message: Message, time_s: float) -> Message:
    """Gives the same message with another time."""
    # Nearly all messages are frames, and `replace` takes ten times as long as making one.
    if isinstance(message, Frame):
        return Frame(time_s, message.data, message.multilaterated)
    return replace(message, time_s=time_s)
