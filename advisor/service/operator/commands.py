"""The work of `advisor test-alert`, `advisor mute` and `advisor unmute`."""

import asyncio

from advisor.airports.clock import Clock
from advisor.config import Config
from advisor.service.assembly import build_notifier
from advisor.service.doctor.finding import Finding
from advisor.service.operator.alert_request import AlertRequest
from advisor.service.operator.local_socket import NoDaemon, ask_daemon
from advisor.service.operator.mutes import MuteRequest, UnmuteRequest
from advisor.service.payloads.schema import MuteEntry


def try_the_chain(config: Config, request: AlertRequest) -> list[Finding]:
    """Without a daemon it can still try the notices, which it then sends itself."""
    try:
        return [Finding(*found) for found in asyncio.run(ask_daemon(config, "test-alert", request))]
    except NoDaemon as absence:
        findings = [Finding("FAIL", f"{absence}, so the topics and the scope were not tried")]
        return findings + asyncio.run(_send_test_notices(config))


def mute(config: Config, request: MuteRequest) -> MuteEntry:
    return asyncio.run(ask_daemon(config, "mute", request))


def unmute(config: Config, request: UnmuteRequest) -> list[MuteEntry]:
    return asyncio.run(ask_daemon(config, "unmute", request))


async def _send_test_notices(config: Config) -> list[Finding]:
    notifier = build_notifier(config, Clock(config.load_airport()), "live")
    if not notifier:
        return []
    async with notifier.running():
        return await notifier.send_test()
