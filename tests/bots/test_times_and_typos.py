"""Times and commands as people type them."""

import pytest

from threadcrew_bots.handlers.times import Time, is_about_a_time, time_in_words
from threadcrew_bots.handlers.typos import command_meant


@pytest.mark.parametrize(
    ("words", "cron"),
    {
        "every Monday at 9am": "0 9 * * MON",
        "Every  monday at 9": "0 9 * * MON",
        "on Mondays, Wed and Fri at 5:30 p.m.": "30 17 * * MON,WED,FRI",
        "every Friday to Monday at 12am": "0 0 * * MON,FRI,SAT,SUN",
        "mon-wed at 12pm": "0 12 * * MON,TUE,WED",
        "every weekday at 08.15": "15 8 * * MON-FRI",
        "at noon every weekend": "0 12 * * SAT,SUN",
        "every Sat at 9 o'clock": "0 9 * * SAT",
        "daily at midnight": "0 0 * * *",
        "weekly on Thursday at 17:00": "0 17 * * THU",
        "every month on the 1st at 6am": "0 6 1 * *",
        "on the last day of each month at 6pm": "0 18 L * *",
        "hourly": "0 * * * *",
        "every 15 minutes": "*/15 * * * *",
        "every 6 hours": "0 */6 * * *",
    }.items(),
)
def test_a_time_in_words(words, cron):
    assert time_in_words(f"{words} run weekly") == Time(cron, None, "run weekly")
    assert time_in_words(f"{words} Asia/Tokyo: a\nb") == Time(cron, "Asia/Tokyo", "a\nb")


@pytest.mark.parametrize(
    "words",
    [
        *("every Monday", "every other Monday at 9", "every Monday at 9 and 17", "every 7 hours"),
        *("every day at 13pm", "every day at 9 in the evening", "every 0 minutes", "weekly"),
        *("every hour from 9 to 5", "every day at 9 except Sunday", "tomorrow at 9"),
    ],
)
def test_a_time_that_is_partly_understood_is_not_guessed_at(words):
    assert time_in_words(f"{words} run weekly") is None and is_about_a_time(f"{words} run weekly")


@pytest.mark.parametrize(
    "task",
    [
        *("a round robin for 8 teams", "every nurse for two shifts", "daily standups for 5 teams"),
        *("every day of the conference", "Monday's exams in three rooms", "monthly payments"),
    ],
)
def test_work_that_is_about_scheduling_is_no_time(task):
    assert time_in_words(task) is None and not is_about_a_time(task)


@pytest.mark.parametrize(
    ("text", "meant"),
    {
        "stauts": "status",
        "Hlep!": "help",
        "recipies": "recipes",
        "list schedules": "schedules",
        "run": "run NAME",
        "run weeky": "run weekly",
        "forgte weekly": "forget weekly",
        "unshedule 3f2a91c0": "unschedule 3f2a91c0",
        "shedule every day at 9 Report": "schedule every Monday at 9am TASK",
        **dict.fromkeys(["hello", "tests", "fizzbuzz", "run tests", "run weekly.py", "forget it"]),
        **dict.fromkeys(["status of the orders", "help me sort this", "list primes", "stop words"]),
        **dict.fromkeys(["run weekly totals by shop", "schedule 8 teams", "scheduler in Python"]),
    }.items(),
)
def test_a_command_is_suggested_only_where_the_rest_fits_it_too(text, meant):
    assert command_meant(text, ["weekly"], ["3f2a91c0"]) == meant
