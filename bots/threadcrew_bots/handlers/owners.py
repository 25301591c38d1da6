"""Sees to it that a schedule runs with the groups that its owner has now."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta

from threadcrew.automation.schedules import Schedules
from threadcrew.errors import ThreadcrewError
from threadcrew_bots.platform import Platform

log = logging.getLogger(__name__)

POLL_SECONDS = 60.0
LOOK_AHEAD = timedelta(minutes=5)


async def keep_groups_fresh(schedules: Schedules, platform: Platform) -> None:
    while True:
        soon = datetime.now(UTC) + LOOK_AHEAD
        try:
            await schedules.refresh_groups(platform.name, platform.groups, before=soon)
        except ThreadcrewError as error:
            log.warning("The groups of a schedule's owner could not be looked up. %s", error)
        except Exception:
            log.exception("Looking up the groups of a schedule's owner raised.")
        await asyncio.sleep(POLL_SECONDS)
