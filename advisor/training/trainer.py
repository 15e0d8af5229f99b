"""The training loop. It can be stopped at any time and carries on from its last snapshot."""

import math
import pickle
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from advisor.domain.errors import AdvisorError
from advisor.nets.goodflight import Architecture, GooDFlight, Sampling
from advisor.nets.layers import distance
from advisor.nets.observation import PATH_STEPS
from advisor.training.batches import draw_rows, make_batch
from advisor.training.examples import Examples
from advisor.training.recipe import Recipe

_WARM_UP_STEPS = 200
_VALIDATION_ROWS = 12_000
_VALIDATION_BATCH = 1000


class Trainer:
    def __init__(self, examples: Examples, recipe: Recipe, device: torch.device, snapshot: Path) -> None:
        self._examples, self._recipe, self._device, self._snapshot = examples, recipe, device, snapshot
        torch.manual_seed(recipe.seed)
        features = make_batch(examples.take(np.arange(1))).seen.features.shape[1]
        self._network = GooDFlight(Architecture(features)).to(device)
        # The average forgets over about a twentieth of the run.
        decay = max(0.0, 1 - 20 / recipe.steps)
        self._average = AveragedModel(self._network, multi_avg_fn=get_ema_multi_avg_fn(decay))
        self._optimiser = torch.optim.AdamW(
            self._network.parameters(), betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
        )
        # Where bfloat16 is emulated, it is slower than float32.
        self._bfloat16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if device.type == "cuda"
            else bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        )
        self._identity = {**asdict(recipe), "examples": len(examples.tick)}
        self.step = 0
        if snapshot.exists():
            self._resume()

    @property
    def averaged(self) -> GooDFlight:
        assert isinstance(self._average.module, GooDFlight)
        return self._average.module.eval()

    def train_until(self, last_step: int, on_step: Callable[[], None]) -> None:
        while self.step < min(last_step, self._recipe.steps):
            self._train_step()
            self.step += 1
            on_step()
        self._save()

    def validate(self, examples: Examples, sampling: Sampling) -> dict[str, float]:
        """Best-of-K ADE and FDE in km, over the examples whose whole future was heard."""
        if not (examples.futures[..., 3:] == 1).all(1).any():
            return {}
        rows = draw_rows(examples.tick, _VALIDATION_ROWS, np.random.default_rng(0))
        generator, errors = torch.Generator().manual_seed(0), []
        for start in range(0, len(rows), _VALIDATION_BATCH):
            batch = make_batch(examples.take(rows[start : start + _VALIDATION_BATCH])).to(self._device)
            noise = torch.randn(
                len(batch.trust), self.averaged.architecture.goals, PATH_STEPS, 3, generator=generator
            )
            paths, _, _ = self.averaged.predict(batch.seen, noise.to(self._device), sampling)
            errors.append(distance(paths, batch.future[:, None])[(batch.trust == 1).all(1)])
        error = torch.cat(errors)
        ade_km, fde_km = (round(e.amin(1).mean().item(), 4) for e in (error.mean(-1), error[..., -1]))
        return {"validation_ade_km": ade_km, "validation_fde_km": fde_km}

    def _train_step(self) -> None:
        recipe, done = self._recipe, self.step / self._recipe.steps
        # Seeded by the step, so that a resumed run repeats an unbroken one.
        rng = np.random.default_rng([recipe.seed, self.step])
        torch.manual_seed(int(rng.integers(2**62)))
        rows = draw_rows(self._examples.tick, recipe.batch_size, rng)
        batch = make_batch(self._examples.take(rows), rng).to(self._device)
        rate = min(1, (self.step + 1) / _WARM_UP_STEPS) * (0.51 + 0.49 * math.cos(math.pi * done))
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * rate
        # At first all goals learn together; by half way the nearest takes nearly everything.
        softness_km = 0.5 * 0.02 ** min(1, 2 * done)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            loss = self._network.loss(*batch, softness_km)
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        self._average.update_parameters(self._network)

    def _parts(self) -> dict[str, torch.nn.Module | torch.optim.Optimizer]:
        return {"network": self._network, "average": self._average, "optimiser": self._optimiser}

    def _save(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        self._snapshot.parent.mkdir(parents=True, exist_ok=True)
        partial = self._snapshot.with_suffix(".partial")
        torch.save({**state, "identity": self._identity, "step": self.step}, partial)
        partial.replace(self._snapshot)

    def _resume(self) -> None:
        try:
            state = torch.load(self._snapshot, map_location=self._device, weights_only=True)
            if state["identity"] != self._identity:
                raise AdvisorError(f"{self._snapshot} is from other data or settings; choose another --out")
            for name, part in self._parts().items():
                part.load_state_dict(state[name])
            self.step = state["step"]
        except (RuntimeError, KeyError, EOFError, pickle.UnpicklingError) as error:
            raise AdvisorError(f"{self._snapshot} is damaged; delete it to start again") from error
