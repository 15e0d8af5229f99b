"""The training loop. It can be stopped at any time and carries on from its last snapshot."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from advisor.nets import objective
from advisor.nets.goodflight import GooDFlight, has_fast_bfloat16
from advisor.training import team
from advisor.training.batches import make_batch
from advisor.training.examples import Examples
from advisor.training.pseudo_labels import PseudoLabeller
from advisor.training.recipe import Recipe
from advisor.training.snapshot import Snapshot

_WARM_UP_STEPS = 200


class Trainer:
    def __init__(
        self,
        examples: Examples,
        recipe: Recipe,
        device: torch.device,
        snapshot: Path,
        teachers: Sequence[GooDFlight] = (),
    ) -> None:
        """With `teachers`, it starts from the first of them and learns what they expect together."""
        self._examples, self._recipe, self._device = examples, recipe, device
        torch.manual_seed(recipe.seed)
        self._network = GooDFlight(recipe.architecture).to(device)
        self._teachers = teachers
        if teachers:
            self._network.take_over(teachers[0])
        components = recipe.architecture.components
        self._labeller = PseudoLabeller(examples, components, device) if components else None
        # The average forgets over about a twentieth of the run.
        decay = max(0.0, 1 - 20 / recipe.steps)
        self._average = AveragedModel(self._network, multi_avg_fn=get_ema_multi_avg_fn(decay))
        self._optimiser = torch.optim.AdamW(
            self._network.parameters(), betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
        )
        self._bfloat16 = has_fast_bfloat16(device)
        self._snapshot = Snapshot(
            snapshot,
            {**asdict(recipe), "examples": len(examples.tick)},
            network=self._network,
            average=self._average,
            optimiser=self._optimiser,
        )
        self.step = self._snapshot.resume(device)

    @property
    def averaged(self) -> GooDFlight:
        assert isinstance(self._average.module, GooDFlight)
        return self._average.module.eval()

    def train_until(self, last_step: int, on_step: Callable[[], None]) -> None:
        while self.step < min(last_step, self._recipe.steps):
            self._train_step()
            self.step += 1
            on_step()
        self._snapshot.save(self.step)

    def _train_step(self) -> None:
        recipe, done = self._recipe, self.step / self._recipe.steps
        rng = team.seeded(recipe.seed, self.step)
        rows = self._examples.draw(recipe.batch_size // team.size(), rng)
        batch = make_batch(self._examples, rows, rng, recipe.foreign_share).to(self._device)
        flight = torch.from_numpy(self._examples.flight[rows]).to(self._device)
        labels = self._labeller.labels(batch, flight) if self._labeller else None
        rate = min(1, (self.step + 1) / _WARM_UP_STEPS) * (0.51 + 0.49 * math.cos(math.pi * done))
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * rate
        # At first all goals learn together; by half way the nearest takes nearly everything.
        softness_km = 0.5 * 0.04 ** (1 if self._teachers else min(1, 2 * done))
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            loss = objective.loss(
                self._network,
                batch.seen,
                batch.targets,
                softness_km,
                pseudo_labels=labels,
                lesson=objective.ask(self._teachers, batch.seen) if self._teachers else None,
                winner_takes_all=recipe.winner_takes_all,
                end_to_end=recipe.end_to_end,
            )
        self._optimiser.zero_grad()
        loss.backward()
        team.average_gradients(self._network)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        self._average.update_parameters(self._network)
