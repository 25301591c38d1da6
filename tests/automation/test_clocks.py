"""Whose time zone a run's prompts and sandbox follow."""

from datetime import UTC, datetime

import pytest

from tests.support.threads import ADA, Thread, python, run_code, team
from threadcrew import Settings, ThreadcrewError
from threadcrew.agent.prompts import roles
from threadcrew.crew.crew import internals
from threadcrew.settings.schedules import Schedule
from threadcrew.testing import ScriptedModel

IN_TOKYO = ADA.in_zone("Asia/Tokyo")
IN_INDIA = {"timezone": "Asia/Kolkata"}
LATE = datetime(2026, 1, 31, 23, 50, tzinfo=UTC)
OFFSET = "from datetime import datetime\nprint(f'{datetime.now().astimezone():%z}')"


async def test_last_month_is_asked_from_tokyo_at_ten_to_midnight_utc(threads, monkeypatch):
    class Late(datetime):
        @classmethod
        def now(cls, tz=None):
            return LATE.astimezone(tz)

    monkeypatch.setattr(roles, "datetime", Late)
    step = run_code(f"{OFFSET}\nprint(datetime.fromtimestamp({LATE.timestamp()}))")
    checked = team(checks=[{"command": "test $(date +%z) = +0900"}])
    thread = await threads.ask(
        checked, "What was last month?", step, "January.", by=IN_TOKYO, actions=True
    )
    assert "Today is Sunday, 2026-02-01, in the person's time zone, Asia/Tokyo." in thread.prompt()
    assert (thread.printed, thread.outcome) == (["+0900\n2026-02-01 08:50:00\n"], "verified")


@pytest.mark.parametrize("name", [None, "", "Mars/Olympus", "../../etc/passwd", "localtime", [9]])
async def test_the_setting_stands_in_for_what_is_no_zone(threads, name):
    thread = await threads.ask(team(), "Hello", "Hello.", by=ADA.in_zone(name), settings=IN_INDIA)
    assert "Asia/Kolkata" in thread.prompt()


def test_the_setting_is_a_zone_that_sandboxes_know():
    with pytest.raises(ThreadcrewError, match="such as Europe/Berlin"):
        Settings(timezone="localtime")


async def test_a_recipe_follows_whoever_starts_it_and_a_schedule_its_own_zone(threads):
    first = await threads.ask(team(), "When", python(OFFSET), "Done.", by=IN_TOKYO)
    await first.crew.save_recipe(first.id, "when", by=IN_TOKYO)
    crew = await threads.crew(model := ScriptedModel(), IN_INDIA)
    schedules = internals(crew).schedules
    daily = Schedule(cron="@daily", timezone="America/Lima", recipe="when")
    await schedules.fire_due((await schedules.add(daily, by=IN_TOKYO)).next_tick)
    [fired] = await schedules.all()
    for id, offset in (
        (await crew.start_recipe("when", by=ADA), "+0530\n"),
        (await crew.start_recipe("when", by=ADA.in_zone("Asia/Dubai")), "+0400\n"),
        (fired.state.last_conversation, "-0500\n"),
    ):
        assert (await Thread(crew, id, model).pause()).printed == [offset]
