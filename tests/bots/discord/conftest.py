import pytest


@pytest.fixture
def platform():
    return "discord"


@pytest.fixture
def server(chat):
    return chat.discord


@pytest.fixture
def ada(chat):
    return chat.ada.person
