"""The title and text of each kind of notice. Each states its time, since it may arrive late."""

from collections.abc import Callable
from dataclasses import dataclass

from apprise import NotifyType

from advisor.airports.clock import Clock
from advisor.domain.alert import Alert
from advisor.domain.event import Event
from advisor.domain.messages import Source
from advisor.history.database import Row
from advisor.history.listing import names_in
from advisor.service.notices.courier import Notice

# These are judgements of how long a notice is of use: of an alert, of an emergency, and of anything else.
_ALERT_LIFETIME_S = 120
_EMERGENCY_LIFETIME_S = 1800
_LIFETIME_S = 6 * 3600
_TONES = {"advisory": NotifyType.INFO, "caution": NotifyType.WARNING, "warning": NotifyType.FAILURE}


@dataclass(frozen=True)
class Wording:
    clock: Clock
    source: Source
    # The address of the history's pages, which ends in a slash.
    pages_url: str | None = None

    def alert(self, alert: Alert) -> Notice:
        kind = "runway " if alert.kind == "runway" else ""
        body = f"{alert.text}\n{self.clock.label(alert.time_s)}"
        return Notice(self._title(f"{kind}{alert.level}"), body, _TONES[alert.level], _ALERT_LIFETIME_S)

    def follow_up(self, encounter: Row) -> Notice:
        lines = [f"{closest_approach(encounter)}, {encounter['place']}.", self.clock.label(encounter["time"])]
        if self.pages_url:
            lines.append(f"{self.pages_url}encounters/{encounter['id']}")
        return Notice(self._title("follow-up"), "\n".join(lines), NotifyType.INFO, _LIFETIME_S)

    def event(self, event: Event) -> Notice:
        is_on = event.kind == "emergency"
        return Notice(
            self._title("emergency" if is_on else "emergency over"),
            f"{event.text}\n{self.clock.label(event.time_s)}",
            NotifyType.FAILURE if is_on else NotifyType.SUCCESS,
            _EMERGENCY_LIFETIME_S,
        )

    def blind(self, since_s: int, problems: list[str]) -> Notice:
        lines = [
            f"The advisor has seen nothing since {self.clock.label(since_s)}, and gives no alerts.",
            *problems,
        ]
        return Notice(self._title("the advisor is blind"), "\n".join(lines), NotifyType.FAILURE, _LIFETIME_S)

    def recovered(self, since_s: int) -> Notice:
        body = f"The advisor has recovered, and sees again since {self.clock.label(since_s)}."
        return Notice(self._title("the advisor sees again"), body, NotifyType.SUCCESS, _LIFETIME_S)

    def summary(self, day: str, body: Callable[[], str]) -> Notice:
        return Notice(self._title(f"summary of {day}"), body, NotifyType.INFO, _LIFETIME_S)

    def test(self, time_s: int) -> Notice:
        body = f"This is a TEST of the advisor's notices. There is no conflict.\n{self.clock.label(time_s)}"
        return Notice(
            f"TEST {self.clock.airport.icao}: only a test", body, NotifyType.INFO, _ALERT_LIFETIME_S
        )

    def _title(self, subject: str) -> str:
        label = "" if self.source == "live" else f"{self.source.upper()} "
        return f"{label}{self.clock.airport.icao}: {subject}"


def closest_approach(encounter: Row) -> str:
    vertical_ft = encounter["vertical_ft"]
    in_height = "at unknown heights" if vertical_ft is None else f"and {vertical_ft:,} ft in height"
    names = " and ".join(names_in(encounter))
    return f"{names} were {encounter['horizontal_ft']:,} ft apart {in_height} at their closest approach"
