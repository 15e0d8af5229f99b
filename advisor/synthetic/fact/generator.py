"""Flies itineraries with FACT: the network fills in each piece, and the pieces are joined into a path."""

import copy
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.fft import dct, idct
from scipy.interpolate import CubicSpline, PPoly

from advisor.assembly import Setup
from advisor.domain.airport import KBTP, Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.units import Floats
from advisor.forecast.learned import pick_device
from advisor.forecast.network.goodflight import has_fast_bfloat16
from advisor.results.progress import Show, show_nothing
from advisor.synthetic.airfield.runway_fitting import has_its_ends
from advisor.synthetic.fact.envelope import within
from advisor.synthetic.fact.itineraries import Itinerary
from advisor.synthetic.fact.joining import joined_path
from advisor.synthetic.fact.model import FactModel, thresholds_x_m_of
from advisor.synthetic.fact.network.conditions import CONDITION_SETS, ConditionSet, conditions_of
from advisor.synthetic.fact.network.diffusion import sample
from advisor.synthetic.fact.pieces import MOST_RANGE_M, MOTION_SIZE, states_of
from advisor.synthetic.fact.routes import PiecePlan
from advisor.synthetic.fact.scaling import denormalised, entry_features
from advisor.synthetic.fact.steering import Steering
from advisor.synthetic.paths import THRESHOLD_X_M, level_norm
from advisor.weights import generator_folder

# These are judgements. The sampler visits one diffusion step in so many.
_SKIP = 45
_BATCH_PIECES = 128
_MOST_REDRAWS = 4
# The starting noise is stronger in its slowest waves, which decide the shape of a piece, or the flights
# would be more alike than real ones. In the others it would make them wander. These were chosen on the
# training days.
_SLOW_WAVES = 3
_SLOW_GAIN = 1.2
_QUICK_GAIN = 0.94


class Generator:
    def __init__(
        self, model: FactModel, device: torch.device, show: Show = show_nothing, airport: Airport = KBTP
    ) -> None:
        """A fine-tuned model that does not say where its thresholds are is taken to be of `airport`."""
        thresholds_x_m = model.thresholds_x_m or thresholds_x_m_of(airport)
        self._shifts_m = [np.array([THRESHOLD_X_M - x_m, 0, 0]) for x_m in thresholds_x_m]
        self.routes = model.routes
        self._limits = model.limits
        self._network = copy.deepcopy(model.network).to(device)
        self._device = device
        if has_fast_bfloat16(device):
            self._network.blocks.bfloat16()
        self._show = show

    def fly(
        self,
        itineraries: Sequence[Itinerary],
        rng: np.random.Generator,
        condition_set: ConditionSet = "short",
        *,
        aided: bool = True,
    ) -> list[Floats]:
        """Gives each flight's position at each second, in the pattern's frame.

        When it is aided, the ends of pieces are steered into their cells, and a piece that goes beyond the
        limits of real flight, leaves the airspace or misses the runway, is drawn again.
        """
        pieces_of: list[list[Floats]] = [[] for _ in itineraries]
        redraws = [0] * len(itineraries)
        # Each piece takes over from the last, so the longest flights begin first, and the batches stay full.
        waiting = deque(sorted(range(len(itineraries)), key=lambda flight: -len(itineraries[flight])))
        while waiting:
            self._show(f"generating flight {len(itineraries) - len(waiting)} of {len(itineraries)}")
            batch = [waiting.popleft() for _ in range(min(len(waiting), _BATCH_PIECES))]
            plans = [itineraries[flight][len(pieces_of[flight])] for flight in batch]
            entries = np.array([_next_entry(pieces_of[flight]) for flight in batch])
            pieces = self._draw_pieces(plans, entries, rng, condition_set, steered=aided)
            for flight, plan, states in zip(batch, plans, pieces, strict=True):
                if aided and redraws[flight] < _MOST_REDRAWS and not self._is_sound(states, plan):
                    redraws[flight] += 1
                else:
                    redraws[flight] = 0
                    pieces_of[flight].append(states)
            waiting.extendleft(
                flight for flight in batch if len(pieces_of[flight]) < len(itineraries[flight])
            )
        return [
            joined_path(pieces) + self._shifts_m[itinerary[0].runway]
            for pieces, itinerary in zip(pieces_of, itineraries, strict=True)
        ]

    def _is_sound(self, states: Floats, plan: PiecePlan) -> bool:
        if level_norm(states).max() > MOST_RANGE_M:
            return False
        path_m = joined_path([states]) + self._shifts_m[plan.runway]
        return has_its_ends(path_m, plan.ends) and bool(within([path_m], self._limits).all())

    def _draw_pieces(
        self,
        plans: Sequence[PiecePlan],
        entries: Floats,
        rng: np.random.Generator,
        condition_set: ConditionSet,
        *,
        steered: bool,
    ) -> list[Floats]:
        """Gives the states of each piece at each second."""
        points = self._network.shape.points
        condition_sets = np.full(len(plans), CONDITION_SETS.index(condition_set))
        conditions = conditions_of(plans, entries, condition_sets).to(self._device)
        noise = _starting_noise((len(plans), points, self._network.shape.columns), rng)
        with torch.inference_mode():
            values = sample(
                self._network.denoiser(conditions),
                torch.from_numpy(noise).to(self._device),
                skip=_SKIP,
                steer=Steering(plans, points) if steered else None,
            )
        if not values.isfinite().all():
            raise AdvisorError("the generator's model gives no numbers; its weights are unusable")
        curves = CubicSpline(np.linspace(0, 1, points), denormalised(values.cpu().numpy()), axis=1)
        return [_by_the_second(curves, piece, plan.duration_s) for piece, plan in enumerate(plans)]


def load_generator(setup: Setup, folder: Path | None = None, show: Show = show_nothing) -> Generator:
    """Opens the given folder, or else the generator fine-tuned for the airport, or else the shipped one."""
    model = FactModel.load(generator_folder(folder, setup.config, setup.airport))
    return Generator(model, pick_device(setup.config.device), show, setup.airport)


def _starting_noise(shape: tuple[int, int, int], rng: np.random.Generator) -> NDArray[np.float32]:
    spectrum = dct(rng.standard_normal(shape, np.float32), axis=1, norm="ortho")
    spectrum[:, :_SLOW_WAVES] *= _SLOW_GAIN
    spectrum[:, _SLOW_WAVES:] *= _QUICK_GAIN
    return idct(spectrum, axis=1, norm="ortho")


def _next_entry(pieces: Sequence[Floats]) -> Floats:
    """Gives the features of the state in which a flight's next piece takes over. Its first gets zeros."""
    if not pieces:
        return np.zeros(MOTION_SIZE)
    last_piece = pieces[-1]
    return entry_features(last_piece[-1])


def _by_the_second(curves: CubicSpline, piece: int, duration_s: int) -> Floats:
    """Takes one piece of a batch. Fitting their curves all at once is quicker than one by one."""
    curve = PPoly.construct_fast(np.ascontiguousarray(curves.c[:, :, piece]), curves.x)
    rows = curve(np.linspace(0, 1, duration_s + 1))
    # A network of format 1 gives no speed and no rate of turn.
    return states_of(rows) if rows.shape[1] == MOTION_SIZE else rows
