"""FACT's training loop. It can be stopped at any time and carries on from its last snapshot."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from advisor.nets.fact.diffusion import denoising_loss
from advisor.nets.fact.tdformer import SIZES, TDFormer
from advisor.nets.goodflight import has_fast_bfloat16
from advisor.synthetic.pieces import Piece
from advisor.training import team
from advisor.training.fact_batches import PieceBatches
from advisor.training.recipe import FactRecipe
from advisor.training.snapshot import Snapshot

_WARM_UP_STEPS = 100


class FactTrainer:
    def __init__(
        self,
        pieces: Sequence[Piece],
        recipe: FactRecipe,
        device: torch.device,
        snapshot: Path,
        start: TDFormer | None = None,
    ) -> None:
        self._recipe, self._device = recipe, device
        torch.manual_seed(recipe.seed)
        self._network = TDFormer(start.shape if start else SIZES[recipe.size]).to(device)
        if start:
            self._network.load_state_dict(start.state_dict())
        self._batches = PieceBatches(pieces, self._network.shape.points)
        decay = max(0.0, 1 - 30 / recipe.steps)
        self._average = AveragedModel(self._network, multi_avg_fn=get_ema_multi_avg_fn(decay))
        named = dict(self._network.named_parameters())
        inner = [
            name
            for name, p in named.items()
            if name.startswith("blocks") and p.ndim == 2 and "modulation" not in name
        ]
        # Muon takes the blocks' matrices to a given loss in far fewer steps than Adam does.
        matrices = [named.pop(name) for name in inner]
        self._optimisers: dict[str, torch.optim.Optimizer] = {
            "muon": torch.optim.Muon(
                matrices, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
            "adam": torch.optim.AdamW(
                named.values(), betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
            ),
        }
        self._bfloat16 = has_fast_bfloat16(device)
        identity = {**asdict(recipe), "pieces": len(pieces)}
        self._snapshot = Snapshot(
            snapshot, identity, network=self._network, average=self._average, **self._optimisers
        )
        self.step = self._snapshot.resume(device)

    @property
    def averaged(self) -> TDFormer:
        assert isinstance(self._average.module, TDFormer)
        return self._average.module.eval()

    def train_until(self, last_step: int, on_step: Callable[[], None]) -> None:
        while self.step < min(last_step, self._recipe.steps):
            self._train_step()
            self.step += 1
            on_step()
        self._snapshot.save(self.step)

    def _train_step(self) -> None:
        recipe = self._recipe
        rng = team.seeded(recipe.seed, self.step)
        clean, conditions = self._batches.draw(recipe.batch_size // team.size(), rng)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            loss = denoising_loss(self._network, clean.to(self._device), conditions.to(self._device))
        self._network.zero_grad()
        loss.backward()
        team.average_gradients(self._network)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        rate = min(1, (self.step + 1) / _WARM_UP_STEPS, 0.02 + 1.5 * (1 - self.step / recipe.steps))
        for optimiser in self._optimisers.values():
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * rate
            optimiser.step()
        self._average.update_parameters(self._network)


@torch.inference_mode()
def held_out_loss(network: TDFormer, pieces: Sequence[Piece], batches: int = 8) -> float:
    """With the same noise each time, so that two networks can be compared."""
    source, rng = PieceBatches(pieces, network.shape.points), np.random.default_rng(0)
    device, total = next(network.parameters()).device, 0.0
    torch.manual_seed(0)
    for _ in range(batches):
        clean, conditions = source.draw(256, rng)
        total += float(denoising_loss(network, clean.to(device), conditions.to(device)))
    return round(total / batches, 5)
