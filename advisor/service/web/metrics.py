"""The latest health and traffic, in Prometheus's form."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from advisor.domain.alert import AlertKind
from advisor.domain.health import WORKING_FEED_STATES, FeedHealth, ForecastError, Health, HealthState
from advisor.domain.units import FOOT_M
from advisor.service.web.picture import Picture


class Metrics(Collector):
    def __init__(self, picture: Picture, icao: str) -> None:
        self.alerts_raised = Counter[str]()
        self._picture = picture
        self._icao = icao
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield self._single("ticks_total", "Ticks.", self._picture.ticks)
        raised = {kind: self.alerts_raised[kind] for kind in get_args(AlertKind)}
        yield self._labelled("alerts_total", "Alerts raised.", "kind", raised)
        if traffic := self._picture.traffic:
            yield self._single("aircraft", "Aircraft tracked.", len(traffic["aircraft"]))
            yield self._single(
                "active_alerts",
                "Alerts that are on.",
                sum(not alert["test"] for alert in traffic["active_alerts"]),
            )
        if health := self._picture.health:
            yield from self._of_health(health)
            yield from self._of_feeds(health["feeds"])
            yield self._of_forecasts(health["forecast_error"])

    def _of_health(self, health: Health) -> Iterator[Metric]:
        states = {state: state == health["state"] for state in get_args(HealthState)}
        yield self._labelled("health", "1 for the present state.", "state", states)
        tick_s = None if health["tick_ms"] is None else health["tick_ms"] / 1000
        yield self._single("tick_seconds", "The last tick's duration.", tick_s)
        yield self._single("skipped_ticks_total", "Ticks left out for being late.", health["skipped_ticks"])
        yield self._labelled("drops_total", "Losses.", "cause", health["drops"])

    def _of_feeds(self, feeds: Sequence[FeedHealth]) -> Iterator[Metric]:
        working = {feed["name"]: feed["state"] in WORKING_FEED_STATES for feed in feeds}
        yield self._labelled("feed_up", "1 while it is alive.", "feed", working)
        ages_s = {feed["name"]: feed["age_s"] for feed in feeds}
        yield self._labelled("feed_age_seconds", "Since its last message.", "feed", ages_s)
        messages = {feed["name"]: feed["messages"] for feed in feeds}
        yield self._labelled("feed_messages_total", "Messages read.", "feed", messages)

    def _of_forecasts(self, errors: Sequence[ForecastError]) -> Metric:
        metric = _family("forecast_error_meters", "The mean error 60 s ahead.", ["zone", "path"])
        for error in errors:
            metric.add_metric([self._icao, error["zone"], "likeliest"], error["likeliest_ft"] * FOOT_M)
            metric.add_metric([self._icao, error["zone"], "best"], error["best_ft"] * FOOT_M)
            metric.add_metric(
                [self._icao, error["zone"], "straight_line"], error["straight_line_ft"] * FOOT_M
            )
        return metric

    def _single(self, name: str, meaning: str, value: float | None) -> Metric:
        metric = _family(name, meaning, [])
        if value is not None:
            metric.add_metric([self._icao], value)
        return metric

    def _labelled(self, name: str, meaning: str, label: str, values: Mapping[str, float | None]) -> Metric:
        metric = _family(name, meaning, [label])
        for label_value, value in values.items():
            if value is not None:
                metric.add_metric([self._icao, label_value], value)
        return metric


def _family(name: str, meaning: str, labels: Sequence[str]) -> CounterMetricFamily | GaugeMetricFamily:
    """By Prometheus's convention, a name that ends in `_total` is a counter's."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    return kind(f"advisor_{name}", meaning, labels=["airport", *labels])
