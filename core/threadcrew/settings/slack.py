"""The Slack bot. docs/slack.md lists these."""

from pydantic import BaseModel, Field, SecretStr


class SlackSettings(BaseModel):
    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    slack_command: str = Field(default="/crew", pattern=r"^/[a-z0-9_-]{1,31}$")
    slack_guests: bool = False
    slack_outsiders: bool = False
    slack_user_groups: bool = False
