"""Messages of any kind to position reports that carry their callsign."""

from collections import Counter, OrderedDict
from collections.abc import Container
from dataclasses import dataclass, field, replace

import pyModeS

from advisor.domain.messages import Frame, Identity, Message, Report, Weather, aircraft_id
from advisor.domain.units import FOOT_M
from advisor.surveillance.cpr import Cpr, CprResolver, LatLon

_EXTENDED_SQUITTER, _NON_TRANSPONDER = 17, 18
_IDENTITY, _SURFACE, _BAROMETRIC, _GNSS = range(1, 5), range(5, 9), range(9, 19), range(20, 23)
_USEFUL = {*_IDENTITY, *_SURFACE, *_BAROMETRIC, *_GNSS}
_MEMORY_S = 600.0
_MAX_REMEMBERED = 20_000


@dataclass
class _Sender:
    heard_s: float
    callsign: str | None = None
    cpr: CprResolver = field(default_factory=CprResolver)


class Decoder:
    def __init__(self, site: LatLon, drops: Counter[str]) -> None:
        """`site` is roughly where the receiver stands. Surface positions cannot be found without it."""
        self._site = site
        self._drops = drops
        self._senders: OrderedDict[str, _Sender] = OrderedDict()

    def decode(self, message: Message) -> Report | None:
        if isinstance(message, Frame):
            return self._decode_frame(message)
        if isinstance(message, Weather):
            return None
        sender = self._sender(message.id, message.time_s)
        sender.callsign = message.callsign or sender.callsign
        if isinstance(message, Identity):
            return None
        return message if message.callsign == sender.callsign else replace(message, callsign=sender.callsign)

    def _decode_frame(self, frame: Frame) -> Report | None:
        data = frame.data
        if not is_useful(data):
            return None
        parsed = pyModeS.Message(data.hex())
        # pyModeS would go on to give a position for a damaged frame.
        if not parsed.crc_valid:
            self._drops["bad_crc"] += 1
            return None
        type_code = data[4] >> 3
        id = _sender_id(data, type_code, self._senders)
        if id is None:
            return None
        sender, decoded = self._sender(id, frame.time_s), parsed.decode()
        if type_code in _IDENTITY:
            sender.callsign = decoded["callsign"].strip() or sender.callsign
            return None
        surface = type_code in _SURFACE
        cpr = Cpr(frame.time_s, surface, decoded["cpr_format"], decoded["cpr_lat"], decoded["cpr_lon"])
        position = sender.cpr.resolve(cpr, self._site)
        if position is None:
            if sender.cpr.locked:
                self._drops["impossible_jump"] += 1
            return None
        feet = decoded.get("altitude")
        return Report(
            frame.time_s,
            id,
            *position,
            pressure_alt_m=feet * FOOT_M if type_code in _BAROMETRIC and feet is not None else None,
            gnss_alt_m=_gnss_height_m(data) if type_code in _GNSS else None,
            on_ground=surface,
            callsign=sender.callsign,
        )

    def _sender(self, id: str, time_s: float) -> _Sender:
        sender = self._senders.pop(id, None)
        if sender is None or abs(time_s - sender.heard_s) > _MEMORY_S:
            sender = _Sender(time_s)
        sender.heard_s = time_s
        self._senders[id] = sender
        if len(self._senders) > _MAX_REMEMBERED:
            self._senders.popitem(last=False)
        return sender


def is_useful(data: bytes) -> bool:
    """Whether the frame may hold a position or a callsign. Most of what a receiver hears does not."""
    return (
        len(data) == 14 and data[0] >> 3 in (_EXTENDED_SQUITTER, _NON_TRANSPONDER) and data[4] >> 3 in _USEFUL
    )


def _sender_id(data: bytes, type_code: int, known: Container[str]) -> str | None:
    """pyModeS ignores DF18's control field, which says what kind of address this is."""
    control = data[0] & 7 if data[0] >> 3 == _NON_TRANSPONDER else 0
    if control in (3, 4, 7):  # other layouts
        return None
    address, is_icao = int.from_bytes(data[1:4]), control == 0
    if control in (2, 6):  # TIS-B and ADS-R: the IMF bit tells
        if type_code in _IDENTITY:
            # These have no IMF bit, so they go with the positions that came before.
            is_icao = aircraft_id(address, is_icao=False) not in known
        else:
            imf_bit = 21 if type_code in _SURFACE else 8
            is_icao = not int.from_bytes(data[4:11]) >> (56 - imf_bit) & 1
    return aircraft_id(address, is_icao=is_icao)


def _gnss_height_m(data: bytes) -> float | None:
    """Coded like a barometric altitude, as dump1090 reads it; pyModeS takes the same bits as metres."""
    code = int.from_bytes(data[5:7]) >> 4
    return ((code >> 5 << 4 | code & 15) * 25 - 1000) * FOOT_M if code & 16 else None
