from tests.web.conftest import browser, host, launch, page

__all__ = ["browser", "host", "launch", "page"]
