import pytest

from tests.support.redis_server import redis_server


@pytest.fixture
def server():
    with redis_server() as running:
        yield running
