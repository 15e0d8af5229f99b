"""Draws in a terminal what a subscriber has heard: a board for each airport, and a line for each alert."""

import asyncio
import time
from collections.abc import AsyncIterator, Container, Sequence
from contextlib import asynccontextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from advisor.cli.terminal import plain
from advisor.service.mqtt.broker import Broker
from advisor.service.mqtt.subscriber import AirportState, Subscriber
from advisor.service.payloads.schema import REPLAY_ROOT, AircraftEntry, AlertPayload, HealthPayload

# All of these are judgements. Traffic that is older than this is hidden.
_STALE_S = 5
_REDRAW_EVERY_S = 0.25
# Where the output is no terminal, the boards are printed after the first time, and then at the second.
_FIRST_PRINT_S = 2
_PRINT_EVERY_S = 10

_BAD = "bold white on red"
_NOTICE = "bold black on yellow"
_HEALTH_STYLES = {"ok": "green", "blind": _BAD}
# The most urgent level comes first.
_LEVEL_STYLES = {"warning": _BAD, "caution": _NOTICE, "advisory": "cyan"}


class Watcher:
    """Subscribes to a broker, and keeps the terminal up to date."""

    def __init__(self, broker: Broker, *, stderr: bool = False) -> None:
        self._console = Console(stderr=stderr)
        self._subscriber = Subscriber(broker, on_alert=self._print_alert)

    async def run(self, stop: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as group:
            listening = group.create_task(self._subscriber.run())
            drawing = group.create_task(self._draw())
            await stop.wait()
            listening.cancel()
            drawing.cancel()

    @asynccontextmanager
    async def subscribed(self) -> AsyncIterator[None]:
        """Watches while the context lasts. It begins only when the broker has taken the subscription."""
        stop = asyncio.Event()
        watching = asyncio.create_task(self.run(stop))
        try:
            await self._subscriber.has_subscribed.wait()
            yield
        finally:
            stop.set()
            await watching

    def _print_alert(self, alert: AlertPayload) -> None:
        label = "" if alert["source"] == "live" else f"[{alert['source']}] "
        if alert.get("test"):
            label += "[test] "
        self._console.print(plain(label) + _alert_line(alert), soft_wrap=not self._console.is_terminal)

    async def _draw(self) -> None:
        if self._console.is_terminal:
            with Live(console=self._console, auto_refresh=False, transient=True) as live:
                while True:
                    live.update(self._screen(), refresh=True)
                    await asyncio.sleep(_REDRAW_EVERY_S)
        await asyncio.sleep(_FIRST_PRINT_S)
        while True:
            self._console.print(self._screen())
            await asyncio.sleep(_PRINT_EVERY_S)

    def _screen(self) -> RenderableType:
        subscriber = self._subscriber
        if subscriber.problem:
            return plain(f"NOT CONNECTED: {subscriber.problem}", _BAD)
        parts: list[RenderableType] = []
        for airport in sorted(subscriber.airports.values(), key=lambda state: (state.offline, state.prefix)):
            is_ended_replay = airport.offline and airport.prefix.startswith(REPLAY_ROOT)
            if not is_ended_replay:
                parts += ["", draw_board(airport)]
        if not parts:
            return plain(f"Waiting for an advisor to publish on {subscriber.broker}")
        return Group(*parts)


def draw_board(airport: AirportState) -> RenderableType:
    title = plain(airport.prefix + "  ", "bold")
    latest = airport.traffic or airport.health
    if latest and latest["source"] != "live":
        title.append(f" {latest['source'].upper()} TRAFFIC ", "bold white on blue")
    if airport.offline:
        return Group(title, plain(" OFFLINE: the advisor is not running ", _BAD))
    traffic = airport.traffic
    if not traffic or time.monotonic() - airport.traffic_at_s > _STALE_S:
        return Group(title, plain(f" NO DATA: no traffic message in the last {_STALE_S} s ", _BAD))

    if traffic["runway_in_use"]:
        title.append(plain(f"  runway {traffic['runway_in_use']} in use"))
    alerts = traffic["active_alerts"]
    alerted = {id for alert in alerts if alert["kind"] != "intent" for id in alert["aircraft"]}
    return Group(
        title,
        *_health_lines(airport.health),
        *(plain(f"EMERGENCY {event['text']}", _BAD) for event in traffic.get("emergencies", ())),
        *(plain(f"MUTED {mute['text']}", "blue") for mute in traffic.get("mutes", ())),
        *(_alert_line(alert) for alert in _worth_showing(alerts)),
        _aircraft_table(traffic["aircraft"], alerted),
    )


def _worth_showing(alerts: Sequence[AlertPayload]) -> list[AlertPayload]:
    """Puts the most urgent first, and leaves out the intent alert of a pair that has a more urgent one."""
    urgent_pairs = [alert["aircraft"] for alert in alerts if alert["kind"] != "intent"]
    shown = [alert for alert in alerts if alert["kind"] != "intent" or alert["aircraft"] not in urgent_pairs]
    return sorted(shown, key=lambda alert: list(_LEVEL_STYLES).index(alert["level"]))


def _alert_line(alert: AlertPayload) -> Text:
    if alert["state"] == "cleared":
        pair = " and ".join(alert["aircraft"])
        return plain(f"CLEARED {alert['kind']} alert ({alert['reason']}): {pair}", "dim")
    text = f"{alert['level'].upper()} {alert['kind']} alert: {alert['text']} ({alert['probability']:.0%})"
    return plain(text, _LEVEL_STYLES[alert["level"]])


def _health_lines(health: HealthPayload | None) -> list[Text]:
    if not health:
        return []
    state = plain(f" {health['state'].upper()} ", _HEALTH_STYLES.get(health["state"], _NOTICE))
    model = plain(f" {health['model']} on {health['device']}", "dim")
    return [state + model, *(plain(problem, "yellow") for problem in health["problems"])]


def _aircraft_table(entries: Sequence[AircraftEntry], alerted: Container[str]) -> Table:
    table = Table("id", "callsign", "leg", box=None, header_style="bold underline", pad_edge=False)
    for name in ("height ft", "kt", "track", "age s"):
        table.add_column(name, justify="right")
    table.add_column("forecast")

    def most_important_first(aircraft: AircraftEntry) -> tuple[bool, bool, str]:
        """A terminal cuts off the end, so aircraft in an alert come first, and then those in the pattern."""
        return aircraft["id"] not in alerted, aircraft["leg"] in ("transit", "ground"), aircraft["id"]

    for aircraft in sorted(entries, key=most_important_first):
        cells = (
            aircraft["id"],
            aircraft["callsign"],
            f"{aircraft['leg']} {aircraft['runway'] or ''}",
            aircraft["height_ft"],
            aircraft["speed_kt"],
            aircraft["track_deg"],
            round(aircraft["age_s"]),
            aircraft["forecaster"],
        )
        style = "bold yellow" if aircraft["id"] in alerted else ""
        table.add_row(*(plain("-" if cell is None else str(cell)) for cell in cells), style=style)
    return table
