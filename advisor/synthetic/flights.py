"""A made-up flight with its name and its time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from advisor.domain.airport import Airport
from advisor.domain.messages import aircraft_id
from advisor.domain.scene import FLYING_SPEED_MPS
from advisor.domain.units import Floats
from advisor.synthetic.airfield.runway_use import Use, is_on_ground, uses_of
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fixes import Fixes
from advisor.synthetic.paths import interpolated, seconds_of

# The start of a block of addresses that ICAO allocates to no country. Its letter also keeps a spreadsheet
# from taking an address for a number.
FIRST_ADDRESS = 0xF00000

# A faulty encoder sends 0 ft, or no altitude at all.
AltitudeFault = Literal["zero", "missing"]


@dataclass(frozen=True, eq=False)
class SyntheticFlight:
    number: int
    start_s: int
    path_m: Floats  # at each second, in the airport's frame, with heights above the field
    # The name of its runway end, and what it does there.
    runway: str | None = None
    uses: Sequence[Use] = ()
    altitude_fault: AltitudeFault | None = None

    @classmethod
    def on(cls, strip: Strip, path_m: Floats, *, number: int, start_s: int) -> "SyntheticFlight":
        """Takes a path in the pattern's frame."""
        return cls(number, start_s, strip.to_airport(path_m), strip.name, uses_of(path_m))

    @property
    def id(self) -> str:
        return aircraft_id(FIRST_ADDRESS + self.number)

    @property
    def callsign(self) -> str:
        return f"SYN{self.number}"

    def delayed(self, delay_s: int) -> "SyntheticFlight":
        return replace(self, start_s=self.start_s + delay_s)

    def fixes(self, airport: Airport, per_second: int) -> Fixes:
        """Gives the flight's exact fixes, so many to a second, on a day of standard pressure."""
        seconds = np.arange((len(self.path_m) - 1) * per_second + 1) / per_second
        path_m = interpolated(self.path_m, known_s=seconds_of(self.path_m), wanted_s=seconds)
        fixes = Fixes.along(path_m, self.start_s + seconds, airport, id=self.id, callsign=self.callsign)
        # Most light aircraft have no switch on their wheels, and go by their speed.
        fixes.on_ground[:] = is_on_ground(path_m) & (fixes.speed_mps < FLYING_SPEED_MPS)
        fixes.pressure_alt_m[:] += airport.elevation_m
        if self.altitude_fault:
            fixes.pressure_alt_m[:] = 0 if self.altitude_fault == "zero" else np.nan
            fixes.climb_mps[:] = 0
        return fixes
