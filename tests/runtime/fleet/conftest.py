import pytest
from daemons import emptied_daemons


@pytest.fixture
def daemons(monkeypatch, _confined):
    """Redis and PostgreSQL, named by the environment."""
    redis, postgres = emptied_daemons()
    monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", redis.url)
    monkeypatch.setenv("SYNDSCRAPY_POSTGRES_DSN", postgres.dsn)
    return redis, postgres
