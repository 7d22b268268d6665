import pytest

from tests.support.postgres import postgres


@pytest.fixture(scope="session")
def postgres_server():
    with postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, monkeypatch, tmp_path):
    """Makes it the store of every NPC and command in the test."""
    url = f"sqlite:///{tmp_path}/store.db"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres_server").new_database()
    monkeypatch.setenv("VOICE_NPC_MEMORY", url)
    return url
