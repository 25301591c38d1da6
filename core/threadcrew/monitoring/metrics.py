"""This process's Prometheus metrics. Every label's values come from a fixed set."""

from collections.abc import Iterable
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from threadcrew.conversation import events as ev
from threadcrew.monitoring.milestones import log_milestone

REGISTRY = CollectorRegistry()
"""Not the library's global one, which belongs to whatever program embeds Threadcrew."""
ProcessCollector(registry=REGISTRY)

_WORK_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800)


def _counter(name: str, meaning: str, **label: Iterable[str]) -> Counter:
    """Every series starts at zero, or `increase()` would miss its first occurrence."""
    counter = Counter(name, meaning, list(label), namespace="threadcrew", registry=REGISTRY)
    for values in label.values():
        for value in values:
            counter.labels(value)
    return counter


def _durations(name: str, meaning: str) -> Histogram:
    return Histogram(
        name, meaning, namespace="threadcrew", registry=REGISTRY, buckets=_WORK_SECONDS
    )


_runs_started = _counter("runs_started", "Runs begun.")
_runs_finished = _counter("runs_finished", "Runs ended.", outcome=get_args(ev.Outcome))
_run_seconds = _durations("run_seconds", "A run's work, without its waits for people.")
_queued = _counter("queued", "Waits for a free slot.", waiting_for=get_args(ev.Resource))
_turns = _counter("turns", "Model calls that ended.", purpose=get_args(ev.Purpose))
_tokens = _counter("tokens", "Tokens used.", kind=("prompt", "completion"))
_cached_tokens = _counter("cached_tokens", "Prompt tokens that a provider read from its cache.")
_unpriced_tokens = _counter("unpriced_tokens", "Tokens of models whose price is not known.")
_cost = _counter("cost_usd", "Dollars spent on models whose price is known.")
_model_seconds = _durations("model_seconds", "One model call, with its retries.")
_executions = _counter("executions", "Programs run.", result=("ok", "failed", "timed_out"))
_execution_seconds = _durations("execution_seconds", "One program in the sandbox.")
_checks = _counter("checks", "Checks made.", result=("ok", "failed"))
_tool_calls = _counter("tool_calls", "Tools called.", result=("ok", "failed"))
_actions = _counter("actions", "Actions that need no approval.", result=("ok", "failed"))
_approvals_requested = _counter("approvals_requested", "Approval cards made.")
_approvals_settled = _counter(
    "approvals_settled", "Approval cards settled.", decision=get_args(ev.Decision)
)


def observe(events: Iterable[ev.Event]) -> None:
    """Counts and logs what this process has just appended, so that each event counts once."""
    for event in events:
        _count(event)
        log_milestone(event)


def _count(event: ev.Event) -> None:
    match event:
        case ev.RunStarted():
            _runs_started.inc()
        case ev.RunFinished():
            _runs_finished.labels(event.outcome).inc()
            _run_seconds.observe(event.receipt.seconds)
        case ev.Queued():
            _queued.labels(event.waiting_for).inc()
        case ev.TurnFinished(usage=usage):
            _turns.labels(event.purpose).inc()
            _model_seconds.observe(event.seconds)
            # The figures are a provider's, and a counter raises on a negative one.
            _tokens.labels("prompt").inc(max(usage.prompt_tokens, 0))
            _tokens.labels("completion").inc(max(usage.completion_tokens, 0))
            _cached_tokens.inc(max(usage.cached_tokens, 0))
            _unpriced_tokens.inc(max(usage.unpriced_tokens, 0))
            _cost.inc(max(usage.usd or 0, 0))
        case ev.ExecutionFinished():
            _executions.labels(
                "timed_out" if event.timed_out else _result(not event.exit_code)
            ).inc()
            _execution_seconds.observe(event.seconds)
        case ev.CheckFinished():
            _checks.labels(_result(event.passed)).inc()
        case ev.ToolFinished():
            _tool_calls.labels(_result(not event.failed)).inc()
        case ev.ActionFinished():
            _actions.labels(_result(not event.failed)).inc()
        case ev.ApprovalRequested():
            _approvals_requested.inc()
        case ev.ApprovalSettled():
            _approvals_settled.labels(event.decision).inc()
        case _:
            pass


def _result(succeeded: bool) -> str:
    return "ok" if succeeded else "failed"
