"""The TOML files that users write: the configuration, and an airport."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, StringConstraints

from advisor.conflicts.settings import AlertSettings
from advisor.domain.airport import KBTP, Airport, RunwayEnd
from advisor.domain.errors import AdvisorError
from advisor.domain.settings_file import Table, read_table
from advisor.domain.units import FOOT_M
from advisor.surveillance.tracker import DEFAULT_RANGE_M

ForecasterName = Literal["goodflight", "linear", "turn"]
DeviceName = Literal["auto", "cpu", "cuda"]
_RUNWAY_LENGTHS_M = 100, 6000
# These go into topics and spoken text.
_Code = Annotated[
    str, StringConstraints(pattern=r"^[A-Za-z0-9-]{1,10}$", to_upper=True, strip_whitespace=True)
]


class MqttConfig(Table):
    url: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None


class Config(Table):
    airport: str = KBTP.icao
    feeds: tuple[str, ...] = ("dump1090",)
    forecaster: ForecasterName = "goodflight"
    model: Path | None = None
    device: DeviceName = "auto"
    range_km: float = Field(default=DEFAULT_RANGE_M / 1000, gt=0, le=500)
    mqtt: MqttConfig = MqttConfig()
    alerts: AlertSettings = AlertSettings()


class _RunwayEndTable(Table):
    name: _Code
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)
    traffic: Literal["left", "right"] = "left"


class _RunwayTable(Table):
    ends: tuple[_RunwayEndTable, _RunwayEndTable]


class _AirportFile(Table):
    icao: _Code
    elevation_ft: float = Field(ge=-1500, le=15_000)
    runways: list[_RunwayTable] = Field(min_length=1, max_length=1)


def load_config(path: Path | None) -> Config:
    """Paths in the file are relative to it."""
    if path is None:
        return Config()
    config = read_table(path, Config)
    files = {key: path.parent / value for key, value in config.mqtt if isinstance(value, Path)}
    return config.model_copy(
        update={
            "airport": config.airport if _is_code(config.airport) else str(path.parent / config.airport),
            "model": config.model and path.parent / config.model,
            "mqtt": config.mqtt.model_copy(update=files),
        }
    )


def load_airport(code_or_path: str) -> Airport:
    if code_or_path.strip().upper() == KBTP.icao:
        return KBTP
    if _is_code(code_or_path):
        raise AdvisorError(
            f"unknown airport {code_or_path}: KBTP is built in; for any other, give a .toml file"
        )
    file = read_table(Path(code_or_path), _AirportFile)
    first, second = (RunwayEnd(**dict(end)) for end in file.runways[0].ends)
    airport = Airport(file.icao, file.elevation_ft * FOOT_M, (first, second))
    if not _RUNWAY_LENGTHS_M[0] <= airport.runway_length_m <= _RUNWAY_LENGTHS_M[1]:
        raise AdvisorError(f"{code_or_path}: the runway ends are {airport.runway_length_m:.0f} m apart")
    return airport


def _is_code(text: str) -> bool:
    return bool(re.fullmatch(r"[\w-]*", text.strip()))
