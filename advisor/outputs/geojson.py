"""Tracks and predictions as GeoJSON. Altitudes are properties, since GeoJSON's own are geometric."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import IO, Any

import numpy as np
import orjson

from advisor.domain.messages import Report, Source
from advisor.domain.units import FOOT_M
from advisor.outputs.sink import Sink
from advisor.outputs.wire import Publication

Feature = dict[str, Any]
PREDICTIONS_EVERY_S = 10
_TRACK_GAP_S = 120
_LONGEST_TRACK = 20_000


def _feature(places: list[list[float]], properties: Mapping[str, Any]) -> Feature:
    geometry = {"type": "LineString", "coordinates": places}
    return {
        "type": "Feature",
        "geometry": geometry if len(places) > 1 else {"type": "Point", "coordinates": places[0]},
        "properties": properties,
    }


def prediction_features(prediction: Mapping[str, Any]) -> Iterator[Feature]:
    about = {key: prediction[key] for key in ("id", "time", "source", "forecaster", "offsets_s")}
    for rank, candidate in enumerate(prediction["candidates"], 1):
        path = np.asarray(candidate["path"])
        own = {"rank": rank, "probability": candidate["probability"], "alt_ft": path[:, 2].tolist()}
        yield _feature(path[:, 1::-1].tolist(), about | own)


def track_features(reports: Iterable[Report], source: Source) -> Iterator[Feature]:
    """A line for each stretch in which an aircraft was heard."""

    def line(own: list[Report]) -> Feature:
        feet = [None if r.pressure_alt_m is None else round(r.pressure_alt_m / FOOT_M) for r in own]
        about = {"id": own[0].id, "callsign": own[-1].callsign, "source": source}
        places = [[round(r.lon, 6), round(r.lat, 6)] for r in own]
        return _feature(places, about | {"times": [round(r.time_s, 2) for r in own], "alt_ft": feet})

    # In the order last heard, so that those that have ended are at the front.
    tracks: dict[str, list[Report]] = {}
    for report in reports:
        while tracks and abs(report.time_s - next(iter(tracks.values()))[-1].time_s) > _TRACK_GAP_S:
            yield line(tracks.pop(next(iter(tracks))))
        own = tracks[report.id] = tracks.pop(report.id, [])
        own.append(report)
        if len(own) == _LONGEST_TRACK:
            yield line(tracks.pop(report.id))
    yield from map(line, tracks.values())


class GeoJsonWriter(Sink):
    """As a sink it is for replays, which may wait for a disk."""

    name = "geojson"

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.features = file, 0
        file.write(b'{"type":"FeatureCollection","features":[')

    def add(self, features: Iterable[Feature]) -> None:
        for feature in features:
            self._file.write(
                b",\n"[not self.features :] + orjson.dumps(feature, option=orjson.OPT_SERIALIZE_NUMPY)
            )
            self.features += 1

    def finish(self) -> None:
        self._file.write(b"\n]}\n")

    def send(self, publications: Sequence[Publication]) -> None:
        for payload in (p.payload for p in publications if "/predictions/" in p.topic):
            if not isinstance(payload, str) and payload["time"] % PREDICTIONS_EVERY_S == 0:
                self.add(prediction_features(payload))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield
        self.finish()
