"""Decides who may see the pages, and who may change anything through them."""

import base64
import hashlib
import hmac
import time
import warnings
from collections import deque
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp_session
import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from aiohttp_session.cookie_storage import EncryptedCookieStorage

from advisor.config import PagesConfig
from advisor.domain.settings_file import Table
from advisor.domain.units import DAY_S
from advisor.service.web.requests import IS_STRANGER, body_of
from advisor.service.web.templating import render

log = structlog.get_logger()

# All of these are judgements. A screen on a wall should seldom ask again.
_SESSION_S = 365 * DAY_S
# Past this many wrong passwords in a minute, from anywhere, none is tried. Whoever is logged in stays so.
_MOST_GUESSES = 10
_GUESSING_S = 60
# The cost of turning the password into the cookies' key is what scrypt's author advises for a login.
_SCRYPT = {"n": 2**14, "r": 8, "p": 1}

# The library would warn, in the daemon's log, of its own way of naming things.
warnings.filterwarnings("ignore", category=web.NotAppKeyWarning, module="aiohttp_session")


class _Credentials(Table):
    password: str


class Login:
    def __init__(self, pages: PagesConfig, password: str) -> None:
        self._password = password.encode()
        self._is_public = pages.public
        self._guessed_s: deque[float] = deque(maxlen=_MOST_GUESSES)
        # With a key that follows from the password, a login outlasts a restart and ends with the password.
        key = hashlib.scrypt(self._password, salt=b"adsb-advisor sessions", dklen=32, **_SCRYPT)
        self._storage = EncryptedCookieStorage(
            key,
            # A browser shares a host's cookies among its ports, and each airport may have its own password.
            cookie_name=f"advisor-{hashlib.sha256(key).hexdigest()[:2]}",
            max_age=_SESSION_S,
            secure=urlsplit(pages.url or "").scheme == "https",
            samesite="Lax",
        )

    def install(self, application: web.Application) -> None:
        aiohttp_session.setup(application, self._storage)
        application.middlewares.append(self._guard)
        application.add_routes(
            [
                web.get("/login", self._get_login),
                web.post("/login", self._post_login),
                web.post("/logout", self._post_logout),
            ]
        )

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        is_for_all = request.path in ("/login", "/logout") or request.match_info.route.name == "static"
        if is_for_all or await self._is_logged_in(request):
            return await handler(request)
        is_looking = request.method in ("GET", "HEAD")
        if is_looking and (self._is_public or request.path == "/health"):
            request[IS_STRANGER] = not self._is_public
            return await handler(request)
        if is_looking and "text/html" in request.headers.get("Accept", ""):
            page = render("login.html", root="../" * (request.path.count("/") - 1))
            return web.Response(text=page, status=HTTPStatus.UNAUTHORIZED, content_type="text/html")
        raise web.HTTPUnauthorized(text="This needs the password.")

    async def _is_logged_in(self, request: web.Request) -> bool:
        if (await aiohttp_session.get_session(request)).get("logged_in"):
            return True
        # A program gives the password by HTTP's basic scheme, with any user's name.
        scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic":
            return False
        try:
            _, _, password = base64.b64decode(encoded).partition(b":")
        except ValueError:
            return False
        return self._is_right(password)

    def _is_right(self, password: bytes) -> bool:
        if len(self._guessed_s) == _MOST_GUESSES and time.monotonic() - self._guessed_s[0] < _GUESSING_S:
            raise web.HTTPTooManyRequests(text="There were too many wrong passwords. Wait a minute.")
        if hmac.compare_digest(password, self._password):
            return True
        self._guessed_s.append(time.monotonic())
        log.warning("a wrong password was given for the pages")
        return False

    async def _get_login(self, request: web.Request) -> web.StreamResponse:
        return web.json_response({"logged_in": await self._is_logged_in(request)})

    async def _post_login(self, request: web.Request) -> web.StreamResponse:
        if not self._is_right((await body_of(request, _Credentials)).password.encode()):
            raise web.HTTPForbidden(text="That is not the password.")
        (await aiohttp_session.new_session(request))["logged_in"] = True
        return web.Response(status=HTTPStatus.NO_CONTENT)

    async def _post_logout(self, request: web.Request) -> web.StreamResponse:
        await body_of(request, Table)
        (await aiohttp_session.get_session(request)).invalidate()
        return web.Response(status=HTTPStatus.NO_CONTENT)
