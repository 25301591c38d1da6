"""A local Slack, which refuses what Slack's reference says that Slack refuses."""

from tests.support.slack.server import LocalSlack

__all__ = ["LocalSlack"]
