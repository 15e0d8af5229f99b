"""Real flights without their taxiing, smoothed and cut at the runway into the pieces that FACT learns.

Every constant here is a judgement.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing
from scipy.signal import savgol_filter

from advisor.domain.airport import Airport
from advisor.domain.units import DAY_S, Bools, Floats
from advisor.feeds.recording import Recording
from advisor.feeds.trajair import Split, read_scenes
from advisor.lab.datasets.episode import Flight
from advisor.lab.datasets.reading import from_trajair, read_episodes
from advisor.results.progress import Show
from advisor.synthetic.fact.pieces import (
    CLIMB,
    MOST_DRIFT,
    MOST_RANGE_M,
    RUNWAY_USE_HEIGHT_M,
    VELOCITY,
    X_SPEED,
    End,
    Ends,
    Piece,
    states_of,
)
from advisor.synthetic.paths import axis_signs, level_norm, true_runs

# No flight or piece that is shorter than this is kept.
_SHORTEST_S = 30

# An aircraft is taking off, flying or landing while its speed, fitted over the window, is above this.
_ROLLING_MPS = 13.0
_SPEED_WINDOW_S = 9
# A touch-and-go may be slower than that for this long.
_LONGEST_SLOW_S = 15

# An aircraft shows the field's pressure altitude if it is on the ground this near the centre line, for this
# long, and within this of the elevation. One that never does borrows from so many flights near it in time.
_FIELD_HALF_WIDTH_M = 300.0
_LEAST_STANDING_S = 5
_MOST_PRESSURE_ERROR_M = 300.0
_NEIGHBOURS_IN_TIME = 3

# The smoothing of x, y and height. Stamps jitter by half a second, and altitudes come in steps of 100 ft.
# Flights are measured without any of that. FACT learns from less smoothing, since the longer windows also
# flatten how pilots level off and slow down, and its flights would be smoothed twice when they are measured.
_MEASURING_WINDOWS_S = (19, 19, 31)
_LEARNING_WINDOWS_S = (15, 15, 21)

# A flight that uses the runway is cut where it passes the middle this near the centre line.
_OVER_RUNWAY_M = 60.0
# Receivers lose aircraft on short final, and find them again in the climb. So a flight that begins or ends
# this near the centre line, and this near an end of the runway, counts as a take-off or a landing.
_NEAR_CENTRE_LINE_M = 150.0
_NEAR_RUNWAY_END_M = 600.0

# Beyond these, a position or an altitude has jumped.
_MOST_ACCELERATION_MPS2 = 14.0
_MOST_CLIMB_MPS = 30.0


@dataclass(frozen=True, eq=False)
class Sortie:
    """A real flight from its take-off, or its first report in the air, to its landing or its last report."""

    start_s: int
    path_m: Floats  # by the second in the airport's frame, as recorded, with heights above the field

    @property
    def smoothed_path_m(self) -> Floats:
        """The path without the receiver's noise."""
        return smoothed_m(self.path_m)


def smoothed_m(path_m: Floats, windows_s: Sequence[int] = _MEASURING_WINDOWS_S) -> Floats:
    """Fits parabolas, which keep the radius of a turn where a mean would not."""
    return np.column_stack(
        [
            savgol_filter(axis_m, min(window_s, len(path_m)), polyorder=2)
            for axis_m, window_s in zip(path_m.T, windows_s, strict=True)
        ]
    )


def read_sorties(recording: Recording, airport: Airport) -> list[Sortie]:
    flights = [flight for episode in read_episodes(recording, airport) for flight in episode.flights]
    return find_sorties(flights, airport)


def read_trajair_sorties(archive: Path, split: Split, airport: Airport, show: Show) -> list[Sortie]:
    """Reads one split of a TrajAir zip or folder. Only the validation split may be absent."""
    show(f"reading {archive.name}, {split} scenes")
    scenes = read_scenes(archive, split, required=split != "validation")
    return find_sorties([flight for scene in scenes for flight in from_trajair(scene).flights], airport)


def find_sorties(flights: Sequence[Flight], airport: Airport) -> list[Sortie]:
    """Gives the sorties in time order. The flights must be of one recording, since they share its weather."""
    long_enough = [flight for flight in flights if flight.heard.sum() > _SHORTEST_S]
    sorties: list[Sortie] = []
    for flight, field_alt_m in zip(long_enough, _field_altitudes_m(long_enough, airport), strict=True):
        sorties.extend(_sorties_of(flight, field_alt_m))
    return sorted(sorties, key=lambda sortie: sortie.start_s)


def cut_into_pieces(sorties: Sequence[Sortie], airport: Airport) -> list[Piece]:
    """Cuts sorties, given in time order. A piece that never nears the runway takes the end last used."""
    pieces = []
    runway = 0
    first_start_s_by_day: dict[int, int] = {}
    for sortie in sorties:
        day_began_s = first_start_s_by_day.setdefault(sortie.start_s // DAY_S, sortie.start_s)
        for after_s, states, ends in _cut(_motions(sortie.path_m - (*airport.centre_m, 0)), airport):
            used = _runways_used(states, ends)
            if used:
                runway = used[0]
            if len(set(used)) > 1:
                # It lands the other way, so no piece on this runway can follow it.
                ends = ends._replace(last=End.GROUND)
            if _is_sound(states):
                piece = Piece(
                    states=states_of(states * np.tile(axis_signs(airport, runway), 2)),
                    runway=runway,
                    ends=ends,
                    departure_h=(sortie.start_s + after_s - day_began_s) / 3600,
                )
                pieces.append(piece)
    return pieces


def _flown_path_m(flight: Flight) -> Floats:
    """Gives x, y and pressure altitude for each recorded second."""
    return flight.flown[: len(flight.heard), :3]


def _field_altitudes_m(flights: Sequence[Flight], airport: Airport) -> Floats:
    """Gives what each flight's altimeter read on the field, or else what those near it in time read."""
    own_m = np.array([_altitude_on_field_m(flight, airport) for flight in flights])
    is_known = np.isfinite(own_m)
    if not is_known.any():
        return np.full(len(flights), airport.elevation_m)
    starts_s = np.array([flight.start_s for flight in flights])
    altitudes_m = own_m.copy()
    for number in np.flatnonzero(~is_known):
        nearest = np.abs(starts_s[is_known] - starts_s[number]).argsort()[:_NEIGHBOURS_IN_TIME]
        altitudes_m[number] = np.median(own_m[is_known][nearest])
    return altitudes_m


def _altitude_on_field_m(flight: Flight, airport: Airport) -> float:
    """Gives NaN for a flight that was not heard on the ground."""
    path_m = _flown_path_m(flight)
    altitudes_m = path_m[:, 2]
    along_m, across_m = np.abs(path_m[:, :2] - airport.centre_m).T
    is_on_field = (along_m < airport.runway_length_m / 2) & (across_m < _FIELD_HALF_WIDTH_M)
    is_plausible = np.abs(altitudes_m - airport.elevation_m) < _MOST_PRESSURE_ERROR_M
    is_standing = is_on_field & is_plausible & flight.heard & ~flight.airborne
    if is_standing.sum() < _LEAST_STANDING_S:
        return np.nan
    return float(np.median(altitudes_m[is_standing]))


def _sorties_of(flight: Flight, field_alt_m: float) -> Iterator[Sortie]:
    path_m = _flown_path_m(flight) - (0, 0, field_alt_m)
    for first, end in true_runs(_is_moving(path_m) & flight.heard):
        if end - first > _SHORTEST_S and flight.airborne[first:end].sum() > _SHORTEST_S / 2:
            yield Sortie(flight.start_s + first, path_m[first:end])


def without_taxiing(path_m: Floats) -> Floats:
    """Gives as much of a generated flight as a sortie has of a real one."""
    moving = np.flatnonzero(_is_moving(path_m))
    return path_m[moving[0] : moving[-1] + 1]


def _is_moving(path_m: Floats) -> Bools:
    velocities_mps = savgol_filter(path_m[:, :2], _SPEED_WINDOW_S, polyorder=1, deriv=1, axis=0)
    return _without_short_gaps(level_norm(velocities_mps) > _ROLLING_MPS, _LONGEST_SLOW_S)


def _without_short_gaps(mask: Bools, shorter_than: int) -> Bools:
    # Without the padding, the closing would eat into both ends.
    closed = binary_closing(np.pad(mask, shorter_than), np.ones(shorter_than))
    return closed[shorter_than:-shorter_than]


def _motions(path_m: Floats) -> Floats:
    """Gives position and velocity at each second."""
    positions_m = smoothed_m(path_m, _LEARNING_WINDOWS_S)
    return np.hstack([positions_m, np.gradient(positions_m, axis=0)])


def _cut(states: Floats, airport: Airport) -> Iterator[tuple[int, Floats, Ends]]:
    """Gives each piece's first row, states and ends. The states are about the runway's centre."""
    x_m, y_m, height_m, x_speed_mps, y_speed_mps, _ = states.T
    uses_runway = (height_m < RUNWAY_USE_HEIGHT_M) & (np.abs(y_speed_mps) < MOST_DRIFT * np.abs(x_speed_mps))
    is_over_runway = uses_runway & (np.abs(y_m) < _OVER_RUNWAY_M)
    is_near_runway = (
        uses_runway
        & (np.abs(y_m) < _NEAR_CENTRE_LINE_M)
        & (np.abs(x_m) < airport.runway_length_m / 2 + _NEAR_RUNWAY_END_M)
    )
    passes_middle = (x_m[:-1] * x_m[1:] <= 0) & is_over_runway[1:]

    rows = [0]
    ends = [End.GROUND if is_near_runway[0] else End.AIR]
    for row in np.flatnonzero(passes_middle).tolist():
        if row - rows[-1] > _SHORTEST_S and len(states) - row > _SHORTEST_S:
            rows.append(row)
            ends.append(End.THROUGH)
    rows.append(len(states) - 1)
    ends.append(End.GROUND if is_near_runway[-1] else End.AIR)

    for (first_row, last_row), own_ends in zip(pairwise(rows), pairwise(ends), strict=True):
        yield first_row, states[first_row : last_row + 1], Ends(*own_ends)


def _runways_used(states: Floats, ends: Ends) -> list[int]:
    """Gives the runway end that a piece uses as it begins and as it ends, unless it is then in the air."""
    return [
        1 if state[X_SPEED] < 0 else 0
        for state, end in zip(states[[0, -1]], ends, strict=True)
        if end != End.AIR
    ]


def _is_sound(states: Floats) -> bool:
    accelerations_mps2 = level_norm(np.diff(states[:, VELOCITY], axis=0))
    return bool(
        level_norm(states).max() < MOST_RANGE_M
        and accelerations_mps2.max() < _MOST_ACCELERATION_MPS2
        and np.abs(states[:, CLIMB]).max() < _MOST_CLIMB_MPS
    )
