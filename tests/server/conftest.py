import pytest
from daemons import emptied_daemons
from serving import Api


@pytest.fixture
def serve(_confined):
    started = []

    def start(**options):
        started.append(Api(**options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture(params=["local", "fleet"])
def backend(request, monkeypatch, _confined):
    if request.param == "fleet":
        redis, postgres = emptied_daemons()
        monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", redis.url)
        monkeypatch.setenv("SYNDSCRAPY_POSTGRES_DSN", postgres.dsn)
    return request.param


@pytest.fixture
def api(backend, serve):
    return serve()
