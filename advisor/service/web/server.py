"""The web server that the scope and the history's pages share: its address, its guards and its files."""

import errno
import ipaddress
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from advisor.config import PagesConfig
from advisor.domain.errors import AdvisorError
from advisor.domain.network import join_url, split_url

STATIC = Path(__file__).with_name("static")

# All of these are judgements. The longest request is a note, in which a character may take 12 bytes.
_DEFAULT_HOST = "127.0.0.1"
_DEFAULT_PORT = 8750
_MAX_REQUEST_BYTES = 2**17
_SHUTDOWN_S = 0.5

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
    # Otherwise nginx would hold the scope's events back.
    "X-Accel-Buffering": "no",
}


class WebServer:
    def __init__(self, address: str | None, pages: PagesConfig | None = None) -> None:
        """Takes its port at once. Without an address, any free one will do if the usual is taken."""
        self._socket = _listen(address)
        self._host, port, *_ = self._socket.getsockname()
        self._is_on_loopback = ipaddress.ip_address(self._host).is_loopback
        self.url = join_url("http", self._host, port) + "/"
        self._pages = pages or PagesConfig()
        # Under this address, people elsewhere reach it.
        name = socket.gethostname() if ipaddress.ip_address(self._host).is_unspecified else self._host
        self.public_url = self._pages.url or join_url("http", name, port) + "/"

    @asynccontextmanager
    async def running(self, routes: Iterable[web.AbstractRouteDef]) -> AsyncIterator[None]:
        application = web.Application(middlewares=[self._check_host], client_max_size=_MAX_REQUEST_BYTES)
        application.on_response_prepare.append(_add_headers)
        application.add_routes([*routes, web.static("/static", STATIC, name="static")])
        if self._pages.password:
            # Imported here because its cryptography takes a while to load.
            from advisor.service.web.login import Login

            Login(self._pages, self._pages.password.get_secret_value()).install(application)
        else:
            application.middlewares.append(self._allow_changes_only_here)
            application.add_routes([web.get("/login", _get_no_login)])
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=_SHUTDOWN_S)
        await runner.setup()
        try:
            await web.SockSite(runner, self._socket).start()
            yield
        finally:
            await runner.cleanup()

    @web.middleware
    async def _check_host(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # A page from elsewhere could otherwise reach loopback under a name of its own.
        names = (*_LOOPBACK_NAMES, self._host, urlsplit(self.public_url).hostname)
        if self._is_on_loopback and request.url.host not in names:
            raise web.HTTPForbidden(text="This server answers only as localhost. See --http, and pages.url.")
        return await handler(request)

    @web.middleware
    async def _allow_changes_only_here(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method not in ("GET", "HEAD") and not self._is_from_this_computer(request):
            raise web.HTTPForbidden(
                text="Changing anything needs a password here, and none is set. Set pages.password."
            )
        return await handler(request)

    def _is_from_this_computer(self, request: web.Request) -> bool:
        """What a reverse proxy passes on comes from loopback too, but shows that it is from elsewhere."""
        if (
            not self._is_on_loopback
            or self._pages.url
            or any(name in request.headers for name in _PROXY_HEADERS)
        ):
            return False
        origin = urlsplit(request.headers.get("Origin", self.url))
        return origin.hostname in (*_LOOPBACK_NAMES, self._host)


async def _get_no_login(_: web.Request) -> web.StreamResponse:
    return web.json_response({"logged_in": False})


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _listen(address: str | None) -> socket.socket:
    host, port = _host_and_port(address or _DEFAULT_HOST)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if not address and error.errno == errno.EADDRINUSE:
            return socket.create_server((host, 0))
        raise AdvisorError(
            f"cannot serve on {host}:{port}: {error.strerror}; choose another --http"
        ) from error


def _host_and_port(address: str) -> tuple[str, int]:
    """Reads the value of `--http`, which may be a port, a host, both, or a URL."""
    if address.isdecimal():
        address = f"{_DEFAULT_HOST}:{address}"
    _, host, port = split_url(f"http://{address.removeprefix('http://')}", "--http", {"http": _DEFAULT_PORT})
    return host, port
