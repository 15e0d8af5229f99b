"""The configuration: a TOML file, overridden by ADVISOR_ variables of the environment."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from advisor import bundled
from advisor.airports import is_code, load_airport
from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import KBTP, Airport
from advisor.domain.errors import AdvisorError
from advisor.domain.messages import Source
from advisor.domain.notice_rule import NoticeRule
from advisor.domain.scene import DEFAULT_RANGE_M
from advisor.domain.settings_file import Table, checked, read_table
from advisor.feeds.address import AGGREGATOR_POLL_S, FeedAddress

ForecasterName = Literal["goodflight", "linear", "turn"]
DeviceName = Literal["auto", "cpu", "cuda"]
LogFormat = Literal["text", "json"]
OFF = "off"
_Days = Annotated[int, Field(ge=0, le=100_000)]
# Both are judgements.
_SHORTEST_PASSWORD = 8
_MOST_RULES = 200
# The options that set a key of a table.
_OPTIONS_IN_TABLES = {
    "mqtt": ("mqtt", "url"),
    "mqtt_ca": ("mqtt", "ca_file"),
    "database": ("storage", "database"),
}


def _split_at_commas(value: object) -> object:
    """A variable of the environment gives a list as one text."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _forecaster_name(name: str) -> str:
    if ":" not in name and name not in get_args(ForecasterName):
        raise ValueError("must be goodflight, linear, turn or module:name")
    return name


def _shipped_or_folder(model: object) -> object:
    """Turns "paper" into the bundled paper model. A user's own folder of that name is written ./paper."""
    return bundled.PAPER_MODEL if model == "paper" else model


def _pages_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError("must be an address such as https://advisor.example.org/, without a login")
    return url.rstrip("/") + "/"


def _long_enough(password: SecretStr) -> SecretStr:
    if len(password) < _SHORTEST_PASSWORD:
        raise ValueError(f"must have at least {_SHORTEST_PASSWORD} characters")
    return password


def _rules_from_urls(value: object) -> object:
    """A variable of the environment gives only the rules' URLs, with spaces between them."""
    if isinstance(value, dict):
        raise ValueError("write each rule as [[notify]], with two brackets")
    return [{"url": url} for url in value.split()] if isinstance(value, str) else value


_LIST = BeforeValidator(_split_at_commas)


class MqttConfig(Table):
    url: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    home_assistant: bool = False


class AggregatorConfig(Table):
    """For the one feed that is an aggregator's API."""

    headers: Annotated[tuple[SecretStr, ...], _LIST] = ()
    every_s: float | None = Field(default=None, ge=0.1, le=60)

    def applied_to(self, feeds: list[FeedAddress]) -> list[FeedAddress]:
        if not self.headers and self.every_s is None:
            return feeds
        on_the_web = [feed for feed in feeds if feed.url]
        chosen = [feed for feed in on_the_web if feed.poll_every_s == AGGREGATOR_POLL_S] or on_the_web
        # A key must go to no other server.
        if len(chosen) > 1:
            raise AdvisorError(
                "[aggregator] serves one feed, but several could be meant; give only one API as a feed"
            )
        headers = tuple(map(_header, self.headers))
        return [
            replace(feed, headers=headers, poll_every_s=self.every_s or feed.poll_every_s)
            if feed in chosen
            else feed
            for feed in feeds
        ]


def _header(line: SecretStr) -> tuple[str, str]:
    match = re.fullmatch(r"\s*([A-Za-z0-9_-]+)\s*:\s*([!-~][ -~]*?)\s*", line.get_secret_value())
    if not match:
        raise AdvisorError('aggregator.headers: write each as "Name: value"')
    return match[1], match[2]


class WeatherConfig(Table):
    url: str = Field(
        default="https://aviationweather.gov/api/data/metar?ids={station}&format=json",
        pattern=r"^(off|https?://.+)$",
    )
    station: str | None = None

    def station_of(self, airport: Airport) -> str:
        """Gives the METAR station. A US field without an ICAO code reports as K and its FAA identifier."""
        with_k = f"K{airport.icao}"
        return self.station or (with_k if with_k in airport.former_codes else airport.icao)


class StorageConfig(Table):
    folder: Path | None = None
    database: SecretStr | None = None
    record: bool = True
    # 0 keeps everything.
    recordings_days: _Days = 30
    flights_days: _Days = 730
    health_days: _Days = 90
    alerts_days: _Days = 0

    @property
    def root(self) -> Path:
        return self.folder or platformdirs.user_data_path("adsb-advisor")

    @property
    def database_url(self) -> str:
        return self.database.get_secret_value() if self.database else str(self.root / "advisor.db")

    def folder_of(self, icao: str, source: Source = "live") -> Path:
        return self.root / (icao if source == "live" else f"{icao}-{source}")


class PagesConfig(Table):
    password: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    # Anyone may look, and only a change needs the password.
    public: bool = False
    # Where people reach the pages, such as a reverse proxy's address. Notices link to it.
    url: Annotated[str, AfterValidator(_pages_url)] | None = None


class Config(Table):
    airport: str = KBTP.icao
    runways_file: Path | None = None
    right_traffic: Annotated[tuple[Annotated[str, BeforeValidator(str)], ...], _LIST] = ()
    # Where none is given, the airport's own is used.
    timezone: ZoneInfo | None = None
    feeds: Annotated[tuple[str, ...], _LIST] = ("dump1090",)
    forecaster: Annotated[str, AfterValidator(_forecaster_name)] = "goodflight"
    # A plug-in, as module:name. Where none is given, the shipped risk model is used.
    risk: str | None = None
    model: Annotated[Path | None, BeforeValidator(_shipped_or_folder)] = None
    device: DeviceName = "auto"
    range_km: float = Field(default=DEFAULT_RANGE_M / 1000, gt=0, le=500)
    http: str | None = None
    log_format: LogFormat = "text"
    watchdog_s: float = Field(default=30, ge=0, le=86_400)
    mqtt: MqttConfig = MqttConfig()
    aggregator: AggregatorConfig = AggregatorConfig()
    weather: WeatherConfig = WeatherConfig()
    storage: StorageConfig = StorageConfig()
    alerts: AlertSettings = AlertSettings()
    pages: PagesConfig = PagesConfig()
    notify: Annotated[
        tuple[NoticeRule, ...], Field(max_length=_MOST_RULES), BeforeValidator(_rules_from_urls)
    ] = ()

    @property
    def range_m(self) -> float:
        return self.range_km * 1000

    def feed_addresses(self) -> list[FeedAddress]:
        return self.aggregator.applied_to(list(dict.fromkeys(map(FeedAddress.from_url, self.feeds))))

    def load_airport(self) -> Airport:
        """Gives the airport with this configuration's corrections, of which the time zone is one."""
        airport = load_airport(self.airport, self.runways_file, self.right_traffic)
        return replace(airport, timezone=self.timezone.key) if self.timezone else airport


class _Environment(BaseSettings, Config):
    """How variables are named: ADVISOR_, then the table if there is one, then the key."""

    model_config = SettingsConfigDict(
        env_prefix="ADVISOR_",
        env_nested_delimiter="_",
        env_nested_max_split=1,
        env_ignore_empty=True,
        enable_decoding=False,
    )


def load_config(path: Path | None, environment: Mapping[str, str] | None = None) -> Config:
    """Reads the file, whose paths are relative to it, and lets the environment override it."""
    config = Config()
    if path:
        written = read_table(path, Config).model_dump(exclude_unset=True)
        config = checked(_relative_to(path.parent, written), Config, path)
    source = EnvSettingsSource(_Environment)
    if environment is not None:
        source.env_vars = {k.lower(): v for k, v in environment.items()}
    for name, given in source().items():
        table = getattr(config, name)
        if not isinstance(table, Table):
            config = _overridden(config, {name: given}, origin=f"ADVISOR_{name}".upper())
            continue
        # Kubernetes sets variables such as ADVISOR_MQTT_PORT for its own ends, so unknown ones are no error.
        for key in type(table).model_fields:
            if isinstance(given, dict) and key in given:
                origin = f"ADVISOR_{name}_{key}".upper()
                config = _overridden(config, {name: {key: given[key]}}, origin=origin)
    return config


def settle_config(
    path: Path | None, mqtt: str | None = None, mqtt_ca: Path | None = None, **options: object
) -> Config:
    """Options come before the environment, and the environment before the file. None is no option."""
    config = load_config(path)
    for name, value in {"mqtt": mqtt, "mqtt_ca": mqtt_ca, **options}.items():
        if value is None:
            continue
        change: dict[str, object] = {name: value}
        if name in _OPTIONS_IN_TABLES:
            table, key = _OPTIONS_IN_TABLES[name]
            change = {table: {key: value}}
        config = _overridden(config, change, origin=f"--{name.replace('_', '-')}")
    return config


def _overridden(config: Config, change: Mapping[str, object], origin: str) -> Config:
    """Changes one key at a time, so that an error names the variable or the option that caused it."""
    values = config.model_dump(exclude_unset=True)
    for name, value in change.items():
        values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
    return checked(values, Config, origin)


def _relative_to(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _placed(folder, key, value) for key, value in values.items()}


def _placed(folder: Path, key: str, value: Any) -> object:
    """Gives the value with any path in it taken from that folder."""
    if isinstance(value, dict):
        return _relative_to(folder, value)
    if isinstance(value, Path):
        return folder / value.expanduser()
    if key == "airport" and not is_code(value):
        return str(folder / value)
    if key == "database":
        address = value.get_secret_value()
        is_file = address != OFF and "://" not in address
        return str(folder / address) if is_file else value
    return value
