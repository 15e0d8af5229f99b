"""Turns messages of any kind into position reports that carry all else that their aircraft has lately said.

pyModeS decodes what squitters say. Since an aircraft repeats itself, each answer is remembered. Only the
compact position, which is new in every squitter, is taken from the bits here.
"""

import math
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, get_args

import pyModeS

from advisor.domain.categories import category_of
from advisor.domain.messages import Emergency, Frame, Message, Report, SourceKind, Status, address_of
from advisor.domain.units import FOOT_A_MINUTE_MPS, FOOT_M, KNOT_MPS
from advisor.surveillance import squitters
from advisor.surveillance.cpr import Cpr, CprResolver, LatLon
from advisor.surveillance.emergencies import EmergencyWatch

# These are judgements: for how long, and for how many addresses, what was said is remembered.
_MEMORY_S = 600.0
_MOST_SENDERS = 20_000
_REMEMBERED_PAYLOADS = 4096
# A velocity is sent twice a second. One that is older than this no longer describes an aircraft in a turn.
_VELOCITY_LIFETIME_S = 2.0
# A distant aircraft that has hardly moved is still decoded this often, which keeps it known as distant.
_DISTANT_EVERY_S = 20

_READ_TYPE_CODES = frozenset(
    (
        *squitters.POSITIONS,
        *squitters.IDENTITY,
        squitters.VELOCITY,
        squitters.EMERGENCY_STATUS,
        squitters.TARGET_STATE,
        squitters.OPERATIONAL_STATUS,
    )
)
# By DO-260B, the payload of a position ends with a bit of parity, a latitude and a longitude.
_CPR_BITS = 17
_CPR_MASK = 2**_CPR_BITS - 1
_PARITY_SHIFT = 2 * _CPR_BITS
# These are the parity and the upper 7 bits of each coordinate, which make cells of about 5 km in the air.
_COARSE_CPR_MASK = _CPR_MASK >> 10 << 10
_CELL_MASK = 1 << _PARITY_SHIFT | _COARSE_CPR_MASK << _CPR_BITS | _COARSE_CPR_MASK
# The bits before those hold the type code, and the altitude or the movement on the ground.
_ALTITUDE_SHIFT = _PARITY_SHIFT + 2
_BEST_NAC_P = 11


class _Velocity(NamedTuple):
    speed_mps: float | None = None
    track_deg: float | None = None
    climb_mps: float | None = None
    told_s: float = -math.inf


_NO_VELOCITY = _Velocity()


class _BesidesPosition(NamedTuple):
    """What a position squitter says besides its latitude and longitude."""

    pressure_alt_m: float | None = None
    gnss_alt_m: float | None = None
    surface_velocity: _Velocity = _NO_VELOCITY


@dataclass(slots=True)
class _Sender:
    """What one address has said."""

    heard_s: float
    callsign: str | None = None
    category: str | None = None
    squawk: str | None = None
    emergency: Emergency | None = None
    # These two are kept by kind of source, since a rebroadcast is later and rougher than the original.
    accuracies: dict[SourceKind | None, int] = field(default_factory=dict)
    velocities: dict[SourceKind | None, _Velocity] = field(default_factory=dict)
    cpr: CprResolver = field(default_factory=CprResolver)

    def note(self, said: Report | Status, kind: SourceKind | None) -> None:
        """Remembers the details of the message that was just heard."""
        self.callsign = said.callsign or self.callsign
        self.category = said.category or self.category
        self.squawk = said.squawk or self.squawk
        self.emergency = said.emergency or self.emergency
        if said.nac_p:
            self.accuracies[kind] = said.nac_p
        if isinstance(said, Status) and (said.speed_mps is not None or said.climb_mps is not None):
            self.velocities[kind] = _Velocity(said.speed_mps, said.track_deg, said.climb_mps, self.heard_s)

    def recent_velocity(self, kind: SourceKind | None) -> _Velocity:
        velocity = self.velocities.get(kind, _NO_VELOCITY)
        return velocity if abs(self.heard_s - velocity.told_s) <= _VELOCITY_LIFETIME_S else _NO_VELOCITY

    def completed(self, report: Report) -> Report:
        """Fills in what a report leaves out, once it has been noted."""
        kind = report.source_kind
        velocity = self.recent_velocity(kind) if report.speed_mps is None else _NO_VELOCITY
        says_it_all = (
            velocity is _NO_VELOCITY
            and report.callsign == self.callsign
            and report.category == self.category
            and report.squawk == self.squawk
            and report.emergency == self.emergency
            and report.nac_p == self.accuracies.get(kind)
        )
        if says_it_all:
            return report
        return self.report(
            id=report.id,
            position=(report.lat, report.lon),
            pressure_alt_m=report.pressure_alt_m,
            gnss_alt_m=report.gnss_alt_m,
            on_ground=report.on_ground,
            kind=kind,
            velocity=_Velocity(
                speed_mps=velocity.speed_mps if report.speed_mps is None else report.speed_mps,
                track_deg=velocity.track_deg if report.track_deg is None else report.track_deg,
                climb_mps=velocity.climb_mps if report.climb_mps is None else report.climb_mps,
            ),
        )

    def report(
        self,
        *,
        id: str,
        position: LatLon,
        pressure_alt_m: float | None,
        gnss_alt_m: float | None,
        on_ground: bool,
        kind: SourceKind | None,
        velocity: _Velocity,
    ) -> Report:
        """Makes a report of the position that was just heard, with all that is remembered."""
        lat, lon = position
        return Report(
            time_s=self.heard_s,
            id=id,
            lat=lat,
            lon=lon,
            pressure_alt_m=pressure_alt_m,
            gnss_alt_m=gnss_alt_m,
            on_ground=on_ground,
            callsign=self.callsign,
            source_kind=kind,
            speed_mps=velocity.speed_mps,
            track_deg=velocity.track_deg,
            climb_mps=velocity.climb_mps,
            category=self.category,
            squawk=self.squawk,
            emergency=self.emergency,
            nac_p=self.accuracies.get(kind),
        )


class Decoder:
    def __init__(self, site: LatLon, drops: Counter[str]) -> None:
        """`site` is roughly where the receiver stands. Surface positions cannot be found without it."""
        self._site = site
        self._drops = drops
        self.emergencies = EmergencyWatch()
        # They are in the order in which they were last heard.
        self._senders: OrderedDict[str, _Sender] = OrderedDict()
        # For each distant address, these are the cells in which it has been placed in the present period.
        self._distant_cells: defaultdict[str, set[int]] = defaultdict(set)
        self._distant_period = 0.0

    def decode(self, message: Message, distant: Container[str] = ()) -> Report | None:
        """Gives a report if the message has a position, and otherwise only remembers what it says.

        Frames from the `distant` addresses are mostly left undecoded: just enough positions are given
        to show when one comes nearer.
        """
        if isinstance(message, Frame):
            if not squitters.is_squitter(message.data):
                return None
            if address_of(message) in distant:
                return self._decode_distant(message)
            return self._decode_squitter(message)
        if isinstance(message, Report):
            sender = self._hear(message.id, message.time_s)
            self._note(message.id, sender, message, message.source_kind)
            return sender.completed(message)
        if isinstance(message, Status):
            self._note(message.id, self._hear(message.id, message.time_s), message, None)
        return None

    def _decode_distant(self, frame: Frame) -> Report | None:
        """Decodes only a position in a new cell, as that of a near aircraft with this address would be."""
        if squitters.type_code(frame.data) not in squitters.POSITIONS:
            return None
        period = frame.time_s // _DISTANT_EVERY_S
        if period != self._distant_period:
            self._distant_period = period
            self._distant_cells.clear()
        known_cells = self._distant_cells[address_of(frame)]
        cell = int.from_bytes(frame.data[squitters.PAYLOAD]) & _CELL_MASK
        if cell in known_cells:
            return None
        report = self._decode_squitter(frame)
        if report is None:
            # The aircraft may have been misplaced, and finding it again takes every position that it sends.
            known_cells.clear()
        else:
            known_cells.add(cell)
        return report

    def _decode_squitter(self, frame: Frame) -> Report | None:
        data = frame.data
        type_code = squitters.type_code(data)
        if type_code not in _READ_TYPE_CODES:
            return None
        if not squitters.has_good_crc(data):
            self._drops["bad_crc"] += 1
            return None
        kind = squitters.source_kind(frame)
        if kind is None:
            return None
        id = squitters.sender_id(data, self._senders)
        sender = self._hear(id, frame.time_s)
        payload = int.from_bytes(data[squitters.PAYLOAD])
        if type_code not in squitters.POSITIONS:
            self._note(id, sender, _status(payload), kind)
            return None
        return self._position_report(id, sender, payload, kind, on_ground=type_code in squitters.SURFACE)

    def _position_report(
        self, id: str, sender: _Sender, payload: int, kind: SourceKind, *, on_ground: bool
    ) -> Report | None:
        compact = Cpr(
            time_s=sender.heard_s,
            surface=on_ground,
            parity=(payload >> _PARITY_SHIFT) & 1,
            lat=(payload >> _CPR_BITS) & _CPR_MASK,
            lon=payload & _CPR_MASK,
        )
        position = sender.cpr.resolve(compact, self._site)
        if position is None:
            if sender.cpr.locked:
                self._drops["impossible_jump"] += 1
            return None
        besides = _besides_position(payload >> _ALTITUDE_SHIFT)
        return sender.report(
            id=id,
            position=position,
            pressure_alt_m=besides.pressure_alt_m,
            gnss_alt_m=besides.gnss_alt_m,
            on_ground=on_ground,
            kind=kind,
            velocity=besides.surface_velocity if on_ground else sender.recent_velocity(kind),
        )

    def _note(self, id: str, sender: _Sender, said: Report | Status, kind: SourceKind | None) -> None:
        sender.note(said, kind)
        if said.squawk or said.emergency:
            self.emergencies.hear(id, sender.heard_s, said.squawk, said.emergency)

    def _hear(self, id: str, time_s: float) -> _Sender:
        """Notes that an address was heard, and gives what is remembered of it."""
        sender = self._senders.get(id)
        if sender is None or abs(time_s - sender.heard_s) > _MEMORY_S:
            sender = _Sender(time_s)
            self._senders[id] = sender
        sender.heard_s = time_s
        self._senders.move_to_end(id)
        if len(self._senders) > _MOST_SENDERS:
            self._senders.popitem(last=False)
        return sender


def _fields_of(payload: int) -> Mapping[str, Any]:
    """Gives pyModeS's reading of a squitter's payload, which does not depend on who sent it."""
    return pyModeS.Message.from_payload(f"{payload:014x}", df=17, icao="000000").decode()


@lru_cache(_REMEMBERED_PAYLOADS)
def _status(payload: int) -> Status:
    """Gives the details in a payload that is no position. The result has no time and no id."""
    decoded = _fields_of(payload)
    type_code = decoded["typecode"]
    if type_code in squitters.IDENTITY:
        # Type codes 4, 3, 2 and 1 are the sets A, B, C and D, of eight categories each.
        category = category_of(8 * (4 - type_code) + decoded["category"])
        return Status(time_s=math.nan, id="", callsign=decoded["callsign"].strip(), category=category)
    if type_code == squitters.VELOCITY:
        return Status(
            time_s=math.nan,
            id="",
            # An aircraft that gives its airspeed and heading instead has neither of the next two.
            speed_mps=_scaled(decoded.get("groundspeed"), KNOT_MPS),
            track_deg=decoded.get("track"),
            climb_mps=_scaled(decoded.get("vertical_rate"), FOOT_A_MINUTE_MPS),
        )
    if type_code == squitters.EMERGENCY_STATUS and "squawk" in decoded:
        emergency = get_args(Emergency)[decoded["emergency_state"]]
        # Version 1 sends zeros in place of the squawk.
        squawk = None if decoded["squawk"] == "0000" else decoded["squawk"]
        return Status(time_s=math.nan, id="", squawk=squawk, emergency=emergency)
    nac_p = decoded.get("nac_p") or 0
    return Status(time_s=math.nan, id="", nac_p=nac_p if nac_p <= _BEST_NAC_P else None)


@lru_cache(_REMEMBERED_PAYLOADS)
def _besides_position(first_bits: int) -> _BesidesPosition:
    """Reads the bits of a position's payload that come before the compact position."""
    decoded = _fields_of(first_bits << _ALTITUDE_SHIFT)
    if decoded["typecode"] in squitters.SURFACE:
        velocity = _Velocity(speed_mps=_scaled(decoded["groundspeed"], KNOT_MPS), track_deg=decoded["track"])
        return _BesidesPosition(surface_velocity=velocity)
    if decoded["typecode"] in squitters.GNSS:
        return _BesidesPosition(gnss_alt_m=_gnss_height_m(first_bits & 0xFFF))
    return _BesidesPosition(pressure_alt_m=_scaled(decoded["altitude"], FOOT_M))


def _gnss_height_m(code: int) -> float | None:
    """Reads 12 bits like a barometric altitude, as dump1090 does. pyModeS takes them as metres."""
    # The fifth bit from the end says that the others count steps of 25 ft.
    if not code & 0b1_0000:
        return None
    steps = (code >> 5) << 4 | (code & 0b1111)
    return (25 * steps - 1000) * FOOT_M


def _scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else value * factor
