"""The daemon's own recording: JSON lines of a header, and then each tick just as the engine got it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Annotated, Any

import orjson
from pydantic import BaseModel, ConfigDict, Field

from advisor.domain.messages import Frame, Identity, Message, Report, Source, Tick, Weather
from advisor.feeds import fields

VERSION = 1
_Time = Annotated[float, Field(ge=0, le=2**33)]
_Lat = Annotated[float, Field(ge=-90, le=90)]
_Lon = Annotated[float, Field(ge=-180, le=180)]
_Altitude = Annotated[float, Field(ge=-2000, le=50_000)]
_Pressure = Annotated[float, Field(ge=800, le=1200)]
_Small = Annotated[float, Field(ge=0, le=1000)]


class Header(BaseModel):
    recording: int
    airport: str
    source: Source


class _Line(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    tick: int = Field(ge=0, le=2**33)
    fresh: bool = False
    listening: bool | None = None
    # In the order of arrival. The length of each tells its kind.
    messages: list[
        tuple[_Time, str]
        | tuple[_Time, str, str]
        | tuple[_Time, str, _Lat, _Lon, _Altitude | None, _Altitude | None, bool, str | None]
        | tuple[_Time, _Time, _Pressure | None, _Small | None, _Small | None]
    ] = []


def header_line(airport: str, source: Source) -> bytes:
    return Header(recording=VERSION, airport=airport, source=source).model_dump_json().encode() + b"\n"


def read_header(line: str) -> Header | None:
    try:
        return Header.model_validate_json(line)
    except ValueError:
        return None


def tick_line(tick: Tick) -> bytes:
    messages = [(m.time_s, m.data.hex()) if isinstance(m, Frame) else astuple(m) for m in tick.messages]
    optional = {"fresh": tick.fresh, "messages": messages}
    line = {"tick": tick.time_s, "listening": tick.listening} | {k: v for k, v in optional.items() if v}
    return orjson.dumps(line) + b"\n"


def read_ticks(lines: Iterable[str], drops: Counter[str]) -> Iterator[Tick]:
    for text in lines:
        try:
            line = _Line.model_validate_json(text)
            messages = tuple(map(_message, line.messages))
            if any(message.time_s > line.tick for message in messages):
                raise ValueError("a message is later than its tick")
        except ValueError:
            drops["garbage"] += not read_header(text)
            continue
        yield Tick(line.tick, messages, line.fresh, line.listening)


def _message(values: tuple[Any, ...]) -> Message:
    match values:
        case (time_s, frame):
            return Frame(time_s, bytes.fromhex(frame))
        case (time_s, id, callsign):
            return Identity(time_s, fields.address(id), fields.callsign(callsign) or "")
        case (time_s, id, lat, lon, pressure_m, gnss_m, on_ground, callsign):
            callsign = fields.callsign(callsign or "")
            return Report(time_s, fields.address(id), lat, lon, pressure_m, gnss_m, on_ground, callsign)
    return Weather(*values)
