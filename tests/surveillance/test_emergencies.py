"""An emergency gives one event. A code that is dialled through, or one damaged message, gives none."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.domain.messages import Status
from advisor.synthetic.transponder import broadcast
from tests.flights import T0, merged, shifted, squawking, steps_of

ORDINARY = ["1200"] * 10


def events(messages):
    return [event for step in steps_of(list(messages)) for event in step.events]


@pytest.mark.parametrize("sent", [list, broadcast])
@pytest.mark.parametrize(
    ("code", "meaning", "words"),
    [
        ("7500", "unlawful", "unlawful"),
        ("7600", "nordo", "radio failure"),
        ("7700", "general", "an emergency"),
    ],
)
def test_a_held_code_gives_one_event_and_one_at_its_end(sent, code, meaning, words):
    begun, over = events(sent(squawking(ORDINARY + [code] * 30 + ORDINARY, callsign="N1")))
    assert (begun.kind, begun.time_s - T0, begun.emergency, begun.squawk) == ("emergency", 16, meaning, code)
    assert begun.text.startswith(f"N1 squawks {code}") and words in begun.text
    assert (over.kind, over.time_s - T0) == ("emergency_over", 46)


@pytest.mark.parametrize("state", ["general", "lifeguard", "minfuel", "nordo", "unlawful", "downed"])
def test_the_emergency_state_needs_no_code(state):
    (event,) = events(broadcast(squawking(ORDINARY, emergency=state)))
    assert (event.emergency, event.squawk) == (state, None)


def test_a_code_and_its_state_are_one_emergency_and_another_code_is_news():
    flight = squawking(["7600"] * 10 + ["7700"] * 10 + ORDINARY * 2)
    states = ["nordo"] * 10 + ["general"] * 12 + ["none"] * 18
    flight = [replace(report, emergency=state) for report, state in zip(flight, states, strict=True)]
    assert [event.emergency for event in events(flight)] == ["nordo", "general", None]


@given(st.lists(st.tuples(st.sampled_from(["7500", "7600", "7700"]), st.integers(1, 6)), max_size=4))
def test_codes_that_are_dialled_through_give_nothing(pauses):
    dialled = [step for code, seconds in pauses for step in [code] * seconds + ["7200"]]
    assert events(squawking(ORDINARY + dialled + ORDINARY)) == []


def test_one_damaged_message_gives_nothing_though_no_other_corrects_it():
    damaged = [Status(T0 + second, "a00001", squawk="7700", emergency="general") for second in (5, 5.01, 90)]
    steps = steps_of(merged(squawking([None] * 120), damaged))
    assert steps[-1].scene.aircraft[0].squawk == "7700"
    assert not any(step.events or step.emergencies for step in steps)


def test_neither_a_damaged_message_nor_a_gap_makes_two_of_one_emergency():
    before = squawking(["7700"] * 20 + ["7710"] + ["7700"] * 20)
    steps = steps_of(before + shifted(squawking(["7700"] * 20), 300))
    (event,) = [event for step in steps for event in step.events]
    assert steps[-1].emergencies == (event,)
