import numpy as np
import pytest

from advisor.domain.airport import KBTP
from advisor.feeds.recording import ReadOptions, Recording
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.fact import envelope
from advisor.synthetic.fact.itineraries import usual_mix
from advisor.synthetic.fact.measures import fidelity
from advisor.synthetic.fact.measures.classifiers import BOOSTED_TREES, NEURAL_NETWORK, area_under_curve
from advisor.synthetic.fact.sorties import read_sorties
from advisor.synthetic.scripts import through


def test_the_measures_tell_alike_from_unlike():
    lanes_m = [through([(-3000, y_m, 300, 40), (4000, y_m, 300, 40)]) for y_m in (100, 1500, 3000)]
    faster_m = [through([(-3000, -y_m, 300, 70), (0, -y_m, 300, 70)]) for y_m in (800, 1500, 3000)]
    alike = fidelity.likeness(lanes_m, lanes_m, KBTP)
    assert alike == fidelity.Likeness(density=0, length=0, pattern=1, speed=0)
    unlike = fidelity.likeness(faster_m, lanes_m, KBTP)
    assert (unlike.density, unlike.length, unlike.speed) == pytest.approx([np.log(2)] * 3)
    assert unlike.pattern < 0.2
    assert fidelity.nearest_m([lanes_m[1] + (0, 30, 40)], lanes_m) == pytest.approx([50])
    assert not envelope.within(faster_m, envelope.limits_of(lanes_m)).any()


def test_the_shipped_generator_resembles_its_training_week(generator, real_data):
    sorties = read_sorties(Recording(real_data / "trajair/7days1.zip", ReadOptions(split="train")), KBTP)
    rng = np.random.default_rng(0)
    itineraries = usual_mix(generator.routes, rng, 150)
    made_m = [
        Strip(KBTP, itinerary[0].runway).to_airport(path_m)
        for path_m, itinerary in zip(generator.fly(itineraries, rng), itineraries, strict=True)
    ]
    likeness = fidelity.likeness(made_m, [sortie.path_m for sortie in sorties], KBTP)
    assert likeness.density < 0.03
    assert likeness.speed < 0.01
    assert likeness.pattern >= 0.72
    limits = envelope.limits_of([sortie.smoothed_path_m for sortie in sorties])
    assert envelope.within(made_m, limits).mean() > 0.94
    assert area_under_curve(BOOSTED_TREES, made_m, [sortie.path_m for sortie in sorties]) < 0.75


@pytest.mark.parametrize("classifier", [BOOSTED_TREES, NEURAL_NETWORK])
def test_a_classifier_tells_unlike_flights_and_cannot_learn_a_flight_by_heart(classifier):
    rng = np.random.default_rng(0)

    def flights(wobble_m):
        seconds = np.arange(400.0)
        ways = rng.uniform((30, -3000, 200), (60, 3000, 900), (60, 3))
        sway_m = wobble_m * np.sin(seconds / 6)
        return [
            np.column_stack([speed * seconds, y_m + sway_m, height_m + sway_m])
            for speed, y_m, height_m in ways
        ]

    assert area_under_curve(classifier, flights(0), flights(0)) < 0.68
    assert area_under_curve(classifier, flights(0), flights(20)) > 0.95
    assert area_under_curve(classifier, flights(0), flights(0)[:3]) is None
