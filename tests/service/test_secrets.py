"""Passwords in addresses are never repeated."""

import pytest

from advisor.domain.errors import AdvisorError
from advisor.feeds.address import FeedAddress
from advisor.history.database import Database
from advisor.service.mqtt.broker import Broker
from tests.servers import (
    HOST,
    advisor,
    free_port,
)

LINEAR = "--forecaster", "linear"
SECRET = "s3cretw0rd"


@pytest.mark.parametrize(
    "address",
    [
        f"host={HOST} user=u password={SECRET}",
        f"Server={HOST};Pwd={SECRET}",
        f"u:{SECRET}@{HOST}/advisor",
        f"postgresql:/u:{SECRET}@{HOST}/advisor",
        f"postgresql//u:{SECRET}@{HOST}/advisor",
        f"jdbc:postgresql://{HOST}/advisor?password={SECRET}",
        f"postgresql://u:x@{SECRET}@{HOST}/advisor",
        f"postgresql://u:{SECRET}/advisor",
        f"postgresql://u {SECRET}@{HOST}/advisor",
        f"postgresql://u@{HOST}/advisor password={SECRET}",
        f"postgresql://u@{HOST}/advisor;password={SECRET}",
        f"sqlite:///password={SECRET}",
        f"{HOST}:5432:advisor:u:{SECRET}",
        f"u:{SECRET}",
    ],
)
def test_a_doubtful_database_address_is_refused_unrepeated(address):
    with pytest.raises(AdvisorError) as refused:
        Database(address)
    assert SECRET not in str(refused.value)


def test_a_password_in_a_configured_database_address_makes_no_file(tmp_path, data_folder):
    (tmp_path / "a.toml").write_text(f'storage.database = "host={HOST} user=u password={SECRET}"')
    for command in (
        ["run", *LINEAR, "--feed", f"beast://{HOST}:{free_port()}"],
        ["list", "alerts"],
        ["backup", "copy"],
    ):
        done = advisor(*command, "--config", "a.toml", cwd=tmp_path)
        assert done.returncode == 1 and "bad database address" in done.stderr and SECRET not in done.stderr
    assert not [path for root in (tmp_path, data_folder) for path in root.rglob(f"*{SECRET}*")]


@pytest.mark.parametrize(
    "url",
    [
        f"mqtt://u:{SECRET}",
        f"host=h password={SECRET}",
        f"mqtt://h password={SECRET}",
        f"http://u:12/{SECRET}@h/aircraft.json",
        f"https://h/key/{SECRET}/v2",
        f"https://h/v2/0123456789{SECRET}/all?key={SECRET}",
    ],
)
def test_a_secret_in_a_feed_or_broker_address_is_never_repeated(url):
    for read in (FeedAddress.from_url, Broker.from_url):
        try:
            said = str(read(url))
        except AdvisorError as error:
            said = str(error)
        assert SECRET not in said
