"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from advisor.config import DeviceName
from advisor.domain.messages import Source
from advisor.feeds.counters import CounterClock
from advisor.feeds.read_options import read_options as read_options
from advisor.feeds.trajair import Split


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("must be a number above 0")
    return value


ConfigFile = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE.toml", envvar="ADVISOR_CONFIG", help="Settings; options override them."
    ),
]
Airport = Annotated[
    str | None, typer.Option(metavar="ICAO|FILE.toml", help="The home field.", show_default="KBTP")
]
Forecaster = Annotated[
    str | None,
    typer.Option(
        metavar="goodflight|linear|turn|MODULE:NAME",
        show_default="goodflight",
        help="What predicts the paths.",
    ),
]
Risk = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:NAME", show_default="shipped", help="What gives the chance of each conflict."
    ),
]
Model = Annotated[
    str | None,
    typer.Option(metavar="FOLDER", help="Weights from `advisor train`, or `paper`.", show_default="shipped"),
]
Device = Annotated[
    DeviceName | None, typer.Option(show_default="auto", help="auto is CUDA where there is one.")
]
Mqtt = Annotated[
    str | None,
    typer.Option(
        metavar="URL|embedded",
        help="mqtt://USER@HOST:PORT, or mqtts:// for TLS. The password may be in ADVISOR_MQTT_PASSWORD.",
    ),
]
MqttCa = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The authority that signed the broker's certificate.")
]
Jsonl = Annotated[
    Path | None, typer.Option(metavar="PATH|-", help="Also write every message as a line of JSON.")
]
JsonFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the figures as JSON.")]
Speed = Annotated[
    float | None, typer.Option(callback=_positive, help="Seconds of recording for each real second.")
]
Rate = Annotated[
    float | None, typer.Option(callback=_positive, help="Messages a second, for a file without time stamps.")
]
Clock = Annotated[
    CounterClock | None,
    typer.Option(
        case_sensitive=False, show_default="worked out", help="What the stamps of Beast or AVR count."
    ),
]
FileTimezone = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The zone of a file whose times have none, such as SBS. UTC, US/Eastern."
    ),
]
Start = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="When a file without dates, such as Beast, began. 2026-06-01T14:30:00Z."
    ),
]
TrajAirSplit = Annotated[Split, typer.Option(help="Which scenes of a TrajAir zip or folder.")]
KeepInterpolated = Annotated[
    bool, typer.Option("--keep-interpolated", help="Keep the rows that TrajAir filled in from later reports.")
]
Archives = Annotated[list[Path], typer.Argument(metavar="PATH...", help="TrajAir zips or folders.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32)]
GeneratorModel = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="FACT's weights from `advisor train`.", show_default="shipped"),
]
Reception = Annotated[
    Literal["clean", "typical", "poor"], typer.Option(help="How many faults the frames have.")
]
Feeds = Annotated[
    list[str] | None,
    typer.Option(
        metavar="URL",
        show_default="dump1090",
        help="beast://, avr://, sbs://, uat://, gdl90:// or http://.../aircraft.json. Repeatable.",
    ),
]
Http = Annotated[
    str | None,
    typer.Option(metavar="[HOST:]PORT|off", show_default="127.0.0.1:8750", help="The pages' address."),
]
Database = Annotated[
    str | None, typer.Option(metavar="FILE|URL|off", help="An SQLite file, or postgresql://USER@HOST/NAME.")
]
Day = Annotated[
    list[str] | None,
    typer.Option(
        metavar="DAYS",
        help="Such as 2026-06-01..2026-06-07, 2026-06 or today. Repeatable.",
    ),
]
Recordings = Annotated[list[Path] | None, typer.Argument(metavar="PATH...", help="Recordings, in order.")]
Pseudonyms = Annotated[bool, typer.Option("--pseudonyms", help="Number the aircraft; name none.")]
StoredSource = Annotated[Source, typer.Option(help="Which of the stored traffic.")]
