"""The Discord bot. docs/discord.md lists these."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr

from threadcrew.settings.types import Names

EVERY_SERVER = "*"


def _numbers_as_text(value: Any) -> Any:
    listed = [value] if isinstance(value, int) else value
    return [str(each) for each in listed] if isinstance(listed, list | tuple) else listed


def _only_ids(names: tuple[str, ...]) -> tuple[str, ...]:
    """A name in a list of refusals would match nothing, and so refuse nobody."""
    ids = tuple(name.removeprefix("discord:") for name in names)
    for id in ids:
        if not (id.isascii() and id.isdigit()):
            raise ValueError(
                f"{id!r} is not an ID. Switch on Developer Mode in Discord's settings, then "
                "right-click the server, channel or role and copy its ID."
            )
    return ids


def _ids_or_every_server(names: tuple[str, ...]) -> tuple[str, ...]:
    return names if names == (EVERY_SERVER,) else _only_ids(names)


_Listed = Annotated[Names, BeforeValidator(_numbers_as_text)]
_Ids = Annotated[_Listed, AfterValidator(_only_ids)]


class DiscordSettings(BaseModel):
    discord_token: SecretStr | None = None
    discord_api_url: str = "https://discord.com/api/v10"
    discord_gateway_url: str = "wss://gateway.discord.gg/"
    discord_command: str = Field(default="/crew", pattern=r"^/[a-z0-9_-]{1,31}$")
    discord_message_content: bool = True
    discord_direct_messages: bool = False

    discord_servers: Annotated[_Listed, AfterValidator(_ids_or_every_server)] = ()
    discord_channels: _Ids = ()
    discord_roles: _Ids = ()
    discord_refused_servers: _Ids = ()
    discord_refused_channels: _Ids = ()
    discord_refused_roles: _Ids = ()
