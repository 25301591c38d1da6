import pytest


@pytest.fixture
def on_redis(redis_server, monkeypatch):
    """Every Crew that the test opens shares this Redis, as separate processes would."""
    monkeypatch.setenv("THREADCREW_REDIS_URL", redis_server.url)
    return redis_server


@pytest.fixture(params=["sqlite", "redis"])
def either_store(request):
    if request.param == "redis":
        request.getfixturevalue("on_redis")
