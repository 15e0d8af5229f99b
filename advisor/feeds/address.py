"""Where a live feed is, and which parser reads it."""

from dataclasses import dataclass

from advisor.domain.network import join_url, split_url
from advisor.feeds.avr import read_avr
from advisor.feeds.beast import BeastParser
from advisor.feeds.parser import LineParser, Parser
from advisor.feeds.sbs import read_sbs

_DEFAULT_PORTS = {"beast": 30005, "avr": 30002, "sbs": 30003}


@dataclass(frozen=True)
class FeedAddress:
    format: str
    host: str
    port: int

    @classmethod
    def from_url(cls, url: str) -> "FeedAddress":
        url = "beast://127.0.0.1" if url.strip().lower() == "dump1090" else url
        parts, host, port = split_url(url, "feed", _DEFAULT_PORTS)
        return cls(parts.scheme, host, port)

    def __str__(self) -> str:
        return join_url(self.format, self.host, self.port)

    def new_parser(self) -> Parser:
        return (
            BeastParser()
            if self.format == "beast"
            else LineParser(read_avr if self.format == "avr" else read_sbs)
        )
