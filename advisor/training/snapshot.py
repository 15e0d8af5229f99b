"""The state of a training run on disk, from which it carries on."""

import pickle
from pathlib import Path
from typing import Any

import torch

from advisor.domain.errors import AdvisorError
from advisor.training import team


class Snapshot:
    def __init__(
        self, path: Path, identity: dict[str, Any], **parts: torch.nn.Module | torch.optim.Optimizer
    ) -> None:
        """A snapshot resumes only a run of the same `identity`."""
        self._path, self._identity, self._parts = path, identity, parts

    def save(self, step: int) -> None:
        if not team.leads():
            return
        state = {name: part.state_dict() for name, part in self._parts.items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial")
        torch.save({**state, "identity": self._identity, "step": step}, partial)
        partial.replace(self._path)

    def resume(self, device: torch.device) -> int:
        """Returns the steps already done."""
        if not self._path.exists():
            return 0
        try:
            state = torch.load(self._path, map_location=device, weights_only=True)
            if state["identity"] != self._identity:
                raise AdvisorError(f"{self._path} is from other data, settings or code; choose another --out")
            for name, part in self._parts.items():
                part.load_state_dict(state[name])
            return state["step"]
        except (RuntimeError, KeyError, EOFError, pickle.UnpicklingError) as error:
            raise AdvisorError(f"{self._path} is damaged; delete it to start again") from error
