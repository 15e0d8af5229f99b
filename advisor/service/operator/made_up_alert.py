"""The alert of `advisor test-alert`. It is added to what is published, and no sink ever sees it."""

from dataclasses import replace

import numpy as np

from advisor.conflicts.policy import LIFETIME_S, REFRESH_S
from advisor.domain.alert import Alert, AlertLevel, Approach, ClearReason
from advisor.domain.event import Event
from advisor.engine.step import Step
from advisor.service.operator.alert_request import AlertRequest

# No aircraft has these addresses, which are meant to read as TEST01 and TEST02.
_IDS = ("~7e5701", "~7e5702")
_TEXT = "TEST, this is only a test of the alerts, there is no conflict"


class MadeUpAlert:
    def __init__(self) -> None:
        # It is None again once the test is over.
        self.request: AlertRequest | None = None
        self._alert: Alert | None = None
        self._ticks = 0

    def added_to(self, step: Step) -> Step:
        if not self.request:
            return step
        if self._ticks >= self.request.seconds:
            return replace(step, alert_changes=(*step.alert_changes, *self.clear(step.time_s, "resolved")))
        if self._alert:
            alert = self._alert._replace(
                state="updated", time_s=step.time_s, expires_s=step.time_s + LIFETIME_S
            )
        else:
            alert = _raised(step, self.request.level)
            x_m, y_m = step.airport.centre_m.tolist()
            event = Event(step.time_s, "test", id=_IDS[0], callsign="TEST", text=_TEXT, place_m=(x_m, y_m))
            step = replace(step, events=(*step.events, event))
        changes = (alert,) if self._ticks % REFRESH_S == 0 else ()
        self._alert = alert
        self._ticks += 1
        return replace(step, alerts=(*step.alerts, alert), alert_changes=(*step.alert_changes, *changes))

    def clear(self, time_s: int, reason: ClearReason) -> list[Alert]:
        """Ends the test, and gives its clearing if it had begun."""
        alert = self._alert
        self._alert = None
        self._ticks = 0
        self.request = None
        return [alert._replace(state="cleared", time_s=time_s, reason=reason)] if alert else []


def _raised(step: Step, level: AlertLevel) -> Alert:
    at_the_field_m = np.array([*step.airport.centre_m, np.nan])
    return Alert(
        alert_id=f"{step.time_s}-test",
        time_s=step.time_s,
        state="raised",
        kind="intent" if level == "advisory" else "airborne",
        level=level,
        aircraft=_IDS,
        probability=1.0,
        time_to_conflict_s=0,
        expires_s=step.time_s + LIFETIME_S,
        text=_TEXT,
        closest=Approach(step.time_s, at_the_field_m, horizontal_m=np.nan, vertical_m=np.nan),
        data_age_s=0.0,
        is_test=True,
    )
