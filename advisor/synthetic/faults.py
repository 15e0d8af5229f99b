"""What goes wrong between a transponder and a decoder. By default nothing does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from advisor.domain.airport import Airport
from advisor.domain.messages import Frame, Report, aircraft_id
from advisor.domain.settings_file import Table
from advisor.domain.units import FOOT_M
from advisor.synthetic.flights import FIRST_ADDRESS, SyntheticFlight, in_time_order

_DEGREE_M = 111_200.0
_FIRST_SHADOW = FIRST_ADDRESS + 0x80000
# A terminal radar: its sweep, its delay, its standing error and its scatter.
_SWEEP_S, _RADAR_DELAY_S, _RADAR_BIAS_M, _RADAR_NOISE_M = 4.8, 2.0, 60.0, 25.0
_RADAR_STEP_M = 100 * FOOT_M


class Faults(Table):
    loss: float = Field(default=0, ge=0, lt=1)
    dropouts_per_hour: float = Field(default=0, ge=0, le=360)
    dropout_s: float = Field(default=10, gt=0, le=600)
    noise_m: float = Field(default=0, ge=0, le=1000)
    bad_crc: float = Field(default=0, ge=0, lt=1)
    tisb_shadows: float = Field(default=0, ge=0, le=1)


PRESETS = {
    "clean": Faults(),
    "typical": Faults(loss=0.3, dropouts_per_hour=6, noise_m=3, bad_crc=0.01, tisb_shadows=0.1),
    "poor": Faults(loss=0.7, dropouts_per_hour=30, noise_m=10, bad_crc=0.1, tisb_shadows=0.5),
}


def received(
    flights: Sequence[SyntheticFlight], airport: Airport, faults: Faults, seed: int, each_second: int
) -> Iterator[Report]:
    streams = []
    for flight in flights:
        # Its own generator, so that the order of reading changes nothing.
        rng = np.random.default_rng([seed, flight.number])
        own, radar = rng.spawn(2)
        streams.append(_degraded(flight.reports(airport, each_second), faults, own, each_second))
        if rng.random() < faults.tisb_shadows:
            streams.append(_shadow(flight, airport, radar))
    return in_time_order(streams)


def corrupted(frames: Iterable[Frame], faults: Faults, seed: int) -> Iterator[Frame]:
    """Several bits each, since a receiver would mend one."""
    rng = np.random.default_rng(seed)
    for frame in frames:
        if faults.bad_crc and rng.random() < faults.bad_crc:
            flips = sum(1 << bit for bit in rng.choice(104, 3, replace=False).tolist())
            frame = replace(frame, data=(int.from_bytes(frame.data) ^ flips).to_bytes(len(frame.data)))
        yield frame


def _degraded(
    reports: Iterable[Report], faults: Faults, rng: np.random.Generator, each_second: int
) -> Iterator[Report]:
    silent_until_s = -np.inf
    for report in reports:
        if rng.random() < faults.dropouts_per_hour / 3600 / each_second:
            silent_until_s = report.time_s + rng.exponential(faults.dropout_s)
        if report.time_s >= silent_until_s and rng.random() >= faults.loss:
            yield _moved(report, *rng.normal(0, faults.noise_m, 2)) if faults.noise_m else report


def _shadow(flight: SyntheticFlight, airport: Airport, rng: np.random.Generator) -> Iterator[Report]:
    id, bias_m = aircraft_id(_FIRST_SHADOW + flight.number, is_icao=False), rng.normal(0, _RADAR_BIAS_M, 2)
    due_s = flight.start_s + rng.uniform(0, _SWEEP_S)
    for report in flight.reports(airport):
        if report.time_s >= due_s:
            due_s += _SWEEP_S
            alt_m = round((report.pressure_alt_m or 0) / _RADAR_STEP_M) * _RADAR_STEP_M
            seen = Report(report.time_s + _RADAR_DELAY_S, id, report.lat, report.lon, alt_m)
            yield _moved(seen, *(bias_m + rng.normal(0, _RADAR_NOISE_M, 2)))


def _moved(report: Report, north_m: float, east_m: float) -> Report:
    lon = report.lon + east_m / _DEGREE_M / np.cos(np.radians(report.lat))
    return replace(report, lat=float(report.lat + north_m / _DEGREE_M), lon=float(lon))
