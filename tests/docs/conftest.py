from tests.cli.conftest import provider, threadcrew

__all__ = ["provider", "threadcrew"]
