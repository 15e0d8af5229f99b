"""Decides what one rule is sent, and remembers what it has been told."""

import math
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import partial

from advisor.domain.alert import LEVELS, Alert
from advisor.domain.health import Health
from advisor.domain.notice_rule import NoticeRule
from advisor.domain.registration import Fleet
from advisor.engine.step import Step
from advisor.history.database import Row
from advisor.service.notices.courier import Notice
from advisor.service.notices.summary import Summariser
from advisor.service.notices.wording import Wording

# All of these are judgements. Blindness is told once it has lasted this long, which a receiver's restart
# does not, and its end once sight has lasted the second time.
_BLIND_S = 15
_RECOVERED_S = 5
# Within the first of these after a recovery, it must last the second, so that a loose cable sends no flood.
_RECENT_S = 3600
_BLIND_AGAIN_S = 300
# A summary that is due before this is of the day before.
_NOON = time(12)


class Recipient:
    def __init__(self, rule: NoticeRule, wording: Wording, summariser: Summariser | None) -> None:
        self._rule = rule
        self._wording = wording
        self._summariser = summariser
        self._fleet = Fleet(rule.aircraft)
        # The pairs whose present encounter it has been told of, and their alerts that are still on.
        self._told_pairs: set[tuple[str, str]] = set()
        self._told_alerts: set[tuple[str, str]] = set()
        self._is_told_blind = False
        self._recovered_s = -math.inf
        self._checked_at: datetime | None = None
        self._summarised: date | None = None

    def of_step(self, step: Step) -> Iterator[Notice]:
        is_quiet = self._is_quiet(step.time_s)
        callsigns = {aircraft.id: aircraft.callsign for aircraft in step.scene.aircraft}
        # The most urgent comes first, since a pair gets only one notice.
        for alert in sorted(step.alert_changes, key=lambda alert: -LEVELS.index(alert.level)):
            if self._is_news(alert, callsigns, is_quiet=is_quiet):
                yield self._wording.alert(alert)
        if self._rule.emergencies and not is_quiet:
            for event in step.events:
                if self._includes(event.id, event.callsign):
                    yield self._wording.event(event)

    def of_encounter(self, encounter: Row) -> Iterator[Notice]:
        """Takes an encounter that is over."""
        pair = encounter["first_id"], encounter["second_id"]
        if pair in self._told_pairs:
            self._told_pairs.remove(pair)
            if self._rule.follow_up:
                yield self._wording.follow_up(encounter)

    def of_health(self, time_s: int, health: Health, since_s: int) -> Iterator[Notice]:
        """`since_s` is when the advisor went blind, or else when it began to see."""
        if not self._rule.blind or self._is_quiet(time_s):
            return
        if health["state"] == "blind" and not self._is_told_blind:
            least_s = _BLIND_AGAIN_S if time_s - self._recovered_s < _RECENT_S else _BLIND_S
            if time_s - since_s >= least_s:
                self._is_told_blind = True
                yield self._wording.blind(since_s, health["problems"])
        elif health["state"] != "blind" and self._is_told_blind and time_s - since_s >= _RECOVERED_S:
            self._is_told_blind = False
            self._recovered_s = time_s
            yield self._wording.recovered(since_s)

    def of_time(self, time_s: int) -> Iterator[Notice]:
        """Gives the summary when the airport's clock passes its time."""
        if self._rule.summary_at is None or not self._summariser:
            return
        now = self._wording.clock.moment(time_s).replace(tzinfo=None)
        before = self._checked_at or now
        self._checked_at = now
        due = datetime.combine(now.date(), self._rule.summary_at)
        # When the clocks go back, they pass an hour twice.
        if before < due <= now and self._summarised != now.date():
            self._summarised = now.date()
            day = f"{now - timedelta(days=1) if self._rule.summary_at < _NOON else now:%Y-%m-%d}"
            yield self._wording.summary(day, partial(self._summariser.summary, day, self._rule.aircraft))

    def _is_news(self, alert: Alert, callsigns: dict[str, str | None], *, is_quiet: bool) -> bool:
        """Says whether the alert is the first of its encounter that this rule takes, and notes that."""
        key = alert.alert_id, alert.kind
        if alert.state == "cleared":
            self._told_alerts.discard(key)
            return False
        if is_quiet or key in self._told_alerts or not self._rule.takes_level(alert.level):
            return False
        if not any(self._includes(id, callsigns.get(id)) for id in alert.aircraft):
            return False
        self._told_alerts.add(key)
        is_first = alert.aircraft not in self._told_pairs
        self._told_pairs.add(alert.aircraft)
        return is_first

    def _includes(self, id: str, callsign: str | None) -> bool:
        return not self._fleet or self._fleet.includes(id, callsign)

    def _is_quiet(self, time_s: int) -> bool:
        return self._rule.is_quiet(self._wording.clock.moment(time_s).time())
