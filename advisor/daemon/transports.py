"""The bytes of a feed, over TCP, UDP or HTTP."""

import asyncio
import os
import socket
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, closing, contextmanager

import aiohttp

from advisor.feeds.address import FeedAddress

CONNECT_TIMEOUT_S = 5
# dump1090 sends a heartbeat each minute when it has nothing else.
HEARTBEAT_TIMEOUT_S = 75
MAX_RESPONSE_BYTES = 8 * 2**20
_READ_BYTES = 16_384
_POLL_EVERY_S = 0.5
# A receiver that lost its power is noticed within 6 s, not after the heartbeat's minute.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 3, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3}

Stream = AsyncGenerator[bytes, None]


class FeedFailure(Exception):
    """Why a feed ended, in a few words."""


async def open_feed(address: FeedAddress) -> Stream:
    """An empty item once connected, then data: for aircraft.json, a whole file. It ends only by failing."""
    transport = _polled if address.url else _datagrams if address.format == "gdl90" else _connected
    with explained():
        async with aclosing(transport(address)) as stream:
            async for data in stream:
                yield data


@contextmanager
def explained() -> Iterator[None]:
    """Never with the URL, which may hold a login."""
    try:
        yield
    except TimeoutError:
        raise FeedFailure("no answer") from None
    except aiohttp.ClientResponseError as error:
        raise FeedFailure(
            f"HTTP status {error.status}" if error.status != 400 else "not a web server"
        ) from None
    except aiohttp.ClientSSLError:
        raise FeedFailure("TLS failed; check the certificate and the port") from None
    except (OSError, aiohttp.ClientError) as error:
        number, words = getattr(error, "errno", None) or 0, getattr(error, "strerror", None)
        raise FeedFailure(os.strerror(number) if number > 0 else words or type(error).__name__) from None


async def fetch(session: aiohttp.ClientSession, url: str) -> bytes:
    body = bytearray()
    async with session.get(
        url, raise_for_status=True, timeout=aiohttp.ClientTimeout(CONNECT_TIMEOUT_S)
    ) as response:
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > MAX_RESPONSE_BYTES:
                raise FeedFailure(f"an answer of over {MAX_RESPONSE_BYTES >> 20} MiB")
    return bytes(body)


async def _connected(address: FeedAddress) -> Stream:
    async with asyncio.timeout(CONNECT_TIMEOUT_S):
        reader, writer = await asyncio.open_connection(address.host, address.port)
    with closing(writer):
        connection = writer.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in _KEEP_ALIVE.keys() & vars(socket):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEP_ALIVE[name])
        yield b""
        while data := await asyncio.wait_for(reader.read(_READ_BYTES), HEARTBEAT_TIMEOUT_S):
            yield data
    raise FeedFailure("the receiver closed the connection")


async def _datagrams(address: FeedAddress) -> Stream:
    with socket.socket(
        socket.AF_INET6 if ":" in address.host else socket.AF_INET, socket.SOCK_DGRAM
    ) as listener:
        listener.setblocking(False)
        listener.bind((address.host, address.port))
        yield b""
        while True:
            yield await asyncio.get_running_loop().sock_recv(listener, 65_535)


async def _polled(address: FeedAddress) -> Stream:
    async with aiohttp.ClientSession() as session:
        body = await fetch(session, address.url or "")
        yield b""
        while True:
            yield body
            await asyncio.sleep(_POLL_EVERY_S)
            body = await fetch(session, address.url or "")
