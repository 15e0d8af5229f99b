"""Trains FACT from nothing on TrajAir, and saves the model folder."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch

from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.feeds.trajair import Split
from advisor.lab.training import distributed
from advisor.lab.training.driver import SNAPSHOT, run_to_end
from advisor.lab.training.recipe import FactRecipe
from advisor.results.progress import Show, show_nothing
from advisor.synthetic.fact.envelope import limits_of
from advisor.synthetic.fact.model import FactModel, thresholds_x_m_of
from advisor.synthetic.fact.pieces import Piece
from advisor.synthetic.fact.routes import Routes
from advisor.synthetic.fact.sorties import Sortie, cut_into_pieces, read_trajair_sorties
from advisor.synthetic.fact.trainer import FactTrainer, held_out_loss


class _RealFlights(NamedTuple):
    sorties: list[Sortie]
    pieces: list[Piece]


def train_generator(
    archives: Sequence[Path], out: Path, recipe: FactRecipe, device: torch.device, show: Show = show_nothing
) -> dict[str, float]:
    """Trains into `out`, or resumes from the snapshot there, and returns the last validation figures."""
    fit = _read(archives, "fit", show)
    held_out = _read(archives, "validation", show)
    if not fit.pieces:
        raise AdvisorError("the scenes hold no flight that is long enough to train on")
    trainer = FactTrainer(fit.pieces, recipe, device, out / SNAPSHOT)

    def validate() -> dict[str, float]:
        if not held_out.pieces:
            return {}
        return {"validation_loss": held_out_loss(trainer.averaged, held_out.pieces)}

    scores = run_to_end(trainer, out, show, validate)
    if distributed.leads():
        names = [archive.name for archive in archives]
        # Only the network can overfit, so the routes and the limits count the validation days too.
        model = FactModel(
            network=trainer.averaged,
            routes=Routes.fit(fit.pieces + held_out.pieces),
            limits=limits_of([sortie.smoothed_path_m for sortie in fit.sorties + held_out.sorties]),
            training={"data": names, "pieces": len(fit.pieces), **asdict(recipe), **scores},
            thresholds_x_m=thresholds_x_m_of(KBTP),
        )
        model.save(out)
    return scores


def _read(archives: Sequence[Path], split: Split, show: Show) -> _RealFlights:
    found = _RealFlights(sorties=[], pieces=[])
    # Each archive is cut by itself, since their times may overlap.
    for archive in archives:
        sorties = read_trajair_sorties(archive, split, KBTP, show)
        found.sorties.extend(sorties)
        found.pieces.extend(cut_into_pieces(sorties, KBTP))
    return found
