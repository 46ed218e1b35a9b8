import pytest

from syndscrapy.errors import OptionError
from syndscrapy.runtime.operations.doctor import check_server
from syndscrapy.store.postgres.addresses import check_redis_url, postgres_parameters


@pytest.mark.parametrize(
    ("check", "address"),
    [
        *((postgres_parameters, f"postgresql://me:{each}@127.0.0.1/db") for each in ("xq@zq", "xq/zq", "1/zq", "x%zq")),
        *((check_redis_url, f"redis://:{each}@127.0.0.1/0") for each in ("xq#zq", "xq/zq", "1/zq", "1#zq", "xq?zq")),
    ],
)
def test_a_password_that_needs_escaping_is_refused_and_not_shown(check, address):
    with pytest.raises(OptionError, match="%2F") as caught:
        check(address)
    assert "xq" not in str(caught.value) and "zq" not in str(caught.value)


@pytest.mark.parametrize(
    "dsn", ["postgresql://me:a%40%2F@h1:1,h2:2/db", "postgresql:///db?password=a@/", "host=@socket password=a@/"]
)
def test_a_password_may_hold_any_character(dsn):
    assert postgres_parameters(dsn)["password"] == "a@/"


async def test_doctor_shows_no_part_of_such_a_password(monkeypatch):
    monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", "redis://:xq#zq@127.0.0.1:9")
    check = await check_server("Redis")
    assert check.status == "failed" and "%23" in check.detail and "xq" not in check.detail
