"""Work that starts by the clock. docs/schedules.md lists these."""

from datetime import UTC, datetime
from typing import Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, Field, field_validator, model_validator

from threadcrew.settings.types import Amount, ChannelId, TimeZone, must_have_one_thing_to_do
from threadcrew.values import Value

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


class Schedule(Value):
    cron: str
    timezone: TimeZone = "UTC"
    task: str | None = None
    team: str | None = None
    recipe: str | None = None
    post_to: ChannelId | None = None
    catch_up: Amount = Field(default=6 * 3600, ge=60, le=365 * 86400)
    """Seconds by which a tick may be late and still fire."""

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        cron = " ".join(NICKNAMES.get(cron.strip().lower(), cron).split())
        try:
            if len(cron.split()) == 5 and next(CronSim(cron, datetime.now(UTC)), None):
                return cron
        except CronSimError:
            pass
        raise ValueError(
            "write the minute, hour, day, month and weekday of a time that comes, such as "
            "0 9 * * MON-FRI."
        )

    @model_validator(mode="after")
    def _has_one_thing_to_do(self) -> Self:
        must_have_one_thing_to_do(self.task, self.team, self.recipe)
        return self

    def tick_after(self, time: datetime) -> datetime:
        """In UTC, since two local times are compared by the clock on the wall."""
        for tick in CronSim(self.cron, time.astimezone(ZoneInfo(self.timezone))):
            if tick.astimezone(UTC) > time:  # In an hour that comes twice, it may offer the first.
                return tick.astimezone(UTC)
        return datetime.max.replace(year=9000, tzinfo=UTC)


class ScheduleSettings(BaseModel):
    schedules: dict[str, Schedule] = {}
