"""Carries out what was approved: code in a sandbox, or a tool call."""

import time
from collections.abc import Sequence
from dataclasses import replace

from threadcrew.conversation import events as ev
from threadcrew.conversation.digest import code_digest
from threadcrew.conversation.originals import originals
from threadcrew.effects import needs, network
from threadcrew.effects.context import Context, Effect
from threadcrew.effects.drafts import live_output
from threadcrew.errors import InvalidInput, SetupError
from threadcrew.files.workspace import check_room
from threadcrew.languages import as_argument
from threadcrew.sandbox.interface import Job, JobResult
from threadcrew.teams.checks import OutputCheck, SchemaCheck


async def execute(context: Context) -> Effect:
    card = context.run.approved
    assert card and card.proposal
    proposal = card.proposal
    if code_digest(proposal, context.state) != card.digest:
        raise SetupError(
            "What would run is no longer what was approved, so nothing ran. Ask again."
        )
    await context.services.sandbox.prepare()
    hosts = context.still_allowed(card.hosts)

    async def perform() -> Sequence[ev.Event]:
        began = time.monotonic()
        code = {file.path: file.code.encode() for file in proposal.files}
        check_room(context.state.workspace, code, context.capacity)
        files = await context.load(context.state.workspace.values()) | code
        with live_output(context) as on_output:
            job = context.job(proposal.command, files, hosts)
            job = replace(job, on_output=on_output, show_value=not _output_is_checked(context))
            result = await context.services.sandbox.run(job)
        module = needs.missing_module(result, files)
        lacking = await _lacking(context, proposal, job, result, module)
        can_install = job.package_index is not None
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
            notes=(*result.notes, *notes, *network.notes(context, job, result, lacking=lacking)),
            needs=lacking,
            missing_package=None if lacking or can_install else module,
            seconds=time.monotonic() - began,
        )
        return [finished]

    started = ev.ExecutionStarted(approval_id=card.approval_id, digest=card.digest, hosts=hosts)
    return Effect(started, perform)


def _output_is_checked(context: Context) -> bool:
    """A check is on what the program itself prints, so no value may be added to that."""
    return any(isinstance(check, OutputCheck | SchemaCheck) for check in context.run.checks)


def _guarded(context: Context, proposal: ev.Proposal) -> set[str]:
    run, state = context.run, context.state
    paths = set(originals(state, run.checks_on(proposal, state.workspace)))
    return paths - set(run.agent_tests) if run.speaker.type == "TestGenAgent" else paths


async def _lacking(
    context: Context,
    proposal: ev.Proposal,
    job: Job,
    result: JobResult,
    module: str | None,
) -> str | None:
    """What kept sound code from running here, if that is why it did not."""
    entry = proposal.files[0]
    language = context.equipment.languages.of(entry.path)
    # A program that lost one link among many has still done its job.
    if result.blocked and (result.exit_code or not result.reached):
        return network.lacking(context, result.blocked)
    if not language or result.limit:
        return None
    is_online = bool(job.policy.hosts)
    clients = needs.service_clients(entry, result, is_online=is_online)
    lacking = [f"a working {client}" for client in clients]
    if programs := needs.optional_programs(entry, result):
        look = 'for name; do command -v "$name" >/dev/null || echo "$name"; done'
        absent = await context.in_sandbox(["bash", "-c", look, "-", *programs], {})
        lacking += absent.stdout.split()
    if needs.is_client_package(module) and not is_online:
        lacking.append(f"the {module} package and its service")
    elif needs.needs_network(entry.code, result) and not is_online:
        lacking.append("a network")
    elif thing := needs.other_setting(entry, result):
        lacking.append(thing)
    elif variable := needs.unset_variable(entry.code, result):
        lacking.append(f"the variable {variable}")
    if not (lacking and language.check_syntax):
        return None
    syntax = await context.in_sandbox([*language.check_syntax, as_argument(entry.path)], job.files)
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
            check_room(context.state.workspace, contents, context.capacity)
        except InvalidInput as error:
            text, contents = f"{text}\nIts files were not kept. {error}", {}
        saved = await context.save(contents)
        finished = ev.ToolFinished(
            name=call.name,
            call_id=call.id,
            text=text,
            failed=result.failed,
            files=tuple(file.model_copy(update={"tool": call.name}) for file in saved),
            seconds=time.monotonic() - began,
        )
        return [finished]

    started = ev.ToolStarted(name=call.name, approval_id=card.approval_id, digest=card.digest)
    return Effect(started, perform)
