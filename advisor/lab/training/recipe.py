"""The settings of a training run. The defaults made the shipped weights."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from advisor.domain.errors import AdvisorError
from advisor.forecast.network.architecture import Architecture

_DEFAULT = Architecture()
# These features come first. The paper's model lacks the others, which serve other fields and receivers.
_FEATURES_AT_KBTP = 121
_SHORT_TEACHERS = 3


@dataclass(frozen=True)
class Recipe:
    """How the forecaster is trained."""

    steps: int = 20_000
    batch_size: int = 384
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.15
    seed: int = 0
    # Only the goal that is nearest the truth learns from it.
    winner_takes_all: bool = True
    # The paths' error also moves the goals.
    end_to_end: bool = True
    # The share of examples that are moved to made-up airports.
    foreign_share: float = 0.4
    architecture: Architecture = _DEFAULT

    def settings(self) -> dict[str, Any]:
        """Gives what a model's manifest says of its training. The architecture has its own place there."""
        return {name: value for name, value in asdict(self).items() if name != "architecture"}


@dataclass(frozen=True)
class FactRecipe:
    """How the traffic generator is trained."""

    size: str = "S"
    steps: int = 20000
    batch_size: int = 128
    learning_rate: float = 3e-3
    weight_decay: float = 0.02
    seed: int = 0


# These two are judgements. Fine-tuning is short and gentle, since a week holds few flights.
FINE_TUNING = Recipe(steps=800, learning_rate=4e-4, end_to_end=False, foreign_share=0.0)
FACT_FINE_TUNING = FactRecipe(steps=300, learning_rate=5e-4)

# The paper's parts, each put into the default by itself, and then all together.
VARIANTS = {
    "default": Recipe(),
    "no-passes": Recipe(architecture=replace(_DEFAULT, pass_width=0)),
    "mixture": Recipe(architecture=replace(_DEFAULT, components=10)),
    "transformer": Recipe(architecture=replace(_DEFAULT, path_tokens=4)),
    "attention": Recipe(architecture=replace(_DEFAULT, attention_layers=1)),
    "shared-encoder": Recipe(architecture=replace(_DEFAULT, shared_encoder=True)),
    "two-stage": Recipe(end_to_end=False),
    "cropped": Recipe(architecture=replace(_DEFAULT, goals=30)),
    "dynamic-weights": Recipe(architecture=replace(_DEFAULT, goals=30, dynamic_weights=True)),
    "pseudo-labels": Recipe(winner_takes_all=False, architecture=replace(_DEFAULT, components=10)),
    "paper": Recipe(
        winner_takes_all=False,
        foreign_share=0.0,
        architecture=Architecture(
            features=_FEATURES_AT_KBTP,
            pass_width=0,
            components=10,
            goals=30,
            dynamic_weights=True,
            attention_layers=1,
            path_tokens=4,
        ),
    ),
}


def variant_recipe(name: str, *, steps: int | None, seed: int) -> Recipe:
    if name not in VARIANTS:
        raise AdvisorError(f"the variant {name!r} is not one of {', '.join(VARIANTS)}")
    return replace(VARIANTS[name], steps=steps or Recipe.steps, seed=seed)


def teacher_stages(recipe: Recipe) -> dict[str, Recipe]:
    """Gives the runs that are distilled into one network, by the names of their folders.

    A long run is the best at circuits but learns the rare flights by heart; short runs keep an open mind.
    """
    short_steps = max(1, recipe.steps // 5)
    stages = {
        f"short-{number}": replace(recipe, steps=short_steps, seed=recipe.seed + 1 + number)
        for number in range(_SHORT_TEACHERS)
    }
    return {"long": recipe, **stages}


def student_stage(recipe: Recipe) -> Recipe:
    """Gives the run that starts from the first teacher, and learns from all of them."""
    return replace(
        recipe,
        steps=max(1, recipe.steps * 2 // 5),
        seed=recipe.seed + 1 + _SHORT_TEACHERS,
        learning_rate=1e-3,
    )
