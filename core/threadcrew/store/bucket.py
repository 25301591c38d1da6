"""An S3-compatible bucket, with a folder for each conversation's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from threadcrew.errors import SetupError
from threadcrew.settings.file_store import FileStore
from threadcrew.store.interface import StoreError

_RETRIES = 3
_RETRY_FOR = timedelta(seconds=10)
_SECONDS_FOR_A_REQUEST = timedelta(seconds=300)  # Enough for the largest file.


class Bucket:
    def __init__(self, settings: FileStore) -> None:
        self.description = settings.url + (f" at {settings.endpoint}" if settings.endpoint else "")
        secret = settings.secret_access_key and settings.secret_access_key.get_secret_value()
        given: dict[str, Any] = dict(settings) | {"url": None, "secret_access_key": secret}
        self._store = S3Store.from_url(
            settings.url,
            client_options={"allow_http": True, "timeout": _SECONDS_FOR_A_REQUEST},
            retry_config={"max_retries": _RETRIES, "retry_timeout": _RETRY_FOR},
            **{name: value for name, value in given.items() if value},
        )

    async def put(self, id: str, name: str, content: bytes) -> None:
        # In one request, so that a crash leaves no parts behind to be paid for.
        with self._explained():
            await self._store.put_async(f"{_folder(id)}/{name}", content, use_multipart=False)

    async def get(self, id: str, name: str) -> bytes | None:
        with self._explained():
            try:
                answer = await self._store.get_async(f"{_folder(id)}/{name}")
            except FileNotFoundError:
                return None
            return (await answer.bytes_async()).to_bytes()

    async def remove(self, id: str) -> None:
        with self._explained():
            async for page in self._store.list(_folder(id), chunk_size=1000):
                # Anything deeper is not ours, but perhaps another installation's.
                if own := [each["path"] for each in page if each["path"].count("/") == 1]:
                    await self._store.delete_async(own)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The server's own words are left out, since they may quote the request's signature."""
        try:
            yield
        except (PermissionDeniedError, UnauthenticatedError):
            raise SetupError(
                f"The bucket {self.description} refused the key. Check file_store.access_key_id "
                "and its secret, and that it may read, write, list and delete there."
            ) from None
        except FileNotFoundError:
            raise SetupError(
                f"There is no bucket {self.description}. Create it, or correct file_store.url."
            ) from None
        except (BaseError, OSError):
            raise StoreError(
                f"The bucket {self.description} cannot be used just now. Check that it answers, "
                "and that file_store.endpoint and file_store.region are right, then try again."
            ) from None


def _folder(id: str) -> str:
    """An id from an archive may be any text. No name at all would mean the whole bucket."""
    return quote(id, safe="").replace(".", "%2E") or "(empty)"
