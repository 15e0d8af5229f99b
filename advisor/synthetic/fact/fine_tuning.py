"""Fine-tunes FACT on a field's own recordings, and compares it with the weights in use."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from advisor import weights
from advisor.domain.airport import Airport
from advisor.domain.errors import AdvisorError
from advisor.lab.datasets.episode import Episode
from advisor.lab.training import distributed
from advisor.lab.training.driver import SNAPSHOT, run_to_end
from advisor.lab.training.fine_tuning import conclude, is_better, prepare, provenance
from advisor.lab.training.job import Trained, TrainingJob
from advisor.lab.training.recipe import FACT_FINE_TUNING
from advisor.results.table import Table, number
from advisor.synthetic.fact.model import FactModel, thresholds_x_m_of
from advisor.synthetic.fact.pieces import RADIUS_M, Piece
from advisor.synthetic.fact.routes import Routes
from advisor.synthetic.fact.sorties import cut_into_pieces, find_sorties
from advisor.synthetic.fact.trainer import FactTrainer, held_out_loss


def fine_tune_generator(job: TrainingJob) -> Trained:
    config = job.setup.config
    airport = job.setup.airport
    start = FactModel.load(weights.generator_folder(config.model, config, airport))
    prepared = prepare(job, weights.GENERATOR, RADIUS_M)
    out = prepared.out
    fit = _pieces(prepared.fit, airport)
    held_out = _pieces(prepared.held_out, airport)
    if not fit or not held_out:
        raise AdvisorError("the recordings hold too few unbroken flights to learn from")

    recipe = replace(FACT_FINE_TUNING, steps=job.steps or FACT_FINE_TUNING.steps, seed=job.seed)
    trainer = FactTrainer(fit, recipe, job.device, out / SNAPSHOT, start.network)
    run_to_end(trainer, out, job.show, validate=dict)
    if not distributed.leads():
        return Trained(out)

    old_loss = held_out_loss(start.network, held_out)
    new_loss = held_out_loss(trainer.averaged, held_out)
    training = {**provenance(job), "pieces": len(fit), **asdict(recipe), "validation_loss": new_loss}
    routes = Routes.fit(fit).backed_by(start.routes)
    FactModel(trainer.averaged, routes, start.limits, training, thresholds_x_m_of(airport)).save(out)
    title = f"Denoising loss on {len(held_out)} held-out pieces"
    verdict = conclude(
        job,
        weights.GENERATOR,
        out,
        better=is_better(new=[new_loss], old=[old_loss]),
        table=Table(title, ("old", "new"), [[number(old_loss, 4), number(new_loss, 4)]]),
        figures={"old": old_loss, "new": new_loss},
    )
    return Trained(out, verdict)


def _pieces(episodes: Sequence[Episode], airport: Airport) -> list[Piece]:
    flights = [flight for episode in episodes for flight in episode.flights]
    return cut_into_pieces(find_sorties(flights, airport), airport)
