"""The work of `advisor serve` and of `advisor export`."""

import asyncio
from pathlib import Path

import structlog
from aiohttp import web

from advisor.config import OFF, Config
from advisor.domain.errors import AdvisorError
from advisor.history.encounters.archive import read_encounter
from advisor.history.listing import other_airports
from advisor.history.opening import required_database
from advisor.results.files import check_name, check_outputs, write_page
from advisor.service.assembly import run_until_signalled
from advisor.service.web.encounter_page import offline_page
from advisor.service.web.history import HistoryPages
from advisor.service.web.server import WebServer

log = structlog.get_logger()


def serve_history(config: Config) -> None:
    """Serves until Ctrl-C or SIGTERM."""
    if config.http == OFF:
        raise AdvisorError("the settings turn the pages off; give an address with --http")
    airport = config.load_airport()
    database = required_database(config)
    # This also shows now, and not at the first request, that the database cannot be opened.
    if others := other_airports(database, airport):
        log.info(f"serving {airport.icao}; --airport gives the encounters of {', '.join(others)}")
    pages = HistoryPages(database, airport, has_scope=False)
    server = WebServer(config.http, config.pages)

    async def to_the_list(_: web.Request) -> web.StreamResponse:
        raise web.HTTPFound("encounters")

    async def serve(stop: asyncio.Event) -> None:
        async with server.running([web.get("/", to_the_list), *pages.routes()]):
            log.info(f"the encounters are at {server.url}encounters")
            await stop.wait()

    run_until_signalled(serve)


def export_encounter(config: Config, id: str, out: Path, *, pseudonyms: bool) -> None:
    database = required_database(config)
    check_name(out, ".html", ".htm")
    if str(out) != "-":
        check_outputs([database.file] if database.file else [], out)
    write_page(out, offline_page(read_encounter(database, id), config.load_airport(), pseudonyms=pseudonyms))
