"""FACT's scores as tables, for the terminal and the page alike."""

from advisor.results.table import Table, number
from advisor.synthetic.fact.measures.scores import ControlScore, GenerationScore, SetScore

_LIKENESS_HEADER = ("density", "length", "pattern", "speed")


def generation_tables(score: GenerationScore) -> list[Table]:
    sets = Table(
        title=f"Against the held-out flights (generated in {score.seconds:.0f} s)",
        header=(
            "",
            "flights",
            *_LIKENESS_HEADER,
            "nearest training m, 5% / median",
            "within limits",
            "classifier",
            "second",
        ),
        rows=[_set_row(set_score) for set_score in score.sets],
    )
    control = Table(
        title="Given the conditions of held-out pieces",
        header=("conditions", "origin hit", "destination hit", "distance error m", "speed error m/s"),
        rows=[_control_row(control_score) for control_score in score.control],
    )
    limits = Table(
        title="Limits of real flight",
        header=list(score.limits),
        rows=[[number(limit, 1) for limit in score.limits.values()]],
    )
    return [sets, control, limits]


def _set_row(score: SetScore) -> list[str]:
    likeness = ["-"] * len(_LIKENESS_HEADER)
    if score.likeness:
        likeness = [
            number(score.likeness.density, 4),
            number(score.likeness.length, 4),
            number(score.likeness.pattern, 2),
            number(score.likeness.speed, 4),
        ]
    nearest = "-"
    if score.nearest_training_m:
        nearest = " / ".join(f"{metres:.0f}" for metres in score.nearest_training_m)
    areas = [
        "-" if area is None else number(area, 2)
        for area in (score.classifier_auc, score.second_classifier_auc)
    ]
    return [score.name, str(score.flights), *likeness, nearest, f"{score.within_limits:.1%}", *areas]


def _control_row(score: ControlScore) -> list[str]:
    return [
        score.conditions if score.aided else f"{score.conditions}, unaided",
        f"{score.origin_hit:.1%}",
        f"{score.destination_hit:.1%}",
        f"{score.distance_error_m:.0f}",
        f"{score.speed_error_mps:.2f}",
    ]
