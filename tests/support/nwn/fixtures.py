"""A pytest plugin with an empty town."""

import pytest

from tests.support.nwn.town import Town
from tests.support.redis_server import redis_server


@pytest.fixture(scope="module")
def town_redis():
    with redis_server() as server:
        yield server


@pytest.fixture
def town(town_redis):
    town_redis.start()
    with Town(town_redis.url) as town:
        town.redis.flushall()
        yield town
