"""The `threadcrew` command, with the lease and the mark that the harness chose."""

import os
import sys

from threadcrew.cli import main
from threadcrew.engine import slots
from threadcrew.sandbox.bubblewrap import probe

if __name__ == "__main__":
    slots.LEASE_SECONDS = float(os.environ["LEASE_SECONDS"])
    probe.HELPER_ENVIRONMENT["MARK"] = os.environ["MARK"]
    if "serve" in sys.argv and "SLACK_MINUTE" in os.environ:  # The local servers' limits are short.
        from threadcrew_bots.discord import platform as discord
        from threadcrew_bots.slack import platform as slack

        slack.MINUTE = float(os.environ["SLACK_MINUTE"])
        discord.SECOND = float(os.environ["DISCORD_SECOND"])
    main()
