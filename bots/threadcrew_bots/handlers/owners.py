"""Sees to it that a schedule runs with the groups that its owner has now."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta

from threadcrew.crew.crew import Crew, internals
from threadcrew.errors import ThreadcrewError
from threadcrew_bots.platform import Platform

log = logging.getLogger(__name__)

POLL_SECONDS = 60.0
LOOK_AHEAD = timedelta(minutes=5)


async def keep_groups_fresh(crew: Crew, platform: Platform) -> None:
    while True:
        soon = datetime.now(UTC) + LOOK_AHEAD
        try:
            await internals(crew).schedules.refresh_groups(
                platform.name, platform.groups, before=soon
            )
        except ThreadcrewError as error:
            log.warning("The groups of a schedule's owner could not be looked up. %s", error)
        except Exception:
            log.exception("Looking up the groups of a schedule's owner raised.")
        await asyncio.sleep(POLL_SECONDS)
