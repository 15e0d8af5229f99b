"""What goes wrong between a transponder and a decoder. By default nothing does."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from advisor.domain.airport import Airport
from advisor.domain.messages import Frame, aircraft_id
from advisor.domain.settings_file import Table
from advisor.domain.units import FOOT_M, Floats
from advisor.synthetic.fixes import Fixes
from advisor.synthetic.flights import FIRST_ADDRESS, SyntheticFlight

# A degree of latitude, roughly, which is enough for errors of a few metres.
_DEGREE_M = 111_200.0
# A damaged frame has this many wrong bits, since a receiver would mend one. They lie among the 112 bits of
# an extended squitter, but not in its first byte, which says what kind of frame it is.
_WRONG_BITS = 3
_DAMAGEABLE_BITS = 104

# A shadow is a radar's view of an aircraft, which a ground station sends as TIS-B under another address.
_FIRST_SHADOW_ADDRESS = FIRST_ADDRESS + 0x80000
# These are judgements of a terminal radar. The last two are standard deviations.
_RADAR_SWEEP_S = 4.8
_RADAR_DELAY_S = 2.0
_RADAR_BIAS_M = 60.0
_RADAR_SCATTER_M = 25.0
# The step of a Mode C altitude.
_RADAR_ALTITUDE_STEP_M = 100 * FOOT_M


class Faults(Table):
    """The `[transponder]` table of a scenario."""

    loss: float = Field(default=0, ge=0, lt=1)  # the share of positions that are lost
    dropouts_per_hour: float = Field(default=0, ge=0, le=360)  # for each aircraft
    dropout_s: float = Field(default=10, gt=0, le=600)  # their mean length
    noise_m: float = Field(default=0, ge=0, le=1000)  # the standard deviation of a position
    bad_crc: float = Field(default=0, ge=0, lt=1)  # the share of frames that are damaged
    tisb_shadows: float = Field(default=0, ge=0, le=1)  # the share of aircraft that have a shadow

    def with_damage_as_loss(self) -> "Faults":
        """Gives the faults as they look after a decoder, which passes on nothing of a damaged frame."""
        return self.model_copy(update={"loss": 1 - (1 - self.loss) * (1 - self.bad_crc)})


Reception = Literal["clean", "typical", "poor"]
# These are judgements.
RECEPTIONS: dict[Reception, Faults] = {
    "clean": Faults(),
    "typical": Faults(loss=0.3, dropouts_per_hour=6, noise_m=3, bad_crc=0.01, tisb_shadows=0.1),
    "poor": Faults(loss=0.7, dropouts_per_hour=30, noise_m=10, bad_crc=0.1, tisb_shadows=0.5),
}


def heard_fixes(
    flight: SyntheticFlight, airport: Airport, faults: Faults, *, seed: int, per_second: int
) -> list[Fixes]:
    """Gives the fixes that are heard from a flight, and those of its shadow if it has one."""
    # Each flight has its own generators, so that the other flights change nothing about it.
    rng = np.random.default_rng([seed, flight.number])
    transponder_rng, radar_rng = rng.spawn(2)
    heard = [_degraded(flight.fixes(airport, per_second), faults, transponder_rng, per_second)]
    if rng.random() < faults.tisb_shadows:
        heard.append(_shadow(flight, airport, radar_rng))
    return heard


def shadow_id(flight: SyntheticFlight) -> str:
    return aircraft_id(_FIRST_SHADOW_ADDRESS + flight.number, is_icao=False)


def damaged(frames: Iterable[Frame], faults: Faults, seed: int) -> Iterator[Frame]:
    """Passes the frames on, a share of them with wrong bits."""
    rng = np.random.default_rng(seed)
    for frame in frames:
        if faults.bad_crc and rng.random() < faults.bad_crc:
            wrong_bits = rng.choice(_DAMAGEABLE_BITS, _WRONG_BITS, replace=False).tolist()
            bits = int.from_bytes(frame.data) ^ sum(1 << bit for bit in wrong_bits)
            yield replace(frame, data=bits.to_bytes(len(frame.data)))
        else:
            yield frame


def _degraded(fixes: Fixes, faults: Faults, rng: np.random.Generator, per_second: int) -> Fixes:
    """Leaves out the fixes that are lost, and scatters the rest."""
    times_s = fixes.time_s
    begins_silence = rng.random(len(times_s)) < faults.dropouts_per_hour / 3600 / per_second
    silence_ends_s = np.where(
        begins_silence, times_s + rng.exponential(faults.dropout_s, len(times_s)), -np.inf
    )
    is_heard = (times_s >= np.maximum.accumulate(silence_ends_s)) & (rng.random(len(times_s)) >= faults.loss)
    return _displaced(fixes, rng.normal(0, faults.noise_m, (len(times_s), 2))).only(is_heard)


def _shadow(flight: SyntheticFlight, airport: Airport, rng: np.random.Generator) -> Fixes:
    """Gives a position at each sweep, late and rough, with no velocity and no callsign."""
    fixes = flight.fixes(airport, per_second=1)
    sweeps_s = np.arange(rng.uniform(0, _RADAR_SWEEP_S), len(fixes.time_s) - 1, _RADAR_SWEEP_S)
    swept = np.ceil(sweeps_s).astype(int)
    # A radar does not see the ground.
    swept = swept[~fixes.on_ground[swept]]
    errors_m = rng.normal(0, _RADAR_BIAS_M, 2) + rng.normal(0, _RADAR_SCATTER_M, (len(swept), 2))
    seen = _displaced(fixes.only(swept), errors_m)
    unknown = np.full(len(swept), np.nan)
    return seen._replace(
        time_s=seen.time_s + _RADAR_DELAY_S,
        id=np.full(len(swept), shadow_id(flight), object),
        callsign=np.full(len(swept), None, object),
        pressure_alt_m=np.round(seen.pressure_alt_m / _RADAR_ALTITUDE_STEP_M) * _RADAR_ALTITUDE_STEP_M,
        speed_mps=unknown,
        track_deg=unknown,
        climb_mps=unknown,
    )


def _displaced(fixes: Fixes, errors_m: Floats) -> Fixes:
    """Moves each position north and east. The velocity stays true, as a real transponder's does."""
    north_m, east_m = errors_m.T
    return fixes._replace(
        lat=fixes.lat + north_m / _DEGREE_M,
        lon=fixes.lon + east_m / _DEGREE_M / np.cos(np.radians(fixes.lat)),
    )
