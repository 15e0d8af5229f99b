"""A model folder: weights in safetensors, and a manifest that describes and checks them."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch

from advisor.nets.architecture import Architecture, Sampling
from advisor.nets.goodflight import GooDFlight

FORMAT_VERSION = 2
WEIGHTS = "weights.safetensors"
MANIFEST = "manifest.json"


class CheckpointError(Exception):
    pass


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
        weights = safetensors.torch.save({k: v.cpu().half() for k, v in self.network.state_dict().items()})
        manifest = {
            "format": FORMAT_VERSION,
            "model": "goodflight",
            "sha256": hashlib.sha256(weights).hexdigest(),
            "architecture": asdict(self.network.architecture),
            "sampling": asdict(self.sampling),
            "airspace": asdict(self.airspace),
            "training": self.training,
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(weights)
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] == 1:
                manifest = _from_format_1(manifest)
            if manifest["format"] != FORMAT_VERSION:
                raise CheckpointError(f"{folder}: model format {manifest['format']!r} needs a newer release")
            weights = (folder / WEIGHTS).read_bytes()
            if hashlib.sha256(weights).hexdigest() != manifest["sha256"]:
                raise CheckpointError(f"{folder / WEIGHTS}: damaged weights (the checksum does not match)")
            network = GooDFlight(Architecture(**manifest["architecture"]))
            network.load_state_dict(safetensors.torch.load(weights))
            sampling, airspace = Sampling(**manifest["sampling"]), Airspace(**manifest["airspace"])
            return cls(network.eval(), sampling, airspace, manifest["training"])
        except OSError as error:
            raise CheckpointError(f"{error.filename}: cannot read the model ({error.strerror})") from error
        except (ValueError, KeyError, TypeError, ZeroDivisionError) as error:
            raise CheckpointError(f"{folder / MANIFEST}: damaged manifest ({error!r})") from error
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise CheckpointError(f"{folder}: the weights do not fit the manifest's architecture") from error


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had none of the optional parts, and no central goal."""
    absent = {"components": 0, "dynamic_weights": False, "shared_encoder": False, "attention_layers": 0}
    return {
        **manifest,
        "format": 2,
        "architecture": {**absent, "path_tokens": 1, **manifest["architecture"]},
        "sampling": {"central_first": False, **manifest["sampling"]},
    }
