"""The sink that hands each rule's notices to its courier."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

from advisor.config import OFF, Config
from advisor.domain.errors import AdvisorError
from advisor.domain.health import Health
from advisor.engine.sink import Sink
from advisor.engine.step import Step
from advisor.history.database import Database
from advisor.history.encounters.finder import Encounter, EncounterFinder
from advisor.history.encounters.rows import RowMaker
from advisor.service.doctor.finding import Finding
from advisor.service.notices.courier import Courier, Notice
from advisor.service.notices.recipient import Recipient
from advisor.service.notices.summary import Summariser
from advisor.service.notices.wording import Wording

# These are judgements: how long the last notices may take when the advisor stops, and how long a test may.
_LAST_NOTICES_S = 5
_TEST_S = 25
_POLL_S = 0.05


class _Route(NamedTuple):
    recipient: Recipient
    courier: Courier


class Notifier(Sink):
    name = "notices"

    def __init__(self, config: Config, wording: Wording) -> None:
        """Raises an error for a rule that cannot work. It sends nothing until it is `running`."""
        airport = wording.clock.airport
        self._wording = wording
        self._finder = EncounterFinder(airport, config.alerts)
        self._rows = RowMaker(airport, wording.source, config.alerts, imported=False)
        summariser = _summariser(config, wording)
        # A test goes to every rule, also to those that do not take this source of traffic.
        self._couriers = [
            Courier(rule.url.get_secret_value(), number) for number, rule in enumerate(config.notify, 1)
        ]
        self._routes = [
            _Route(Recipient(rule, wording, summariser), courier)
            for rule, courier in zip(config.notify, self._couriers, strict=True)
            if rule.replays or wording.source == "live"
        ]
        self._has_ticked = False
        self._is_blind: bool | None = None
        self._since_s = 0

    @property
    def problem(self) -> str | None:  # type: ignore[override]
        failures = [f"notices of {one.name} fail: {one.failure}" for one in self._couriers if one.failure]
        return "; ".join(failures) or None

    @property
    def dropped(self) -> int:  # type: ignore[override]
        return sum(courier.dropped for courier in self._couriers)

    def observe(self, step: Step) -> None:
        self._has_ticked = True
        self._follow_up(self._finder.step(step))
        if step.alert_changes or step.events:
            self._send(lambda recipient: recipient.of_step(step))

    def observe_health(self, time_s: int, health: Health) -> None:
        # The warm-up is no outage, and only live traffic has outages and days that anyone waits to hear of.
        if not self._has_ticked or health["state"] == "stopped" or self._wording.source != "live":
            return
        is_blind = health["state"] == "blind"
        if is_blind != self._is_blind or time_s < self._since_s:
            self._is_blind = is_blind
            self._since_s = time_s
        self._send(lambda recipient: recipient.of_health(time_s, health, self._since_s))
        self._send(lambda recipient: recipient.of_time(time_s))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for courier in self._couriers:
            courier.start()
        try:
            yield
        finally:
            self._follow_up(self._finder.finish())
            await _until(lambda: all(one.is_idle or one.failure for one in self._couriers), _LAST_NOTICES_S)
            for courier in self._couriers:
                courier.close()

    async def send_test(self) -> list[Finding]:
        """Sends a test to every rule, in its quiet hours too, and says what became of each."""
        return list(await asyncio.gather(*map(self._test, self._couriers)))

    async def _test(self, courier: Courier) -> Finding:
        notice = self._wording.test(int(time.time()))
        courier.send(notice)
        await _until(lambda: notice.is_delivered or notice.has_failed, _TEST_S)
        if notice.is_delivered:
            return Finding("ok", f"the notice of {courier.name} was taken by its service")
        return Finding("FAIL", f"the notice of {courier.name}: {courier.failure or 'it does not answer'}")

    def _follow_up(self, encounters: Sequence[Encounter]) -> None:
        for encounter in encounters:
            if encounter.alerts:
                row = self._rows.row_of(encounter)
                self._send(partial(Recipient.of_encounter, encounter=row))

    def _send(self, notices_for: Callable[[Recipient], Iterable[Notice]]) -> None:
        for recipient, courier in self._routes:
            for notice in notices_for(recipient):
                courier.send(notice)


def _summariser(config: Config, wording: Wording) -> Summariser | None:
    if all(rule.summary_at is None for rule in config.notify):
        return None
    if config.storage.database_url == OFF:
        raise AdvisorError("notify.summary_at: a summary is made from the database, which is turned off")
    database = Database(config.storage.database_url)
    return Summariser(database, wording.clock.airport, wording.source, config.alerts, wording.pages_url)


async def _until(condition: Callable[[], object], patience_s: float) -> None:
    deadline_s = time.monotonic() + patience_s
    while not condition() and time.monotonic() < deadline_s:
        await asyncio.sleep(_POLL_S)
