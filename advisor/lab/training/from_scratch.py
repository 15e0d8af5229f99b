"""Trains the forecaster anew on TrajAir, and compares the variants of its design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import structlog
import torch

from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.feeds.trajair import Split, read_scenes
from advisor.forecast.network.architecture import Sampling
from advisor.forecast.network.checkpoint import Airspace, Checkpoint
from advisor.forecast.network.goodflight import GooDFlight
from advisor.lab.datasets.episode import Episode
from advisor.lab.datasets.reading import from_trajair
from advisor.lab.training import distributed
from advisor.lab.training.driver import SNAPSHOT, refuse_finished_model, run_to_end
from advisor.lab.training.examples import Examples, build_examples
from advisor.lab.training.job import Trained, TrainingJob
from advisor.lab.training.other_field import OtherField
from advisor.lab.training.recipe import Recipe, student_stage, teacher_stages, variant_recipe
from advisor.lab.training.risk_fitting import HeldOut, fit_risk
from advisor.lab.training.trainer import Trainer
from advisor.lab.training.validation import validate
from advisor.results.progress import Show, counted
from advisor.results.table import Table, number

log = structlog.get_logger()

# TrajAir reaches 5 km from a receiver beside the runway, and 6,000 ft.
_TRAJAIR_AIRSPACE = Airspace(KBTP.icao, radius_m=5200, edge_m=None, ceiling_m=1450, max_speed_mps=130)
# Flights that are moved to made-up airports are also moved this far out.
_ANY_AIRSPACE = replace(_TRAJAIR_AIRSPACE, airport=None, radius_m=10_000)
# The paper samples with noise and guidance. This guidance above 0 erred least on the validation days.
PAPER_SAMPLING = Sampling(steps=10, guidance=0.1, temperature=1.0, central_first=False)

# These variants are also compared under other samplers. A guidance of -1 ignores the goals, which leaves a
# plain diffusion model.
_SAMPLED_VARIANTS = ("default", "paper")
_OTHER_SAMPLERS = (
    Sampling(steps=2),
    Sampling(steps=10),
    *(Sampling(steps=10, guidance=guidance, temperature=1.0) for guidance in (-1.0, 0.0, 0.1, 0.3, 1.0)),
)


class AblationScore(NamedTuple):
    """One variant's figures on the validation days, under one sampler."""

    variant: str
    sampling: Sampling
    figures: dict[str, float]


def train_anew(job: TrainingJob, variant: str) -> Trained:
    """Trains one variant. The default is distilled from several runs, each in a folder within the model's."""
    recipe = variant_recipe(variant, steps=job.steps, seed=job.seed)
    out = job.out or Path("runs/goodflight")
    refuse_finished_model(out)
    is_distilled = variant == "default"
    if is_distilled and (out / SNAPSHOT).exists() and not (out / "long").exists():
        raise AdvisorError(f"{out} holds a run of another kind; choose another --out")
    training = _prepare(job.paths, out, job.device, job.show, job.other_fields)
    if is_distilled:
        teachers = [training.run(stage, out / name) for name, stage in teacher_stages(recipe).items()]
        training.run(student_stage(recipe), out, teachers)
        if distributed.leads():
            _fit_risk(job, out)
    else:
        training.run(recipe, out, sampling=PAPER_SAMPLING if variant == "paper" else None)
    return Trained(out)


def _fit_risk(job: TrainingJob, out: Path) -> None:
    at_home = HeldOut([list(_episodes(path, "validation", job.show)) for path in job.paths])
    away = [HeldOut([list(field.episodes(job.show, held_out=True))]) for field in job.other_fields]
    if not fit_risk(out, [at_home, *away], job.setup.config.alerts, seed=job.seed, show=job.show):
        log.warning("too few flights were held out to fit a risk model, so the shipped one will serve")


def compare_variants(
    paths: Sequence[Path],
    out: Path,
    *,
    variants: Sequence[str],
    steps: int,
    seed: int,
    device: torch.device,
    show: Show,
) -> list[AblationScore]:
    """Trains each variant in a folder of its name within `out`, and scores it on the validation days."""
    recipes = [variant_recipe(variant, steps=steps, seed=seed) for variant in variants]
    training = _prepare(paths, out, device, show)
    if not training.held_out.complete.any():
        raise AdvisorError("the validation days hold no complete 160 s window to compare on")
    scores = []
    for variant, recipe in zip(variants, recipes, strict=True):
        network = training.run(recipe, out / variant)
        samplers = [Sampling()]
        if variant in _SAMPLED_VARIANTS:
            samplers += _OTHER_SAMPLERS
        for sampling in counted(samplers, f"scoring {variant}, sampler", show):
            scores.append(AblationScore(variant, sampling, validate(network, training.held_out, sampling)))
    return scores


def ablation_table(scores: Sequence[AblationScore]) -> Table:
    rows = []
    for variant, sampling, figures in scores:
        sampler = [str(sampling.steps), f"{sampling.guidance:g}", f"{sampling.temperature:g}"]
        rows.append([variant, *sampler, *map(number, figures.values())])
    header = ("variant", "steps", "guidance", "noise", "ADE", "FDE", "likeliest ADE", "GLeV")
    return Table("On the validation days, best of 20, km", header, rows)


@dataclass(frozen=True)
class _Training:
    """What all the runs on one set of archives share."""

    data: Sequence[str]
    fit: Examples
    held_out: Examples
    device: torch.device
    show: Show

    def run(
        self, recipe: Recipe, out: Path, teachers: Sequence[GooDFlight] = (), sampling: Sampling | None = None
    ) -> GooDFlight:
        """Trains one network, or resumes it, and saves it as a model."""
        trainer = Trainer(self.fit, recipe, self.device, out / SNAPSHOT, teachers)
        figures = run_to_end(
            trainer, out, self.show, validate=lambda: validate(trainer.averaged, self.held_out, Sampling())
        )
        provenance = {
            "data": self.data,
            "examples": len(self.fit),
            "teachers": len(teachers),
            **recipe.settings(),
            **figures,
        }
        airspace = _ANY_AIRSPACE if recipe.foreign_share else _TRAJAIR_AIRSPACE
        if distributed.leads():
            Checkpoint(trainer.averaged, sampling or Sampling(), airspace, provenance).save(out)
        return trainer.averaged


def _prepare(
    paths: Sequence[Path],
    out: Path,
    device: torch.device,
    show: Show,
    other_fields: Sequence[OtherField] = (),
) -> _Training:
    # A wrong path or folder must show now, and not after minutes of tracking.
    for path in paths:
        next(read_scenes(path, "fit"))
    away = [list(field.episodes(show, held_out=False)) for field in other_fields]
    out.mkdir(parents=True, exist_ok=True)
    at_home = [_episodes(path, "fit", show) for path in paths]
    fit = build_examples([*at_home, *away])
    if not len(fit):
        raise AdvisorError("the scenes hold no track that is long enough to train on")
    held_out = build_examples(_episodes(path, "validation", show) for path in paths)
    data = [*(path.name for path in paths), *(field.name for field in other_fields)]
    return _Training(data, fit=fit, held_out=held_out, device=device, show=show)


def _episodes(path: Path, split: Split, show: Show) -> Iterator[Episode]:
    # A few days' data may have no validation day.
    scenes = read_scenes(path, split, required=split != "validation")
    return counted(map(from_trajair, scenes), f"tracking {path.name}, {split} scene", show)
