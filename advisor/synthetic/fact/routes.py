"""How often each route is flown and how long it takes. The plans of new pieces are drawn from this table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from advisor.domain.errors import AdvisorError
from advisor.domain.units import Floats, Ints
from advisor.synthetic.fact.grid import Cell, cell_centres_m, cells_of, end_cells
from advisor.synthetic.fact.pieces import End, Ends, Piece

# The columns of a route's key. The last four are the column and row of its origin and of its destination.
_RUNWAY = 0
_FIRST_END = 1
_LAST_END = 2
_CELLS = slice(3, 7)

# The constants below are judgements.
# Times are stored as these quantiles. Those of durations stop short of the extremes.
_QUANTILES = np.linspace(0, 1, 9)
_DURATION_QUANTILES = _QUANTILES.clip(0.02, 0.98)
# New flights do not repeat the recorded routes exactly. These are standard deviations: of the logarithm of
# the duration, and of the bearing of an end that lies near the edge and away from the centre line.
_DURATION_SPREAD = 0.06
_BEARING_SPREAD_RAD = 0.4
_NEAR_EDGE_M = 4000.0
_OFF_CENTRE_LINE_M = 700.0
# A route that was never flown borrows from those that begin and end within about this many cells.
_REACH_CELLS = 0.7
# A piece that ends beside where it began needs this long to fly somewhere and turn back.
_LEAST_RETURN_S = 120
# The flights that a field's own table borrows from another, as a share of its own.
_BORROWED_SHARE = 0.05


class PiecePlan(NamedTuple):
    """What one piece is asked to be like."""

    runway: int
    ends: Ends
    cells: Ints  # the origin's and the destination's, as two rows
    duration_s: int
    departure_h: float
    distance_m: float = 0.0  # only the middle and full condition sets read it


@dataclass(frozen=True)
class Routes:
    """A table with one row for each route. Stored models hold these arrays under these names."""

    keys: Ints
    counts: Floats
    durations_s: Floats  # quantiles
    departures_h: Floats  # quantiles, of all routes together

    @classmethod
    def fit(cls, pieces: Sequence[Piece]) -> "Routes":
        """Counts the routes of real pieces."""
        durations_s = defaultdict(list)
        for piece in pieces:
            key = (piece.runway, *piece.ends, *end_cells(piece.states).ravel().tolist())
            durations_s[key].append(piece.duration_s)
        keys = sorted(durations_s)
        return cls(
            keys=np.array(keys),
            counts=np.array([len(durations_s[key]) for key in keys], float),
            durations_s=np.array([np.quantile(durations_s[key], _DURATION_QUANTILES) for key in keys]),
            departures_h=np.quantile([piece.departure_h for piece in pieces], _QUANTILES),
        )

    def backed_by(self, others: "Routes") -> "Routes":
        """Adds a few flights of the others' routes, so that every kind of flight can still be asked for."""
        borrowed = others.counts * _BORROWED_SHARE * self.counts.sum() / others.counts.sum()
        return Routes(
            keys=np.vstack([self.keys, others.keys]),
            counts=np.concatenate([self.counts, borrowed]),
            durations_s=np.vstack([self.durations_s, others.durations_s]),
            departures_h=self.departures_h,
        )

    @property
    def usual_runway(self) -> int:
        """The runway end that was used the most."""
        return int(np.bincount(self.keys[:, _RUNWAY], self.counts).argmax())

    def draw(
        self,
        rng: np.random.Generator,
        *,
        runway: int | None,
        first_ends: Sequence[End],
        last_ends: Sequence[End],
        origin: Cell | None = None,
        destination: Cell | None = None,
        quantile: float | None = None,
    ) -> PiecePlan:
        """Plans a piece on a route that begins and ends in one of the given ways. None leaves a choice open.

        Routes come as often as they were flown. A `quantile`, from 0 to 1, picks one in place of chance.
        """
        weights = self._weights(runway, first_ends=first_ends, last_ends=last_ends)
        cumulative = np.cumsum(self._favouring(weights, origin=origin, destination=destination))
        if quantile is None:
            quantile = rng.random()
        route = int(cumulative.searchsorted(cumulative[-1] * quantile, "right"))
        key = self.keys[route]
        cells = _varied_cells(key[_CELLS].reshape(2, 2), rng, origin=origin, destination=destination)
        usual_s = np.interp(rng.random(), _QUANTILES, self.durations_s[route])
        ends = Ends(first=End(key[_FIRST_END]), last=End(key[_LAST_END]))
        if ends == (End.AIR, End.AIR) and np.abs(cells[0] - cells[1]).max() <= 1:
            usual_s = max(usual_s, _LEAST_RETURN_S)
        return PiecePlan(
            runway=int(key[_RUNWAY]) if runway is None else runway,
            ends=ends,
            cells=cells,
            duration_s=round(usual_s * rng.lognormal(0, _DURATION_SPREAD)),
            departure_h=float(np.interp(rng.random(), _QUANTILES, self.departures_h)),
        )

    def _weights(self, runway: int | None, *, first_ends: Sequence[End], last_ends: Sequence[End]) -> Floats:
        """Gives the count of each route that is of the kind asked for, and 0 for the rest."""
        may_begin = np.array([end in first_ends for end in End])
        may_finish = np.array([end in last_ends for end in End])
        fits = may_begin[self.keys[:, _FIRST_END]] & may_finish[self.keys[:, _LAST_END]]
        weights = np.where(fits, self.counts, 0.0)
        if not weights.any():
            raise AdvisorError("the generator was trained on no flight of that kind")
        if runway is None:
            return weights
        on_runway = np.where(self.keys[:, _RUNWAY] == runway, weights, 0.0)
        # The ends are alike in their own frames, so one that was seldom used can borrow from the other.
        return on_runway if on_runway.any() else weights

    def _favouring(self, weights: Floats, *, origin: Cell | None, destination: Cell | None) -> Floats:
        """Lowers the weight of each route by how far it begins and ends from the cells asked for."""
        cells = self.keys[:, _CELLS].reshape(-1, 2, 2)
        misfit = np.where(weights > 0, 0.0, np.inf)
        for end, wanted in enumerate((origin, destination)):
            if wanted is not None:
                misfit += np.square(cells[:, end] - wanted).sum(axis=1) / (2 * _REACH_CELLS**2)
        # Counted from the best fit, so that the weights cannot all vanish.
        return weights * np.exp(misfit.min() - misfit)


def _varied_cells(
    recorded: Ints, rng: np.random.Generator, *, origin: Cell | None, destination: Cell | None
) -> Ints:
    """Puts in the cells that were asked for, and turns the other ends a little about the field."""
    # One angle serves both ends, so that the route keeps its length.
    turn = np.exp(1j * rng.normal(0, _BEARING_SPREAD_RAD))
    cells = recorded.copy()
    for end, wanted in enumerate((origin, destination)):
        place_m = complex(*cell_centres_m(recorded[end]))
        if wanted is not None:
            cells[end] = wanted
        elif abs(place_m) > _NEAR_EDGE_M and abs(place_m.imag) > _OFF_CENTRE_LINE_M:
            turned_m = place_m * turn
            cells[end] = cells_of(np.array([turned_m.real, turned_m.imag]))
    return cells
