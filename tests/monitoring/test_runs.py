"""What a whole run leaves in the metrics and in the log."""

import json
import logging
import re
from pathlib import Path

from tests.support.threads import ADA, python
from threadcrew.monitoring.log_formats import JsonFormat
from threadcrew.monitoring.metrics import REGISTRY
from threadcrew.testing import Completion, Usage


def samples():
    return {
        (sample.name.removeprefix("threadcrew_"), *sample.labels.values()): sample.value
        for metric in REGISTRY.collect()
        for sample in metric.samples
        if re.fullmatch(r"threadcrew_.*_(total|count)", sample.name)
    }


async def approved_run(threads):
    usage = Usage(prompt_tokens=100, completion_tokens=10, cached_tokens=80, usd=0.25)
    replies = (
        Completion(text=text, usage=usage) for text in (python("print('PRIVATE')"), "PRIVATE")
    )
    thread = await threads.ask("coder", "A PRIVATE task", *replies)
    await thread.crew.decide(thread.id, thread.card.approval_id, "approve", by=ADA)
    await thread.until("run_finished")
    await thread.crew.__aexit__()
    return thread


async def test_a_run_is_counted_once_in_series_that_were_there_before(threads):
    before = samples()
    await approved_run(threads)
    changes = {series: round(value - before[series], 6) for series, value in samples().items()}
    assert {series: change for series, change in changes.items() if change} == {
        ("runs_started_total",): 1,
        ("runs_finished_total", "completed"): 1,
        ("run_seconds_count",): 1,
        ("turns_total", "speak"): 1,
        ("turns_total", "explain"): 1,
        ("model_seconds_count",): 2,
        ("tokens_total", "prompt"): 200,
        ("tokens_total", "completion"): 20,
        ("cached_tokens_total",): 160,
        ("cost_usd_total",): 0.5,
        ("approvals_requested_total",): 1,
        ("approvals_settled_total", "approve"): 1,
        ("executions_total", "ok"): 1,
        ("execution_seconds_count",): 1,
    }


async def test_a_run_logs_its_milestones_and_none_of_its_text(threads, caplog):
    caplog.set_level(logging.DEBUG, "threadcrew")
    thread = await approved_run(threads)
    lines = [JsonFormat().format(record) for record in caplog.records]
    started, requested, settled, finished = (json.loads(it) for it in lines if '"event"' in it)

    assert (started["run"], started["team"], started["person"]) == (1, "coder", ADA.id)
    assert requested["digest"] == thread.all("approval_requested")[0].digest
    assert (settled["approval"], settled["decision"]) == (requested["approval"], "approve")
    assert (finished["outcome"], finished["tokens"], finished["usd"]) == ("completed", 220, 0.5)
    assert "PRIVATE" not in "".join(lines)


def test_the_deployment_page_lists_every_metric():
    page = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
    names = {name.removesuffix("_count") for name, *_ in samples()}
    assert {name for name in names if f"`{name}`" not in page} == set()
