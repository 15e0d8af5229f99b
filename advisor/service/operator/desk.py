"""Answers an operator's requests. The scope and the daemon's local socket both serve them."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog
from aiohttp import web

from advisor.domain.errors import AdvisorError
from advisor.service.doctor.finding import Finding
from advisor.service.operator.alert_request import AlertRequest
from advisor.service.operator.made_up_alert import MadeUpAlert
from advisor.service.operator.mutes import MuteBoard, MuteRequest, UnmuteRequest
from advisor.service.outlets import Outlets
from advisor.service.payloads.builder import mute_entry
from advisor.service.web.requests import body_of

log = structlog.get_logger()

# A judgement: a broker that denies a topic has been noticed by then.
_LEAST_WAIT_S = 6
# A test has this much longer than its length to be over.
_SLACK_S = 3

SendTestNotices = Callable[[], Awaitable[list[Finding]]]


class Desk:
    def __init__(
        self, outlets: Outlets, mutes: MuteBoard, alert: MadeUpAlert, send_notices: SendTestNotices | None
    ) -> None:
        self._outlets = outlets
        self._mutes = mutes
        self._alert = alert
        self._send_notices = send_notices

    def mute_routes(self) -> list[web.RouteDef]:
        return [web.post("/mute", self._post_mute), web.post("/unmute", self._post_unmute)]

    def routes(self) -> list[web.RouteDef]:
        return [*self.mute_routes(), web.post("/test-alert", self._post_test)]

    async def _post_mute(self, request: web.Request) -> web.StreamResponse:
        wanted = await body_of(request, MuteRequest)
        try:
            return web.json_response(mute_entry(self._mutes.add(wanted, int(time.time()))))
        except AdvisorError as error:
            raise web.HTTPBadRequest(text=str(error)) from None

    async def _post_unmute(self, request: web.Request) -> web.StreamResponse:
        lifted = self._mutes.lift(await body_of(request, UnmuteRequest))
        return web.json_response([mute_entry(mute) for mute in lifted])

    async def _post_test(self, request: web.Request) -> web.StreamResponse:
        """Answers when the test is over, with a finding for each link of the chain."""
        wanted = await body_of(request, AlertRequest)
        if self._alert.request:
            raise web.HTTPConflict(text="a test is on already")
        if not self._outlets.has_ticked:
            raise web.HTTPServiceUnavailable(text="the daemon is still warming up; try again in a moment")
        log.info("test alert", level=wanted.level, seconds=wanted.seconds)
        self._alert.request = wanted
        notices = asyncio.ensure_future(self._send_notices()) if self._send_notices else None
        await asyncio.sleep(max(wanted.seconds + _SLACK_S, _LEAST_WAIT_S))
        findings = [self._examine_topics(), self._examine_scope()]
        findings += await notices if notices else [Finding("note", "there is no [[notify]] rule")]
        if self._outlets.is_blind:
            findings.append(
                Finding("note", "the advisor is blind, so no real alert would come; see `advisor doctor`")
            )
        return web.json_response(findings)

    def _examine_topics(self) -> Finding:
        mqtt = self._outlets.mqtt
        if not mqtt or not mqtt.connected:
            return Finding("FAIL", (mqtt and mqtt.problem) or "the broker is not connected")
        if mqtt.denial:
            return Finding("FAIL", mqtt.denial)
        return Finding("ok", f"the broker took alerts, events and level under {self._outlets.wire.prefix}/")

    def _examine_scope(self) -> Finding:
        scope = self._outlets.scope
        if not scope:
            return Finding("note", "the scope is turned off")
        if not scope.browsers:
            return Finding("note", f"no browser had the scope open at {scope.url}")
        return Finding(
            "ok", f"the scope showed it, and spoke it where the voice is on; browsers: {scope.browsers}"
        )
