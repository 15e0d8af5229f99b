"""Counts how often the advisor cries wolf on a day whose pilots all keep apart."""

from collections import Counter
from dataclasses import dataclass, replace

from advisor.engine.runner import Engine, no_scene
from advisor.feeds.ticks import into_ticks
from advisor.lab.alerts.sightings import refuse_failure
from advisor.synthetic.faults import RECEPTIONS, Reception
from advisor.synthetic.traffic import Traffic
from advisor.synthetic.truth import conflicts_among, flight_hours

# A judgement: a busy day. KBTP has 5 flights an hour, in the hours in which it has any.
FLIGHTS_PER_HOUR = 12


@dataclass(frozen=True, kw_only=True)
class DayScore:
    """The row of one reception. The rates are of false alerts of each kind, for each flight hour."""

    reception: Reception
    flight_hours: float
    airborne: float
    runway: float
    intent: float


def play_day(engine: Engine, traffic: Traffic, reception: Reception) -> DayScore:
    """An alert is false unless its pair is in conflict at some time, as sequenced flights hardly are."""
    in_conflict = conflicts_among(traffic.flights, engine.settings).conflict_s
    false_alerts: Counter[str] = Counter()
    heard = replace(traffic, faults=RECEPTIONS[reception])
    for step in engine.run(into_ticks(heard.frames()), no_scene):
        refuse_failure(model_error=step.model_error, risk_error=step.risk_error)
        for alert in step.alert_changes:
            if alert.state == "raised" and heard.flights_behind(alert.aircraft) not in in_conflict:
                false_alerts[alert.kind] += 1
    hours = flight_hours(traffic.flights)
    return DayScore(
        reception=reception,
        flight_hours=hours,
        airborne=false_alerts["airborne"] / hours,
        runway=false_alerts["runway"] / hours,
        intent=false_alerts["intent"] / hours,
    )
