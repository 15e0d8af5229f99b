"""Classifiers that try to tell a minute of generated flight from a real one.

Their score is the area under the ROC curve: 0.5 is chance, and 1 is always right. No flight is both learnt
from and scored. Every constant here is a judgement.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advisor.domain.scene import FLYING_SPEED_MPS
from advisor.domain.units import Floats
from advisor.synthetic.fact.sorties import smoothed_m
from advisor.synthetic.paths import level_norm

_MINUTE_S = 60
_STEP_S = 10
_MINUTES_BEGIN_EVERY_S = 20
_FOLDS = 5


class Classifier(NamedTuple):
    # It takes minutes of flight, as (minutes, 61, 3), and gives a row for each.
    features: Callable[[Floats], Floats]
    learner: Callable[[], Any]


def _motion(minutes_m: Floats) -> Floats:
    """Gives the speeds, climbs, turns and changes of speed over each step of 10 s."""
    steps_m = np.diff(minutes_m[:, ::_STEP_S], axis=1)
    speeds_mps = level_norm(steps_m) / _STEP_S
    tracks_rad = np.unwrap(np.arctan2(steps_m[..., 1], steps_m[..., 0]))
    return np.hstack([speeds_mps, steps_m[..., 2] / _STEP_S, np.diff(tracks_rad), np.diff(speeds_mps)])


def _place_and_shape(minutes_m: Floats) -> Floats:
    """Gives where a minute lies, and how far it strays from the chord of its ends, but no speed or turn."""
    along_chord = np.linspace(0, 1, _MINUTE_S + 1)[:, None]
    chords_m = minutes_m[:, -1:] - minutes_m[:, :1]
    strays_m = (minutes_m - minutes_m[:, :1] - along_chord * chords_m)[:, 5:-1:5]
    direction = np.exp(1j * np.arctan2(chords_m[..., 1], chords_m[..., 0]))
    level_m = (strays_m[..., 0] + 1j * strays_m[..., 1]) / direction
    return np.hstack([minutes_m[:, 0], minutes_m[:, -1], level_m.real, level_m.imag, strays_m[..., 2]])


BOOSTED_TREES = Classifier(
    _motion, lambda: HistGradientBoostingClassifier(early_stopping=False, random_state=0)
)
# It was kept out of all tuning, to show whether the first is merely fooled.
NEURAL_NETWORK = Classifier(
    _place_and_shape,
    lambda: make_pipeline(StandardScaler(), MLPClassifier((64, 64), early_stopping=True, random_state=0)),
)


def area_under_curve(
    classifier: Classifier, first_m: Sequence[Floats], second_m: Sequence[Floats]
) -> float | None:
    """Scores how well two sets of flights are told apart. Both are smoothed alike. It is None for too few."""
    minutes_m: list[Floats] = []
    labels = []
    flights = []
    for label, paths_m in enumerate((first_m, second_m)):
        heard_m = [own_m for own_m in map(_minutes_m, paths_m) if len(own_m)]
        if len(heard_m) < 2 * _FOLDS:
            return None
        for own_m in heard_m:
            labels += [label] * len(own_m)
            flights += [len(minutes_m)] * len(own_m)
            minutes_m.append(own_m)
    chances = cross_val_predict(
        classifier.learner(),
        classifier.features(np.concatenate(minutes_m)),
        labels,
        groups=flights,
        cv=StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0),
        method="predict_proba",
    )
    return float(roc_auc_score(labels, chances[:, 1]))


def _minutes_m(path_m: Floats) -> Floats:
    """Gives the minutes in which a flight is at flying speed throughout."""
    if len(path_m) <= _MINUTE_S:
        return np.empty((0, _MINUTE_S + 1, 3))
    windows_m = sliding_window_view(smoothed_m(path_m), _MINUTE_S + 1, axis=0)
    minutes_m = windows_m[::_MINUTES_BEGIN_EVERY_S].transpose(0, 2, 1)
    steps_m = np.diff(minutes_m[:, ::_STEP_S], axis=1)
    return minutes_m[(level_norm(steps_m) > _STEP_S * FLYING_SPEED_MPS).all(axis=1)]
