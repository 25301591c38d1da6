"""Carries out what was approved: code in a sandbox, or a tool call."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from threadcrew.conversation import events as ev
from threadcrew.conversation.digest import code_digest
from threadcrew.conversation.originals import originals
from threadcrew.effects import needs
from threadcrew.effects.context import Context, Effect
from threadcrew.effects.drafts import live_output
from threadcrew.errors import InvalidInput, SetupError
from threadcrew.languages import as_argument, language_of
from threadcrew.sandbox.interface import JobResult
from threadcrew.workspace import check_room


async def execute(context: Context) -> Effect:
    card = context.run.approved
    assert card and card.proposal
    proposal = card.proposal
    if code_digest(proposal, context.state) != card.digest:
        raise SetupError(
            "What would run is no longer what was approved, so nothing ran. Ask again."
        )
    await context.services.sandbox.prepare()

    async def perform() -> Sequence[ev.Event]:
        began = time.monotonic()
        code = {file.path: file.code.encode() for file in proposal.files}
        check_room(context.state.workspace, code)
        files = await context.load(context.state.workspace.values()) | code
        with live_output(context) as on_output:
            job = replace(context.job(proposal.command, files), on_output=on_output)
            result = await context.services.sandbox.run(job)
        module = needs.missing_module(result, files)
        lacking = await _lacking(context, proposal, files, result, module)
        # What a half-run script leaves behind, such as an empty backup, is not a result.
        changed, deleted = ({}, ()) if lacking else (result.changed, result.deleted)
        guarded = _guarded(context, proposal).intersection([*code, *changed, *deleted])
        notes = [
            f"{path} belongs to a check, so it was left as it was." for path in sorted(guarded)
        ]
        finished = ev.ExecutionFinished(
            exit_code=result.exit_code,
            stdout=result.stdout,
            stderr=result.stderr,
            timed_out=result.limit == "time",
            limit=result.limit,
            files=await context.save({p: c for p, c in changed.items() if p not in guarded}),
            code_files=await context.save({p: c for p, c in code.items() if p not in guarded}),
            deleted=tuple(path for path in deleted if path not in guarded),
            notes=(*result.notes, *notes),
            needs=lacking,
            missing_package=None if lacking else module,
            seconds=time.monotonic() - began,
        )
        return [finished]

    return Effect(ev.ExecutionStarted(approval_id=card.approval_id, digest=card.digest), perform)


def _guarded(context: Context, proposal: ev.Proposal) -> set[str]:
    run, state = context.run, context.state
    paths = set(originals(state, run.checks_on(proposal, state.workspace)))
    return paths - set(run.agent_tests) if run.speaker.type == "TestGenAgent" else paths


async def _lacking(
    context: Context,
    proposal: ev.Proposal,
    files: Mapping[str, bytes],
    result: JobResult,
    module: str | None,
) -> str | None:
    """What kept sound code from running here, if that is why it did not."""
    entry = proposal.files[0]
    language = language_of(entry.path)
    if not language or result.limit:
        return None
    lacking = [f"a working {client}" for client in needs.service_clients(entry, result)]
    if programs := needs.optional_programs(entry, result):
        look = 'for name; do command -v "$name" >/dev/null || echo "$name"; done'
        absent = await context.in_sandbox(["bash", "-c", look, "-", *programs], {})
        lacking += absent.stdout.split()
    if needs.is_client_package(module):
        lacking.append(f"the {module} package and its service")
    elif needs.needs_network(entry.code, result):
        lacking.append("a network")
    elif variable := needs.unset_variable(entry.code, result):
        lacking.append(f"the variable {variable}")
    if not lacking:
        return None
    syntax = await context.in_sandbox([*language.check_syntax, as_argument(entry.path)], files)
    return None if syntax.exit_code else ", ".join(lacking)


async def call_tool(context: Context) -> Effect:
    card = context.run.approved
    assert card and card.tool_call
    call = card.tool_call
    tool = (await context.services.toolbox.resolve(context.run.speaker.tools)).get(call.name)
    if tool is None:
        raise SetupError(f"The tool {call.name} is no longer offered, so it was not called.")

    async def perform() -> Sequence[ev.Event]:
        began = time.monotonic()
        result = await tool.call(call.arguments)
        text, contents = result.text, result.files
        try:
            check_room(context.state.workspace, contents)
        except InvalidInput as error:
            text, contents = f"{text}\nIts files were not kept. {error}", {}
        finished = ev.ToolFinished(
            name=call.name,
            call_id=call.id,
            text=text,
            failed=result.failed,
            files=await context.save(contents),
            seconds=time.monotonic() - began,
        )
        return [finished]

    started = ev.ToolStarted(name=call.name, approval_id=card.approval_id, digest=card.digest)
    return Effect(started, perform)
