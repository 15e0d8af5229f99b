"""Reads a request that changes something, and refuses one that another site may have sent."""

from typing import TypeVar
from urllib.parse import urlsplit

import orjson
from aiohttp import web

from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import Table, checked

_Body = TypeVar("_Body", bound=Table)
# It is true of a request whose sender may not see the pages. Only `/health` then answers, and says the least.
IS_STRANGER = web.RequestKey("is_stranger", bool)


async def body_of(request: web.Request, kind: type[_Body]) -> _Body:
    if _is_from_another_site(request):
        raise web.HTTPForbidden(text="Only this server's own pages can change anything.")
    # A browser sends this type to another site only if that site agrees, which this server never does.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send application/json.")
    try:
        return checked(orjson.loads(await request.read()), kind, origin="The request")
    except orjson.JSONDecodeError:
        raise web.HTTPBadRequest(text=f"Expected some of {', '.join(kind.model_fields)}.") from None
    except AdvisorError as error:
        raise web.HTTPBadRequest(text=str(error)) from None


def _is_from_another_site(request: web.Request) -> bool:
    # A browser states this over TLS and on loopback. It still holds behind a proxy that changes the host.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    own_host = request.headers.get("X-Forwarded-Host", request.host)
    return origin is not None and urlsplit(origin).netloc != own_host
