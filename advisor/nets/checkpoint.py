"""GooDFlight's model folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from advisor.nets.architecture import Architecture, Sampling
from advisor.nets.folder import halved, open_folder, save_folder
from advisor.nets.goodflight import GooDFlight

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Airspace:
    """Where the training data lay."""

    airport: str
    radius_m: float  # from the runway's centre
    ceiling_m: float  # pressure altitude
    max_speed_mps: float


@dataclass(frozen=True)
class Checkpoint:
    network: GooDFlight
    sampling: Sampling
    airspace: Airspace
    training: dict[str, Any]

    def save(self, folder: Path) -> None:
        description = {
            "architecture": asdict(self.network.architecture),
            "sampling": asdict(self.sampling),
            "airspace": asdict(self.airspace),
            "training": self.training,
        }
        save_folder(folder, "goodflight", FORMAT_VERSION, halved(self.network), description)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        with open_folder(folder, "goodflight", FORMAT_VERSION) as (manifest, tensors):
            if manifest["format"] == 1:
                manifest = _from_format_1(manifest)
            network = GooDFlight(Architecture(**manifest["architecture"]))
            network.load_state_dict(tensors)
            sampling, airspace = Sampling(**manifest["sampling"]), Airspace(**manifest["airspace"])
            return cls(network.eval(), sampling, airspace, manifest["training"])


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had none of the optional parts, and no central goal."""
    absent = {"components": 0, "dynamic_weights": False, "shared_encoder": False, "attention_layers": 0}
    return {
        **manifest,
        "format": 2,
        "architecture": {**absent, "path_tokens": 1, **manifest["architecture"]},
        "sampling": {"central_first": False, **manifest["sampling"]},
    }
