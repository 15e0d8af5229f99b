"""Which notices a rule gets, and how a courier copes with a service that fails."""

import asyncio
from datetime import time

import pytest
from apprise import NotifyType

from advisor.airports.clock import Clock
from advisor.config import Config, load_config
from advisor.domain.airport import KBTP
from advisor.domain.errors import AdvisorError
from advisor.domain.notice_rule import NoticeRule
from advisor.service.assembly import build_notifier
from advisor.service.notices.courier import Courier, Notice
from advisor.service.notices.recipient import Recipient
from advisor.service.notices.wording import Wording
from tests.browser import MARKUP
from tests.flights import (
    NOTHING_SEEN,
    T0,
    head_on,
    merged,
    shifted,
    squawking,
    steps_of,
    write_tracks,
)
from tests.servers import Webhook, advisor, wait_for

# T0 is 17:13:20 on 2023-11-14 at the airport.
WARNING_AND_FOLLOW_UP = ["KBTP: warning", "KBTP: follow-up"]


@pytest.fixture
def hook(stack):
    return stack.enter_context(Webhook())


def notify(hook, steps, healths=(), source="live", **rule):
    notifier = build_notifier(Config(notify=[{"url": hook.url, **rule}]), Clock(KBTP), source, "http://box/")

    async def play():
        async with notifier.running():
            for step in steps:
                notifier.observe(step)
            for time_s, state in healths:
                notifier.observe_health(time_s, {"state": state, "problems": []})

    asyncio.run(play())
    return hook.titles


@pytest.mark.parametrize(
    ("rule", "titles"),
    [
        ({}, WARNING_AND_FOLLOW_UP),
        ({"level": "Advisory"}, ["KBTP: advisory", "KBTP: follow-up"]),
        ({"level": "caution", "follow_up": False}, ["KBTP: caution"]),
        ({"level": "none"}, []),
        ({"aircraft": ["n-2"]}, WARNING_AND_FOLLOW_UP),
        ({"aircraft": "A00001"}, WARNING_AND_FOLLOW_UP),
        # That is the registration of a00002.
        ({"aircraft": ["N1A"]}, WARNING_AND_FOLLOW_UP),
        ({"aircraft": ["N3", "a00003"]}, []),
        ({"quiet_hours": "17:00-06:00"}, []),
        ({"quiet_hours": "18:00-17:00"}, WARNING_AND_FOLLOW_UP),
        ({"source": "replay"}, []),
        ({"source": "synthetic", "replays": True}, [f"SYNTHETIC {title}" for title in WARNING_AND_FOLLOW_UP]),
    ],
)
def test_an_encounter_gives_one_notice_to_a_rule_that_takes_it(hook, rule, titles):
    assert notify(hook, steps_of(head_on()), **rule) == titles


def test_the_same_pair_meeting_again_gives_another(hook):
    twice = head_on(range(130)) + shifted(head_on(), 400)
    assert sorted(notify(hook, steps_of(twice))) == sorted(WARNING_AND_FOLLOW_UP * 2)


@pytest.mark.parametrize("emergencies", [False, True])
def test_emergencies_go_to_those_who_ask_and_call_nobody_by_a_callsign(hook, emergencies):
    flights = merged(squawking(["7700"] * 9, callsign="@here"), squawking(["7700"] * 9, id="a00003"))
    notify(hook, steps_of(flights), emergencies=emergencies, aircraft=["a00001"], level="none")
    assert hook.titles == ["KBTP: emergency"] * emergencies
    assert all("here squawks 7700" in one["message"] and "@" not in one["message"] for one in hook.notices)


def test_blindness_is_told_once_it_lasts_and_a_loose_cable_sends_no_flood(hook):
    states = ["blind"] * 10 + ["ok"] + ["blind"] * 30 + (["quiet"] * 10 + ["blind"] * 30) * 5
    healths = list(enumerate(states, T0))
    assert notify(hook, [], healths, blind=True) == []
    assert notify(hook, [NOTHING_SEEN], healths) == []
    notify(hook, [NOTHING_SEEN], healths, blind=True)
    assert hook.titles == ["KBTP: the advisor is blind", "KBTP: the advisor sees again"]
    assert "since 2023-11-14 17:13:31 EST" in hook.notices[0]["message"]


def test_blindness_that_outlasts_the_quiet_hours_is_told_then():
    rule = NoticeRule(url="", blind=True, quiet_hours="17:00-17:20")
    recipient = Recipient(rule, Wording(Clock(KBTP), "live"), None)
    blind = {"state": "blind", "problems": []}
    assert [second for second in range(500) if list(recipient.of_health(T0 + second, blind, T0))] == [400]


def test_the_summary_tells_the_day_from_the_history(hook, tmp_path, data_folder):
    tracks = write_tracks(tmp_path / "tracks.csv", head_on())
    assert advisor("import", tracks, "--forecaster", "linear").returncode == 0
    config = load_config(None).model_copy(update={"notify": (NoticeRule(url=hook.url, summary_at="7:00"),)})
    notifier = build_notifier(config, Clock(KBTP), "live", "http://box/")

    async def two_days():
        async with notifier.running():
            notifier.observe(NOTHING_SEEN)
            for time_s in range(T0, T0 + 86_400, 30):
                notifier.observe_health(time_s, {"state": "ok", "problems": []})

    asyncio.run(two_days())
    (notice,) = hook.notices
    assert notice["title"] == "KBTP: summary of 2023-11-14"
    for words in (
        "Aircraft: 2.",
        "1 with a warning",
        "N1 and N2 were 66 ft apart",
        "box/encounters?day=2023-11-14",
    ):
        assert words in notice["message"]


@pytest.mark.parametrize("replays", [False, True])
def test_a_replay_sends_only_when_asked(hook, tmp_path, replays):
    (tmp_path / "a.toml").write_text(f'[[notify]]\nurl = "{hook.url}"\nreplays = {str(replays).lower()}\n')
    tracks = write_tracks(tmp_path / "tracks.csv", head_on())
    assert (
        advisor("replay", tracks, "--forecaster", "linear", "--config", tmp_path / "a.toml").returncode == 0
    )
    assert hook.titles == [f"REPLAY {title}" for title in WARNING_AND_FOLLOW_UP] * replays


def test_what_has_gone_stale_is_dropped_and_the_rest_arrives(hook, stack):
    courier = Courier(hook.url, 1)
    stack.callback(courier.close)
    hook.status = 503
    courier.send(Notice("stale", "text", NotifyType.INFO, lifetime_s=0.2))
    courier.send(Notice("lasting", MARKUP, NotifyType.INFO, lifetime_s=600))
    courier.start()
    wait_for(lambda: courier.dropped == 1 and courier.failure, "the drop")
    assert courier.failure == "it answers with status 503"
    hook.status = 200
    wait_for(lambda: courier.is_idle, "the delivery")
    assert (hook.titles, hook.notices[0]["message"], courier.failure) == (["lasting"], MARKUP, None)


@pytest.mark.parametrize(
    "written",
    ["22:00-06:00", "22-6", "2200..0600", "10pm to 6 AM", "22.00 \N{EN DASH} 6.00", ["22:00", time(6)]],
)
def test_quiet_hours_are_read_as_people_write_them(written):
    assert NoticeRule(url="", quiet_hours=written).quiet_hours == (time(22), time(6))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ('[[notify]]\nurl = "nosuch://s3cret"', "notify rule 1: Apprise cannot use its url"),
        ('[[notify]]\nurl = "json://s3cret@x"\nhttp = "off"', "above all tables .*number 1"),
        ('[pages]\npassword = "s3cret"', "at least 8 characters"),
        ('[notify]\nurl = "json://s3cret@x"', "two brackets"),
        ('[[notify]]\nurl = "json://s3cret@x"\nquiet_hours = "25-6"', "a time of day"),
        ('[[notify]]\nurl = "json://s3cret@x"\nemergency = true', "did you mean 'emergencies'"),
        ('[[notify]]\nurl = "json://s3cret@x"\nsummary_at = "8"\n[storage]\ndatabase = "off"', "turned off"),
    ],
)
def test_a_bad_rule_is_refused_without_its_token(tmp_path, rule, words):
    (tmp_path / "a.toml").write_text(rule)
    with pytest.raises(AdvisorError, match=words) as refusal:
        build_notifier(load_config(tmp_path / "a.toml"), Clock(KBTP), "live")
    assert "s3cret" not in str(refusal.value)


def test_the_environment_gives_rules_by_their_urls():
    rules = load_config(None, {"ADVISOR_NOTIFY": "json://a/x json://b/y,z"}).notify
    assert [rule.url.get_secret_value() for rule in rules] == ["json://a/x", "json://b/y,z"]
