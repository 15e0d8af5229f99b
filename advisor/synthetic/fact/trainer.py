"""FACT's part in the shared training loop: its optimisers, its learning rate and its loss."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from advisor.lab.training import distributed
from advisor.lab.training.loop import TrainingLoop
from advisor.lab.training.recipe import FactRecipe
from advisor.synthetic.fact.batches import PieceBatches
from advisor.synthetic.fact.network.diffusion import denoising_loss
from advisor.synthetic.fact.network.tdformer import SIZES, TDFormer
from advisor.synthetic.fact.pieces import Piece

# These are judgements. The learning rate rises over the first steps and is held. Over about the last two
# thirds of the run it falls in a straight line to a small share of its peak.
_WARM_UP_STEPS = 100
_DECAY_SLOPE = 1.5
_LAST_RATE_SHARE = 0.02
_ADAM_BETAS = (0.9, 0.98)
# The average of the weights forgets over this fraction of the run: a thirtieth.
_FORGETTING = 30
_HELD_OUT_BATCH_SIZE = 256


class FactTrainer(TrainingLoop[TDFormer]):
    def __init__(
        self,
        pieces: Sequence[Piece],
        recipe: FactRecipe,
        device: torch.device,
        snapshot: Path,
        start: TDFormer | None = None,
    ) -> None:
        """Trains a copy of `start`, or else a new network of the recipe's size."""
        torch.manual_seed(recipe.seed)
        network = TDFormer(start.shape if start else SIZES[recipe.size]).to(device)
        if start:
            network.load_state_dict(start.state_dict())
        self._recipe = recipe
        self._batches = PieceBatches(pieces, network.shape)
        super().__init__(
            network,
            _optimisers(network, recipe.weight_decay),
            snapshot,
            identity={**asdict(recipe), "pieces": len(pieces)},
            forgetting=_FORGETTING,
        )

    def _learning_rate(self) -> float:
        rising = (self.step + 1) / _WARM_UP_STEPS
        falling = _LAST_RATE_SHARE + _DECAY_SLOPE * (1 - self.step / self.steps)
        return self._recipe.learning_rate * min(1, rising, falling)

    def _loss(self, rng: np.random.Generator) -> torch.Tensor:
        clean, conditions = self._batches.draw(self._recipe.batch_size // distributed.size(), rng)
        with self._mixed_precision():
            return denoising_loss(self._network, clean.to(self._device), conditions.to(self._device))


@torch.inference_mode()
def held_out_loss(network: TDFormer, pieces: Sequence[Piece], batches: int = 8) -> float:
    """Gives the mean loss with the same batches and noise each time, so that networks can be compared."""
    source = PieceBatches(pieces, network.shape)
    device = next(network.parameters()).device
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    total = 0.0
    for _ in range(batches):
        clean, conditions = source.draw(_HELD_OUT_BATCH_SIZE, rng)
        total += float(denoising_loss(network, clean.to(device), conditions.to(device)))
    return round(total / batches, 5)


def _optimisers(network: TDFormer, weight_decay: float) -> dict[str, torch.optim.Optimizer]:
    """Gives the blocks' matrices to Muon, which takes them to a given loss in fewer steps than Adam does."""
    matrices = []
    others = []
    for name, parameter in network.named_parameters():
        if name.startswith("blocks") and parameter.ndim == 2 and "modulation" not in name:
            matrices.append(parameter)
        else:
            others.append(parameter)
    return {
        "muon": torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
        "adam": torch.optim.AdamW(others, betas=_ADAM_BETAS, weight_decay=weight_decay, fused=True),
    }
