"""Who may reach the web server, and as what."""

from pydantic import BaseModel, SecretStr

from threadcrew.settings.types import Names


class WebSettings(BaseModel):
    admin_token: SecretStr | None = None
    allowed_hosts: Names = ()
