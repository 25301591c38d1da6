import pytest


@pytest.fixture
def platform():
    return "slack-socket"


@pytest.fixture
def slack(chat):
    return chat.slack
