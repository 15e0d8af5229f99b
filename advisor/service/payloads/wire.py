"""Gives each payload its topic and its way of delivery, and writes it as bytes."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import orjson

from advisor.domain.airport import Airport
from advisor.domain.alert import LEVELS, AlertLevel
from advisor.domain.event import Event
from advisor.domain.messages import Source
from advisor.domain.scene import Scene
from advisor.engine.step import Step
from advisor.service.payloads.builder import PayloadBuilder
from advisor.service.payloads.candidates import Candidates
from advisor.service.payloads.schema import (
    LIVE_ROOT,
    REPLAY_ROOT,
    AlertPayload,
    HealthPayload,
    PredictionPayload,
    TrafficPayload,
)

Level = Literal["none", "unknown"] | AlertLevel


def as_json(value: object) -> bytes:
    """Writes a payload, or anything that holds payloads."""
    return orjson.dumps(value, default=_already_written, option=orjson.OPT_SERIALIZE_NUMPY)


def _already_written(candidates: Candidates) -> orjson.Fragment:
    return orjson.Fragment(candidates.json)


class Publication(NamedTuple):
    """One MQTT message."""

    topic: str
    payload: Mapping[str, Any] | str
    qos: int = 0
    retain: bool = False

    def body(self) -> bytes:
        """Gives the payload as the broker gets it."""
        if isinstance(self.payload, str):
            return self.payload.encode()
        return as_json(self.payload)

    def line(self) -> bytes:
        """Gives the topic and the payload as `--jsonl` writes them."""
        return as_json({"topic": self.topic, "payload": self.payload}) + b"\n"


class TickPublications(list[Publication]):
    """A tick's messages in the order of sending. The scope also needs them by kind, and their scene."""

    def __init__(
        self,
        publications: Iterable[Publication],
        alert_changes: list[AlertPayload],
        traffic: TrafficPayload,
        predictions: list[PredictionPayload],
        scene: Scene,
    ) -> None:
        super().__init__(publications)
        self.alert_changes = alert_changes
        self.traffic = traffic
        self.predictions = predictions
        self.scene = scene


class Wire:
    """The topics of one airport and one source of traffic."""

    def __init__(self, airport: Airport, source: Source) -> None:
        self.source: Source = source
        self.icao = airport.icao
        self.payloads = PayloadBuilder(airport, source)
        root = LIVE_ROOT if source == "live" else REPLAY_ROOT
        self.prefix = f"{root}/{airport.icao}"

    def status(self, word: Literal["online", "offline"]) -> Publication:
        return Publication(f"{self.prefix}/status", word, qos=1, retain=True)

    def probe(self, time_s: int) -> Publication:
        """Gives the message that `doctor` publishes to see whether the broker allows it."""
        return Publication(f"{self.prefix}/doctor", self.payloads.envelope(time_s), qos=1)

    def health(self, payload: HealthPayload) -> Publication:
        return Publication(f"{self.prefix}/health", payload, retain=True)

    def alert(self, payload: AlertPayload) -> Publication:
        return Publication(f"{self.prefix}/alerts", payload, qos=1)

    def level(self, word: Level) -> Publication:
        return Publication(f"{self.prefix}/level", word)

    def event(self, event: Event) -> Publication:
        return Publication(f"{self.prefix}/events", self.payloads.event(event), qos=1)

    def step(self, step: Step, *, receiving: bool) -> TickPublications:
        """Gives all that is published at a tick, with the alerts first because they are the most urgent."""
        alert_changes = self.payloads.alerts(step.alert_changes)
        traffic = self.payloads.traffic(step, receiving=receiving)
        predictions = self.payloads.predictions(step.time_s, step.forecasts)

        publications = [self.alert(change) for change in alert_changes]
        publications += map(self.event, step.events)
        publications.append(self.level(_level_of(step)))
        publications.append(Publication(f"{self.prefix}/traffic", traffic))
        for prediction in predictions:
            publications.append(Publication(f"{self.prefix}/predictions/{prediction['id']}", prediction))
        return TickPublications(
            publications,
            alert_changes=alert_changes,
            traffic=traffic,
            predictions=predictions,
            scene=step.scene,
        )


def _level_of(step: Step) -> Level:
    """A test is told while blind too, so that a horn can be tried before the receiver is there."""
    is_blind = step.tick.listening is False
    levels = {alert.level for alert in step.alerts if alert.is_test or not is_blind}
    if levels:
        return max(levels, key=LEVELS.index)
    return "unknown" if is_blind else "none"
