"""What the app asks of a workspace."""

import re
from typing import Any
from urllib.parse import urlsplit

from threadcrew.errors import InvalidInput
from threadcrew.settings import Settings

SHORTCUT = "ask_about_message"
MAX_NAME_CHARACTERS = 35

SCOPES = {
    "app_mentions:read": "hearing a mention that brings it into a channel",
    "channels:history": "replies and context in public channels",
    "chat:write": "posting",
    "chat:write.customize": "showing each agent under its own name",
    "commands": "the slash command and the shortcut",
    "files:read": "reading attached files",
    "files:write": "posting plots and files",
    "groups:history": "replies and context in private channels",
    "im:history": "direct messages",
    "mpim:history": "replies and context in group messages",
    "users:read": "names, and telling members from guests",
}
OPTIONAL_SCOPES = {
    "channels:read": "telling approvers who have not joined a public channel",
    "groups:read": "knowing which approvers are in a private channel",
    "im:write": "finding a notice after a crash",
}
"""An app that was installed without them goes on working."""
EVENTS = (
    *("app_home_opened", "app_mention"),
    *("message.channels", "message.groups", "message.im", "message.mpim"),
)


def scopes(settings: Settings) -> dict[str, str]:
    """Those that it needs, each with what it is for."""
    groups = {"usergroups:read": "user groups in team files"} if settings.slack_user_groups else {}
    return SCOPES | groups


def manifest(settings: Settings, name: str, url: str | None) -> dict[str, Any]:
    if not 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
        raise InvalidInput(f"Slack takes a name of 1 to {MAX_NAME_CHARACTERS} characters.")
    route = _events_route(url) if url else None
    request_url = {"request_url": route} if route else {}
    command = {
        "command": settings.slack_command,
        "description": "Ask a team of AI agents",
        "usage_hint": "[TEAM:] TASK | teams | status | help",
        "should_escape": True,
    }
    shortcut = {
        "type": "message",
        "callback_id": SHORTCUT,
        "name": "Ask the crew",
        "description": "Give a team of AI agents a task about this message",
    }
    return {
        "display_information": {
            "name": name.strip(),
            "description": "AI agents that write code, ask before running it and show the results.",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": re.sub(r"[^a-z0-9._-]+", "-", name.strip().lower())},
            "shortcuts": [shortcut],
            "slash_commands": [command | ({"url": route} if route else {})],
        },
        "oauth_config": {"scopes": {"bot": sorted(scopes(settings) | OPTIONAL_SCOPES)}},
        "settings": {
            "event_subscriptions": {**request_url, "bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True, **request_url},
            "socket_mode_enabled": route is None,
            "token_rotation_enabled": False,
        },
    }


def _events_route(url: str) -> str:
    if not (url.startswith("https://") and urlsplit(url).hostname):
        raise InvalidInput(
            "Slack calls only https:// addresses, such as https://crew.example.com. "
            "Without one, leave --url out and use Socket Mode."
        )
    return url.rstrip("/").removesuffix("/slack/events") + "/slack/events"
