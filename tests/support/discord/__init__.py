"""A local Discord, with REST and a gateway, that refuses what Discord refuses."""

from tests.support.discord.server import LocalDiscord

__all__ = ["LocalDiscord"]
