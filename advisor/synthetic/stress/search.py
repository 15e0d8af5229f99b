"""Ranks the encounters that have been tried, and varies the worst in search of worse ones.

Every constant here is a judgement.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from advisor.synthetic.scenarios.catalogue import ENCOUNTERS, Separation
from advisor.synthetic.scenarios.pool import FLIGHTS_OF_EACH_TYPE
from advisor.synthetic.scenarios.staging import EncounterPlan
from advisor.synthetic.stress.trial import Outcome
from advisor.synthetic.traffic import Traffic

# The search varies the worst case of one of this many kinds. It changes one flight this often, and otherwise
# the separation, with a standard deviation of this share of the widest.
_KINDS_VARIED = 6
_NEW_FLIGHT_CHANCE = 0.6
_SEPARATION_SPREAD = 0.3

# Badness is in seconds short of an ample warning. A miss is worse than the latest warning, and a false alert
# is as bad as a warning of 15 s. Among equals, the closer pass is the worse.
_AMPLE_WARNING_S = 45
_MISS_BADNESS = 66
_FALSE_ALERT_BADNESS = 30
_METRES_PER_BADNESS = 100


class Case(NamedTuple):
    """An encounter that has been tried."""

    plan: EncounterPlan
    traffic: Traffic
    outcome: Outcome

    @property
    def badness(self) -> float:
        faults = []
        if self.outcome.missed:
            faults.append(_MISS_BADNESS)
        if self.outcome.least_warning_s is not None:
            faults.append(_AMPLE_WARNING_S - self.outcome.least_warning_s)
        if self.outcome.false_alerts:
            faults.append(_FALSE_ALERT_BADNESS)
        return max(faults, default=0) - self.plan.separation.miss_m / _METRES_PER_BADNESS


def first_separation(kind: str, rng: np.random.Generator) -> Separation:
    """Draws the separation of an ordinary run. A safe pass keeps its own.

    It is within half of the widest, and only the search goes further.
    """
    widest = ENCOUNTERS[kind].widest
    drawn = Separation(
        miss_m=rng.uniform(0, 0.5) * widest.miss_m,
        vertical_m=rng.uniform(-0.5, 0.5) * widest.vertical_m,
    )
    return ENCOUNTERS[kind].safe_separation or drawn


def worst_of_each_kind(cases: Iterable[Case]) -> list[Case]:
    """Gives one case of each kind, the worst first. Otherwise near copies of one would crowd out the rest."""
    # A later case replaces an earlier one of its kind.
    worst = {case.plan.kind: case for case in sorted(cases, key=lambda case: case.badness)}
    return sorted(worst.values(), key=lambda case: case.badness, reverse=True)


def vary_a_bad_case(cases: Iterable[Case], rng: np.random.Generator) -> EncounterPlan:
    """Gives the plan of one of the worst cases, with one thing changed."""
    worst = worst_of_each_kind(cases)[:_KINDS_VARIED]
    plan = worst[rng.integers(len(worst))].plan
    if ENCOUNTERS[plan.kind].safe_separation or rng.random() < _NEW_FLIGHT_CHANCE:
        new_pick = int(rng.integers(FLIGHTS_OF_EACH_TYPE))
        picks = list(plan.picks)
        picks[rng.integers(len(picks))] = new_pick
        return plan._replace(picks=tuple(picks))
    widest_m = np.array(ENCOUNTERS[plan.kind].widest)
    varied_m = np.array(plan.separation) + rng.normal(0, _SEPARATION_SPREAD, 2) * widest_m
    miss_m, vertical_m = varied_m.clip(-widest_m, widest_m).tolist()
    return plan._replace(separation=Separation(miss_m=abs(miss_m), vertical_m=vertical_m))
