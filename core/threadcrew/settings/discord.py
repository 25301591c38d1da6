"""The Discord bot. docs/discord.md lists these."""

from pydantic import BaseModel, SecretStr


class DiscordSettings(BaseModel):
    discord_token: SecretStr | None = None
    discord_api_url: str = "https://discord.com/api/v10"
    discord_gateway_url: str = "wss://gateway.discord.gg/"
