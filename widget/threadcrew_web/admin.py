"""The operator, who holds the admin token and sees everything."""

from hmac import compare_digest

from threadcrew.settings import Settings
from threadcrew.teams.people import Person

ADMIN = Person(id="admin", name="Admin", admin=True)


def is_admin_token(settings: Settings, header_value: str) -> bool:
    expected = settings.admin_token.get_secret_value().strip() if settings.admin_token else ""
    # Headers are decoded as Latin-1, so this recovers the bytes that were sent.
    return bool(expected) and compare_digest(header_value.encode("latin-1"), expected.encode())
