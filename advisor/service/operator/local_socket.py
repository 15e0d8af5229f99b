"""The way from a command to the daemon: a socket in the airport's folder, which only its owner can use."""

import errno
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, get_args

import aiohttp
import structlog
from aiohttp import web

from advisor.config import Config
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.domain.settings_file import Table

log = structlog.get_logger()

_SOCKET = "daemon.sock"
_OWNER_ONLY = 0o600
# Both are judgements. The first is longer than any test alert.
_PATIENCE = aiohttp.ClientTimeout(total=120)
_SHUTDOWN_S = 0.5


class NoDaemon(AdvisorError):
    """None is running with this data folder."""


@asynccontextmanager
async def serving_commands(folder: Path, routes: Iterable[web.RouteDef]) -> AsyncIterator[None]:
    """The caller must hold the folder's lock, since a socket that is found there is replaced."""
    application = web.Application()
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=_SHUTDOWN_S)
    await runner.setup()
    try:
        with _short_path(folder) as path:
            await web.UnixSite(runner, path).start()
        (folder / _SOCKET).chmod(_OWNER_ONLY)
    except OSError as error:
        # Alerts matter more than commands.
        log.warning(f"`advisor mute` and `advisor test-alert` will not work: {folder}: {error.strerror}")
    try:
        yield
    finally:
        await runner.cleanup()
        with suppress(OSError):
            (folder / _SOCKET).unlink()


async def ask_daemon(config: Config, command: str, request: Table) -> Any:
    """Gives the answer of the configured airport's daemon. Where no airport is set, the only one will do."""
    icao = config.load_airport().icao
    folders = [config.storage.folder_of(icao, source) for source in get_args(Source)]
    if "airport" not in config.model_fields_set:
        running = [path.parent for path in config.storage.root.glob(f"*/{_SOCKET}")]
        folders += running if len(running) == 1 else []
    for folder in folders:
        try:
            return await _ask(folder, command, request)
        except TimeoutError:
            raise AdvisorError("the daemon does not answer") from None
        except OSError as error:
            if error.errno == errno.EACCES:
                raise AdvisorError(f"{folder} belongs to another user; run this as the daemon's") from None
        except aiohttp.ClientError:
            raise AdvisorError("the daemon stopped before it answered") from None
    raise NoDaemon(f"no daemon is running for {icao} with the data folder {config.storage.root}")


async def _ask(folder: Path, command: str, request: Table) -> Any:
    with _short_path(folder) as path:
        async with (
            aiohttp.ClientSession(connector=aiohttp.UnixConnector(path), timeout=_PATIENCE) as session,
            session.post(f"http://daemon/{command}", json=request.model_dump()) as answer,
        ):
            if not answer.ok:
                raise AdvisorError(await answer.text())
            return await answer.json()


@contextmanager
def _short_path(folder: Path) -> Iterator[str]:
    """A socket's path may have only 107 bytes, and a data folder's may be longer."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{_SOCKET}"
    finally:
        os.close(descriptor)
