"""FACT's model folder, which holds the network, the table of routes and the limits of real flight."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch

from advisor.domain.airport import KBTP, Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.units import Floats
from advisor.forecast.network.folder import CheckpointError, halved, open_folder, save_folder
from advisor.synthetic.fact.envelope import LIMIT_NAMES
from advisor.synthetic.fact.network.tdformer import Shape, TDFormer
from advisor.synthetic.fact.pieces import MOTION_SIZE
from advisor.synthetic.fact.routes import Routes

FORMAT_VERSION = 2
_MODEL_NAME = "fact"
# The table of routes is stored among the network's tensors, under names that begin like this.
_ROUTES_PREFIX = "routes."


@dataclass(frozen=True)
class FactModel:
    network: TDFormer
    routes: Routes
    limits: Floats  # see `envelope`
    training: dict[str, Any]  # how it was made, for people to read
    # Its pieces lie about the centre of the runway that it learnt, and these are the x of each end's
    # threshold. A fine-tuned folder of format 1 does not say.
    thresholds_x_m: tuple[float, float] | None

    def save(self, folder: Path) -> None:
        tensors = halved(self.network)
        for name, table in asdict(self.routes).items():
            tensors[_ROUTES_PREFIX + name] = torch.from_numpy(table)
        description = {
            "architecture": asdict(self.network.shape),
            "limits": dict(zip(LIMIT_NAMES, self.limits.round(2).tolist(), strict=True)),
            "thresholds_x_m": self.thresholds_x_m,
            "training": self.training,
        }
        save_folder(folder, _MODEL_NAME, FORMAT_VERSION, tensors, description)

    @classmethod
    def load(cls, folder: Path) -> "FactModel":
        """Opens a folder, or raises an error that names what is wrong with it."""
        try:
            with open_folder(folder, _MODEL_NAME, FORMAT_VERSION) as (manifest, tensors):
                tables = {
                    table.name: tensors.pop(_ROUTES_PREFIX + table.name).numpy() for table in fields(Routes)
                }
                network = TDFormer(Shape(**{"columns": MOTION_SIZE} | manifest["architecture"]))
                network.load_state_dict(tensors)
                return cls(
                    network=network.eval(),
                    routes=Routes(**tables),
                    limits=np.array([manifest["limits"][name] for name in LIMIT_NAMES], float),
                    training=manifest["training"],
                    thresholds_x_m=_stored_thresholds_x_m(manifest),
                )
        except CheckpointError as error:
            raise AdvisorError(str(error)) from error


def thresholds_x_m_of(airport: Airport) -> tuple[float, float]:
    first_m, second_m = (end.displaced_m - airport.runway_length_m / 2 for end in airport.ends[:2])
    return round(first_m, 3), round(second_m, 3)


def _stored_thresholds_x_m(manifest: dict[str, Any]) -> tuple[float, float] | None:
    if stored := manifest.get("thresholds_x_m"):
        first_m, second_m = map(float, stored)
        return first_m, second_m
    return None if "fine_tuned_on" in manifest["training"] else thresholds_x_m_of(KBTP)
