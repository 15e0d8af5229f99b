"""`advisor train`."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import structlog
import typer

from advisor.cli import options
from advisor.cli.terminal import counted, progress
from advisor.domain.errors import AdvisorError
from advisor.feeds.trajair import Split, TrajAirScene, read_scenes
from advisor.training.recipe import Recipe

log = structlog.get_logger()

_SNAPSHOT_EVERY = 1000


def train(
    paths: options.Archives,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the model. Run again to resume.")] = Path(
        "runs/goodflight"
    ),
    steps: Annotated[int, typer.Option(min=1)] = Recipe.steps,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = Recipe.seed,
    device: options.Device = None,
) -> None:
    """Train GooDFlight on TrajAir's train splits. The test splits are never read."""
    from advisor.forecast.learned import pick_device
    from advisor.nets.checkpoint import WEIGHTS, Checkpoint
    from advisor.nets.goodflight import Sampling
    from advisor.training.examples import TRAJAIR_AIRSPACE, build_examples
    from advisor.training.trainer import Trainer

    recipe, sampling, snapshot = Recipe(steps=steps, seed=seed), Sampling(), out / "snapshot.pt"
    hardware = pick_device(device or "auto")
    if (out / WEIGHTS).exists() and not snapshot.exists():
        raise AdvisorError(f"{out} already holds a model; choose another --out")
    for path in paths:
        next(read_scenes(path, "fit"))
    out.mkdir(parents=True, exist_ok=True)
    with progress() as show:
        fit = build_examples(_scenes(path, "fit", show) for path in paths)
        validation = build_examples(_scenes(path, "validation", show) for path in paths)
        if not len(fit.tick):
            raise AdvisorError("the scenes hold no track that is long enough to train on")
        trainer = Trainer(fit, recipe, hardware, snapshot)
        log.info(
            "training",
            examples=len(fit.tick),
            held_out=len(validation.tick),
            from_step=trainer.step,
            device=hardware.type,
        )
        first_step, started = trainer.step, time.monotonic()

        def on_step() -> None:
            minutes = (time.monotonic() - started) / (trainer.step - first_step) * (steps - trainer.step) / 60
            show(f"step {trainer.step} of {steps}, about {minutes:.0f} min left")

        while True:
            trainer.train_until(trainer.step + _SNAPSHOT_EVERY, on_step)
            scores = trainer.validate(validation, sampling)
            log.info("snapshot saved", step=trainer.step, **scores)
            if trainer.step >= steps:
                break
    provenance = {
        "data": [path.name for path in paths],
        "examples": len(fit.tick),
        **asdict(recipe),
        **scores,
    }
    Checkpoint(trainer.averaged, sampling, TRAJAIR_AIRSPACE, provenance).save(out)
    log.info(f"done; use it with --model {out}")


def _scenes(path: Path, split: Split, show: Callable[[str], None]) -> Iterator[TrajAirScene]:
    # A few days' data may have no validation day.
    scenes = read_scenes(path, split, required=split != "validation")
    return counted(scenes, f"tracking {path.name}, {split} scene", show)
