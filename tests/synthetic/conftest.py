import pytest

from advisor.domain.airport import KBTP
from advisor.synthetic.airfield.strip import Strip
from advisor.synthetic.scenarios.pool import FlightPool


@pytest.fixture(scope="session")
def pool(generator):
    return FlightPool(generator, Strip(KBTP, 1), seed=0)
