"""Each tick fires once."""

import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.threads import ADA, BOB, Thread, python
from threadcrew import Person, Settings, ThreadcrewError
from threadcrew.access import quotas
from threadcrew.automation import schedule_files, schedules
from threadcrew.crew.crew import internals
from threadcrew.errors import NotAllowed, TooLarge
from threadcrew.settings.schedules import Schedule
from threadcrew.testing import ScriptedModel

HOUR = timedelta(hours=1)
HOURLY = {"report": {"cron": "@hourly", "task": "Report", "post_to": "chat:1"}}


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    is_redis = request.param == "redis"
    return {"redis_url": request.getfixturevalue("redis_server").url} if is_redis else {}


async def opened(threads, **settings):
    """It does no work of its own, so the test keeps the time."""
    crew = await threads.crew(ScriptedModel(), settings, role="no_worker")
    await internals(crew).schedules.adopt_settings()
    return crew


async def started(crew):
    return await internals(crew).store.ids("", 99)


async def the_one(crew):
    [listed] = await internals(crew).schedules.all()
    return listed


async def test_a_tick_fires_once_across_workers_and_a_crash(threads, store, monkeypatch):
    crews = [await opened(threads, schedules=HOURLY, **store) for _ in range(3)]
    crew, tick = crews[0], (await the_one(crews[0])).next_tick
    await internals(crew).schedules.fire_due(tick - timedelta(seconds=1))
    assert await started(crew) == []

    async def crash(*_):
        raise SystemError

    with monkeypatch.context() as patch:
        patch.setattr(schedules.Schedules, "_put", crash)
        with pytest.raises(SystemError):
            await internals(crew).schedules.fire_due(tick)
    await asyncio.gather(*(internals(each).schedules.fire_due(tick + HOUR / 60) for each in crews))
    [id] = await started(crew)
    assert [event.type for event in await crew.events(id)] == ["run_started", "message"]
    assert (await the_one(crew)).next_tick == tick + HOUR


async def test_of_missed_ticks_only_the_latest_fires_and_only_if_it_is_not_too_late(threads):
    daily = {"report": HOURLY["report"] | {"cron": "@daily"}}
    tick = (await the_one(await opened(threads, schedules=daily))).next_tick
    crew = await opened(threads, schedules=daily)
    await internals(crew).schedules.fire_due(tick + 77 * HOUR)
    assert (
        len(await started(crew)) == 1 and (await the_one(crew)).state.last_tick == tick + 72 * HOUR
    )
    await internals(crew).schedules.fire_due(tick + 103 * HOUR)
    assert len(await started(crew)) == 1 and "It was missed" in (await the_one(crew)).in_words


@pytest.mark.parametrize(
    ("cron", "day", "expected"),
    [
        ("30 2 * * *", (2027, 3, 28), ["03:00+0200"]),
        ("30 2 * * *", (2027, 10, 31), ["02:30+0200"]),
        ("30 * * * *", (2027, 3, 28), ["00:30+0100", "01:30+0100", "03:30+0200"]),
        (
            "30 * * * *",
            (2027, 10, 31),
            ["00:30+0200", "01:30+0200", "02:30+0200", "02:30+0100", "03:30+0100"],
        ),
    ],
)
def test_clock_changes(cron, day, expected):
    """Looked at every ten minutes, so also from inside the hour that comes twice."""
    zone = ZoneInfo("Europe/Berlin")
    schedule = Schedule(cron=cron, timezone=zone.key, task="Report")
    start, end = (datetime(*day, hour, tzinfo=zone).astimezone(UTC) for hour in (0, 4))
    ticks = {schedule.tick_after(start + step * HOUR / 6) for step in range(36)}
    assert [f"{tick.astimezone(zone):%H:%M%z}" for tick in sorted(ticks) if tick < end] == expected


async def test_a_worker_keeps_the_time_and_the_channel_approves(threads, monkeypatch):
    monkeypatch.setattr(schedules, "_now", lambda: datetime.now(UTC) - HOUR)
    await opened(threads, schedules=HOURLY)
    monkeypatch.setattr(schedules, "_now", lambda: datetime.now(UTC))
    model = ScriptedModel(python("print(1)"), "Done.")
    crew = await threads.crew(model, {"schedules": HOURLY}, role="serve")
    while not (id := (await the_one(crew)).state.last_conversation):
        await asyncio.sleep(0.02)
    thread = await Thread(crew, id, model).pause()
    itself = thread.events[0].requester
    for person, why in ((ADA, "its channel"), (itself, "A program cannot approve")):
        with pytest.raises(NotAllowed, match=why):
            await thread.approve(by=person)
    assert (
        await thread.approve(by=Person(id="b", name="B", channel="chat:1"))
    ).outcome == "completed"


async def test_settings_change_schedules_and_a_pause_is_never_made_up(threads):
    crew = await opened(threads, schedules={"report": HOURLY["report"] | {"team": "nobody"}})
    tick = (await the_one(crew)).next_tick
    await internals(crew).schedules.fire_due(tick)
    assert "nobody" in (await the_one(crew)).state.problem
    await internals(crew).schedules.pause("report", by=ADA)
    crew = await opened(threads, schedules=HOURLY)
    await internals(crew).schedules.fire_due(tick + 9 * HOUR)
    assert await started(crew) == [] and "Paused" in (await the_one(crew)).in_words
    await internals(crew).schedules.pause("report", by=ADA, paused=False)
    assert (await the_one(crew)).next_tick > datetime.now(UTC) - HOUR / 60
    with pytest.raises(ThreadcrewError, match="Remove it there"):
        await internals(crew).schedules.remove("report", by=ADA)

    own = await internals(crew).schedules.add(Schedule(cron="@daily", task="Mine"), by=ADA)
    assert (await the_one(await opened(threads))).name == own.name
    with pytest.raises(NotAllowed, match="Only Ada"):
        await internals(crew).schedules.remove(own.name, by=BOB)


async def test_a_tick_over_the_rate_limit_waits_for_the_next_minute(threads, monkeypatch):
    crew = await opened(threads, limits={"person": {"messages_per_minute": 1}})
    for _ in range(2):
        tick = (
            await internals(crew).schedules.add(Schedule(cron="@daily", task="Mine"), by=ADA)
        ).next_tick
    for minutes in (1, 2):
        end = tick + minutes * HOUR / 60
        monkeypatch.setattr(quotas, "end_of", lambda *_, end=end: end)
        await internals(crew).schedules.fire_due(end - HOUR / 60)
        assert len(await started(crew)) == minutes
    assert [each.state.last_tick for each in await internals(crew).schedules.all()] == [tick, tick]


@pytest.mark.parametrize("narrower", [{"scopes": ["ask"]}, {"teams": ["analyst"]}])
async def test_a_schedule_reaches_no_further_than_the_key_that_replaced_its_own(threads, narrower):
    crew, wide = await opened(threads), {"scopes": ["schedule"]}
    key, _ = await internals(crew).keys.create("clock", by=ADA, **wide)
    daily = Schedule(cron="@daily", task="Mine", team="coder")
    tick = (await internals(crew).schedules.add(daily, by=key.holder)).next_tick
    await internals(crew).keys.create("clock", by=ADA, **wide | narrower)
    await internals(crew).keys.revoke(key.id, by=ADA)
    await internals(crew).schedules.fire_due(tick)
    assert await started(crew) == [] and "coder" in (await the_one(crew)).state.problem


async def test_a_person_has_a_limited_number(threads, monkeypatch):
    monkeypatch.setattr(schedules, "MAX_PER_PERSON", 1)
    crew, daily = await opened(threads), Schedule(cron="@daily", task="Mine")
    for _ in range(2):
        await internals(crew).schedules.add(daily, by=ADA, key="the-same")
    with pytest.raises(TooLarge, match="Remove one first"):
        await internals(crew).schedules.add(daily, by=ADA)


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        ({"cron": "every day"}, "such as 0 9"),
        ({"cron": "0 0 31 2 *"}, "a time that comes"),
        ({"cron": "* * * * * *"}, "such as 0 9"),
        ({"timezone": "../etc"}, "such as Europe/Berlin"),
        ({"post_to": "#reports"}, "such as slack:C024BE91L"),
        ({"recipe": "sum"}, "either a task"),
    ],
)
def test_a_mistake_names_its_remedy(mistake, remedy):
    with pytest.raises(ThreadcrewError, match=remedy):
        Settings(schedules={"report": HOURLY["report"] | mistake})


async def test_one_owner_who_cannot_be_looked_up_does_not_hold_up_the_others(threads):
    kept = internals(await opened(threads)).schedules
    for owner in (ADA, BOB):
        tick = (await kept.add(Schedule(cron="@daily", task="Mine"), by=owner)).next_tick
    asked = []

    async def groups_of(user):
        asked.append(user)
        if len(asked) == 1:
            raise ThreadcrewError("The platform is away.")
        return ["staff"]

    await kept.refresh_groups("test", groups_of, before=tick + HOUR)
    assert sorted(each.state.owner.groups for each in await kept.all()) == [(), ("staff",)]


async def test_a_kept_file_reaches_another_processs_tick_and_goes_with_its_schedule(
    threads, store, monkeypatch
):
    files, hourly = {"in.bin": bytes(range(256))}, Schedule(cron="@hourly", task="Report")
    first = internals(await opened(threads, **store))
    added = await first.schedules.add(hourly, by=ADA, files=files)
    crew = await opened(threads, **store)
    await internals(crew).schedules.fire_due(added.next_tick)
    [id] = await started(crew)
    [file] = (await crew.events(id))[1].files
    assert {file.path: await crew.file(id, file.sha256)} == files

    await first.schedules.remove(added.name, by=ADA)
    monkeypatch.setattr(schedule_files, "MAX_BYTES", 255)
    with pytest.raises(TooLarge, match="query a database"):
        await first.schedules.add(hourly, by=ADA, files=files)
    assert not [*await first.records.of_kind(schedule_files.KIND), *await first.schedules.all()]
