import pytest

from tests.web.conftest import browser, host, launch, page

__all__ = ["browser", "host", "launch", "page"]


@pytest.fixture(scope="session")
def company():
    from tests.console.company import company  # Flask and Authlib are slow to import.

    with company() as company:
        yield company
