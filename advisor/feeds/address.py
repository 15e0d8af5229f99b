"""Where a live feed is, and which parser reads it."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from advisor.domain.network import join_url, split_url
from advisor.feeds.beast import BeastParser
from advisor.feeds.formats import LINE_FORMATS
from advisor.feeds.gdl90 import Gdl90Parser
from advisor.feeds.parser import LineParser, Parser

DEFAULT_PORTS = {
    "beast": 30005,
    "avr": 30002,
    "sbs": 30003,
    "uat": 30978,
    "gdl90": 4000,
    "http": 80,
    "https": 443,
}
_NICKNAMES = {"dump1090": "beast://127.0.0.1", "dump978": "uat://127.0.0.1"}


@dataclass(frozen=True)
class FeedAddress:
    format: str
    host: str
    port: int
    # Of an aircraft.json. It may hold a login or a key.
    url: str | None = field(default=None, repr=False)

    @classmethod
    def from_url(cls, url: str) -> "FeedAddress":
        url = _NICKNAMES.get(url.strip().lower(), url.strip())
        on_the_web = url.lower().startswith(("http://", "https://"))
        parts, host, port = split_url(url, "feed", DEFAULT_PORTS, with_path=on_the_web)
        return cls(parts.scheme, host, port, url if on_the_web else None)

    def __str__(self) -> str:
        return join_url(self.format, self.host, self.port) + urlsplit(self.url or "").path

    def new_parser(self) -> Parser:
        if self.format in LINE_FORMATS:
            return LineParser(LINE_FORMATS[self.format])
        return BeastParser() if self.format == "beast" else Gdl90Parser()
