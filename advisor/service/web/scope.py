"""Serves the scope, health and metrics. Each browser gets the newest state, at its own pace."""

import asyncio
import io
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import TYPE_CHECKING

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from advisor.config import PagesConfig
from advisor.domain.airport import Airport
from advisor.feeds.writing.geojson import GeoJsonWriter
from advisor.service.payloads.geojson import prediction_features
from advisor.service.payloads.schema import AlertPayload, HealthPayload
from advisor.service.payloads.wire import TickPublications, as_json
from advisor.service.web.controls import Command, Controls
from advisor.service.web.metrics import Metrics
from advisor.service.web.picture import Picture
from advisor.service.web.requests import IS_STRANGER, body_of
from advisor.service.web.server import STATIC, WebServer

if TYPE_CHECKING:
    from advisor.service.web.history import HistoryPages

# All of these are judgements.
_MAX_BROWSERS = 50
# A browser that takes nothing for this long is cut off.
_STALLED_S = 10
# A browser is told of a change no sooner than this after the last, and of the status at least this often.
_LEAST_PAUSE_S = 0.08
_STATUS_EVERY_S = 0.5


class Scope:
    def __init__(
        self,
        airport: Airport,
        address: str | None,
        controls: Controls | None = None,
        history: "HistoryPages | None" = None,
        pages: PagesConfig | None = None,
    ) -> None:
        """Takes its port at once. Only a replay has `controls`, and only the daemon serves the `history`."""
        self._controls = controls
        self._history = history
        self._picture = Picture(airport, controls, has_history=history is not None)
        self._metrics = Metrics(self._picture, airport.icao)
        self.browsers = 0
        self._is_closing = False
        self._server = WebServer(address, pages)
        self.url = self._server.url
        self.public_url = self._server.public_url
        # The daemon adds those of its mutes.
        self.further_routes: list[web.RouteDef] = []

    def show_tick(self, tick: TickPublications) -> None:
        self._picture.update(tick)
        self.count_alerts(tick.alert_changes)

    def show_health(self, health: HealthPayload) -> None:
        self._picture.update_health(health)

    def count_alerts(self, changes: Sequence[AlertPayload]) -> None:
        for alert in changes:
            if alert["state"] == "raised" and not alert["test"]:
                self._metrics.alerts_raised[alert["kind"]] += 1

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        routes = [
            web.get("/", self._get_page),
            web.get("/events", self._get_events),
            web.get("/health", self._get_health),
            web.get("/metrics", self._get_metrics),
            web.get("/predictions.geojson", self._get_predictions),
            web.post("/control", self._post_control),
            *(self._history.routes() if self._history else ()),
            *self.further_routes,
        ]
        async with self._server.running(routes):
            try:
                yield
            finally:
                self._is_closing = True
                self._picture.wake()

    async def _get_page(self, _: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _get_health(self, request: web.Request) -> web.StreamResponse:
        health = self._picture.health or {"state": "blind", "problems": ["starting"]}
        status = HTTPStatus.SERVICE_UNAVAILABLE if health["state"] in ("blind", "stopped") else HTTPStatus.OK
        told = {"state": health["state"]} if request.get(IS_STRANGER) else health
        return web.Response(body=as_json(told), status=status, content_type="application/json")

    async def _get_metrics(self, _: web.Request) -> web.StreamResponse:
        return web.Response(body=self._metrics.text(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _get_predictions(self, _: web.Request) -> web.StreamResponse:
        body = io.BytesIO()
        writer = GeoJsonWriter(body)
        writer.add(prediction_features(self._picture.predictions))
        writer.finish()
        return web.Response(body=body.getvalue(), content_type="application/geo+json")

    async def _post_control(self, request: web.Request) -> web.StreamResponse:
        if not self._controls:
            raise web.HTTPConflict(text="Only a replay can be controlled.")
        self._controls.obey(await body_of(request, Command))
        self._picture.wake()
        return web.Response(status=HTTPStatus.NO_CONTENT)

    async def _get_events(self, request: web.Request) -> web.StreamResponse:
        if self.browsers >= _MAX_BROWSERS:
            raise web.HTTPServiceUnavailable(text=f"At most {_MAX_BROWSERS} browsers.")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._count_browsers(+1)
        try:
            await response.prepare(request)
            await self._stream_events(response)
        except (TimeoutError, ConnectionError):
            if request.transport:
                request.transport.abort()
        finally:
            self._count_browsers(-1)
        return response

    async def _stream_events(self, response: web.StreamResponse) -> None:
        """Sends the newest state after each change, so a slow browser misses ticks and holds up nothing."""
        picture = self._picture
        # This asks the browser to connect again a second after it loses the stream.
        await response.write(b"retry: 1000\n" + picture.airport_event())
        told_ticks = 0
        while True:
            # These are read before the write, so that a change during it is not missed.
            changed = picture.changed
            is_last = self._is_closing
            events = picture.status_event()
            if told_ticks != picture.ticks:
                told_ticks = picture.ticks
                events = picture.tick_event() + events
            await asyncio.wait_for(response.write(events), _STALLED_S)
            if is_last:
                return
            await asyncio.sleep(_LEAST_PAUSE_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _STATUS_EVERY_S)

    def _count_browsers(self, change: int) -> None:
        self.browsers += change
        if self._controls:
            self._controls.viewers = self.browsers
