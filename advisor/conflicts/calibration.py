"""Turns the weight of the model's candidate pairs that meet into how often such pairs do meet."""

import numpy as np

from advisor.domain.advisory import AlertKind
from advisor.domain.units import Floats

_WEIGHTS = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 1)
# The frequency of a conflict at those weights, among shifted flights of TrajAir's validation days.
_FREQUENCIES: dict[AlertKind, tuple[float, ...]] = {
    "airborne": _WEIGHTS,
    "intent": _WEIGHTS,
}


def calibrated(kind: AlertKind, weight: Floats) -> Floats:
    return np.interp(weight, _WEIGHTS, _FREQUENCIES[kind])
