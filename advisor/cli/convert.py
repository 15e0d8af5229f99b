"""`advisor convert`."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import structlog
import typer

from advisor.airports import load_airport
from advisor.cli import assembly, options
from advisor.cli.results import staged_output
from advisor.cli.terminal import progress
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Report
from advisor.feeds.recording import ReadOptions, Recording
from advisor.feeds.track_csv import write_tracks
from advisor.outputs.geojson import GeoJsonWriter, track_features
from advisor.surveillance.cpr import LatLon
from advisor.surveillance.decoder import Decoder

log = structlog.get_logger()

_MESSAGES_TO_FIND_SITE = 200_000


def convert(
    path: Annotated[Path, typer.Argument(help="Any recording that `replay` reads.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE|-", help="Track CSV, or GeoJSON if it is named .geojson.")
    ],
    airport: Annotated[
        str | None,
        typer.Option(
            metavar="ICAO|FILE.toml",
            help="Places surface positions.",
            show_default="by the first airborne one",
        ),
    ] = None,
    rate: options.Rate = None,
    split: options.TrajAirSplit = "all",
    keep_interpolated: options.KeepInterpolated = False,
) -> None:
    """Write every position of a recording as track CSV or GeoJSON, wherever it is."""
    recording = Recording(path, ReadOptions(rate, split, keep_interpolated))
    assembly.refuse_to_overwrite(out, [path])
    home = load_airport(airport or "KBTP").ends[0]
    site = (
        (home.lat, home.lon)
        if airport or not recording.has_frames
        else _find_site(recording, (home.lat, home.lon))
    )
    drops: Counter[str] = Counter()
    decoder = Decoder(site, drops)

    def reports() -> Iterator[Report]:
        with progress() as show:
            for count, message in enumerate(recording):
                if count % 10_000 == 0:
                    show(f"read {count} messages")
                if report := decoder.decode(message):
                    yield report

    with staged_output(out) as file:
        if out.name.lower().removesuffix(".gz").endswith(".geojson"):
            writer = GeoJsonWriter(file)
            writer.add(track_features(reports(), recording.source))
            writer.finish()
            rows = writer.features
        else:
            rows = write_tracks(reports(), recording.source, file)
        if not rows:
            raise AdvisorError(f"{path}: no message in it gives a position")
    log.info("converted", format=recording.format, rows=rows, drops=dict(drops + recording.drops))


def _find_site(recording: Recording, fallback: LatLon) -> LatLon:
    """The first airborne position, which unlike a surface one needs no reference."""
    decoder = Decoder(fallback, Counter())
    for message in islice(recording, _MESSAGES_TO_FIND_SITE):
        if (report := decoder.decode(message)) and not report.on_ground:
            return report.lat, report.lon
    return fallback
