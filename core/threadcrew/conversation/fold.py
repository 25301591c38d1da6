"""How each event changes the state. Nothing here reads a clock, a file or a setting."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from threadcrew.conversation import events as ev
from threadcrew.conversation.state import Attempt, Frame, Run, State, Workspace
from threadcrew.teams.checks import RubricCheck
from threadcrew.teams.team import Team


def fold(events: Iterable[ev.Event], onto: State | None = None) -> State:
    state = onto.copy() if onto else State()
    for event in events:
        state.seq = event.seq
        if isinstance(event, ev.RunStarted):
            state.runs += 1
            state.next_team = event.team.name if event.by_name else event.team
            state.run = Run(event.requester, event.seq, [Frame(event.team)])
            state.run.files_at_start = state.workspace
            if event.recipe:
                _take_up(state.run, event.recipe)
        elif isinstance(event, ev.Message) and event.role == "user":
            _person_spoke(state, state.active, event)
        elif isinstance(event, ev.Started):
            _step_started(state, state.active, event)
        elif isinstance(event, ev.Queued):
            pass  # An interrupted step stays open, or a tool would be called again unasked.
        else:
            # Whatever else is recorded closes the open step, so a late result is void.
            state.active.in_flight, state.active.interruptions = None, 0
            _record(state, state.active, event)
    return state


def _record(state: State, run: Run, event: ev.Event) -> None:
    frame = run.frame
    match event:
        case ev.TurnFinished():
            _turn_finished(state, run, event)
        case ev.Message():
            _agent_spoke(state, run, event)
        case ev.FilesInspected():
            _files_inspected(state, run, event)
        case ev.Notice():
            state.history += (event,)
        case ev.HistorySummarised():
            state.history, state.summary = state.history[event.covers :], event.text
        case ev.SpeakerChosen():
            frame.chosen = event
        case ev.ApprovalRequested():
            run.awaiting, run.proposal = event, None
            state.history += (event,) if event.replaces else ()
        case ev.ApprovalSettled():
            _approval_settled(state, run, event)
        case ev.ExecutionFinished():
            _execution_finished(state, run, event)
        case ev.FilesWritten():
            _add_files(state, event.files)
            if run.best and run.best is run.code:
                run.best = run.code = replace(run.best, workspace=state.workspace)
        case ev.CheckFinished():
            _check_finished(state, run, event)
        case ev.ToolFinished():
            run.approved, run.tool_calls = None, run.tool_calls[1:]
            state.history += (event,)
            _add_files(state, event.files)
            _spend(run, seconds=event.seconds)
            if event.files:
                _inputs_changed(run)
            if event.failed and run.last_purpose == "replay":
                run.to_replay = ()  # Its code is not run on inputs that are missing.
        case ev.InputRequested():
            run.awaiting, run.question = event, None
        case ev.InputGiven():
            _input_given(state, run, event)
        case ev.PredicatesTested():
            frame.predicates = event.met
        case ev.TeamEntered():
            team = frame.team.member(event.name)
            assert isinstance(team, Team)
            run.frames.append(Frame(team))
        case ev.TeamLeft():
            run.frames.pop()
            _turn_passed(run.frame, event.name)
            _new_work(run.frame, event.name)
        case ev.RunFinished():
            _hear_inbox(state)
            state.history += (event,)
            state.run = None
        case _:
            raise AssertionError(f"{event.type} belongs to another branch of the fold")


def _take_up(run: Run, recipe: ev.Recipe) -> None:
    turn = ev.TurnFinished(agent=run.team.agents[0].name, purpose="replay")
    queries = [turn.model_copy(update={"tool_calls": recipe.queries})] if recipe.queries else []
    run.to_replay = (*queries, turn.model_copy(update={"proposal": recipe.proposal}))
    run.recipe, run.recipe_saved_by = recipe.name, recipe.saved_by


def _files_inspected(state: State, run: Run, event: ev.FilesInspected) -> None:
    def inspected(message: ev.Message) -> ev.Message:
        changes = {"files": event.files, "unparsed": ()}
        return message.model_copy(update=changes) if message.seq == event.message else message

    state.inbox, run.task = tuple(map(inspected, state.inbox)), run.task and inspected(run.task)


def _person_spoke(state: State, run: Run, message: ev.Message) -> None:
    state.inbox += (message,)
    if run.task is None:
        run.task, run.frame.first_stage = message, message.to
    for frame in run.frames:
        frame.keywords, frame.signed_off_by, frame.stale_turns = frozenset(), None, 0
        frame.person_consulted = True
    if message.to:
        run.frame.chosen = ev.SpeakerChosen(name=message.to, why=f"{message.author} addressed it")
    if message.draft:
        _hear_inbox(state)
        run.draft = _draft(state, run, message.author, message.draft)
        run.answer = message.draft


def _hear_inbox(state: State, how_many: int | None = None) -> None:
    heard = state.inbox[:how_many]
    uploads = {file.path: file for message in heard for file in message.files}
    state.history, state.inbox = state.history + heard, state.inbox[len(heard) :]
    if uploads:
        state.workspace, state.given = {**state.workspace, **uploads}, {**state.given, **uploads}
        state.active.files_at_start = {**state.active.files_at_start, **uploads}
        _inputs_changed(state.active)


def _inputs_changed(run: Run) -> None:
    """Code that failed may now work, and checks that passed no longer speak for the files."""
    run.rejected, run.best = frozenset(), None
    if run.code and run.code.checks and not run.code.failed:
        run.code = None


def _step_started(state: State, run: Run, event: ev.Started) -> None:
    if run.in_flight:
        run.interruptions += 1
        if isinstance(run.in_flight, ev.TurnStarted) and run.in_flight.purpose == "speak":
            _spend(run, turns=1)
    run.in_flight = event
    if isinstance(event, ev.TurnStarted):
        key = (event.agent, event.purpose)
        prompt = state.prompts.get(key, ())[: event.prompt.kept] + event.prompt.added
        state.prompts = {**state.prompts, key: prompt}
        if event.purpose == "speak":
            if not state.is_retry(event.agent):
                run.first_prompt, run.cannot_repair = prompt, False
            run.floor = event.agent
            _hear_inbox(state)


def _turn_finished(state: State, run: Run, turn: ev.TurnFinished) -> None:
    counts = turn.purpose in ("speak", "explain")
    _spend(run, turns=int(counts), tokens=turn.usage.tokens, seconds=turn.seconds)
    if turn.usage.usd is not None:
        for frame in run.frames:
            frame.usd = (frame.usd or 0) + turn.usage.usd
    run.last_purpose = turn.purpose
    if turn.purpose == "replay":
        run.to_replay = run.to_replay[1:]
        # Only its own request. A file from anyone else must not join code that needs no click.
        _hear_inbox(state, how_many=int(run.task in state.inbox))
    elif turn.purpose != "speak":
        return
    is_an_echo = turn.setback == "no_code" and any(it.reply == turn.reply for it in run.setbacks)
    run.cannot_repair |= turn.setback == "repeated" or is_an_echo
    run.last_turn = turn
    run.setbacks = (*run.setbacks, turn) if turn.setback else ()
    run.proposal, run.tool_calls, run.question = turn.proposal, turn.tool_calls, turn.question
    if turn.tool_calls:
        state.history += (turn,)
    if not (turn.setback or turn.tool_calls or turn.question):
        run.floor = None
        _take_in(run, run.frame, turn)


def _take_in(run: Run, frame: Frame, turn: ev.TurnFinished) -> None:
    """Note what a completed turn means for the team's progress."""
    agent = run.speaker
    _turn_passed(frame, agent.name)
    words = hashlib.sha256(" ".join(turn.reply.casefold().split()).encode()).hexdigest()
    frame.stale_turns = frame.stale_turns + 1 if words in frame.said else 0
    frame.said |= {words}
    if agent.is_critic:
        frame.verdicts = {**frame.verdicts, agent.name: bool(turn.approves) and not run.failing}
    else:
        # A rejection has been answered; an approval stands until the work changes.
        frame.verdicts = {name: True for name, approves in frame.verdicts.items() if approves}
        makes_work = agent.type != "TestGenAgent" and agent != frame.team.supervisor
        if agent.type == "DocGenAgent":
            frame.documented = True
        elif makes_work and (turn.proposal or not run.code):
            _new_work(frame, agent.name)
    if agent == frame.team.supervisor:
        frame.assignments = turn.assignments
    frame.keywords |= {(agent.name, keyword) for keyword in turn.keywords}


def _turn_passed(frame: Frame, name: str) -> None:
    frame.spoken += (name,)
    frame.predicates, frame.person_consulted = None, False
    if frame.chosen and frame.chosen.name == name:
        frame.chosen = None
    if frame.assignments and frame.assignments[0].to == name:
        frame.assignments = frame.assignments[1:]


def _new_work(frame: Frame, maker: str) -> None:
    frame.maker, frame.verdicts, frame.documented = maker, {}, False


def _agent_spoke(state: State, run: Run, message: ev.Message) -> None:
    turn = run.last_turn
    if run.last_purpose == "explain":
        run.answer = message.text
    elif run.last_purpose == "speak" and turn and turn.agent == message.author:
        if turn.tool_calls:
            return  # Its words are in the history already, beside the calls.
        if not run.floor and not run.speaker.is_critic and not turn.assignments:
            team = run.frame.team
            if run.speaker != team.supervisor or team.pattern == "hierarchical":
                run.answer = message.text
                if run.draft and not any(check in run.checks for check in run.draft.checks):
                    run.draft = None  # A sub-team's rubric says nothing of these later words.
            if _is_rubrics_subject(run, message.author):
                run.draft = _draft(state, run, message.author, message.text)
                run.attempts += 1
    state.history += (message,)


def _is_rubrics_subject(run: Run, author: str) -> bool:
    """Whether this agent writes the answer of a team with a rubric, perhaps from a sub-team."""
    name = author
    for frame in reversed(run.frames):
        if frame.team.writer.name != name:
            return False
        if any(isinstance(check, RubricCheck) for check in frame.team.checks):
            return True
        name = frame.team.name
    return False


def _draft(state: State, run: Run, author: str, text: str) -> Attempt:
    rubrics = tuple(check for check in run.checks if isinstance(check, RubricCheck))
    return Attempt(author, rubrics, state.workspace, text=text)


def _approval_settled(state: State, run: Run, event: ev.ApprovalSettled) -> None:
    card, run.awaiting = run.awaiting, None
    assert isinstance(card, ev.ApprovalRequested)
    state.settled = {**state.settled, event.approval_id: event.decision}
    if event.decision == "approve":
        run.approved = card
        if card.proposal and event.person_id:
            run.code_approved_by = run.code_approved_by or event.by
            run.rest_approved_by = event.by if event.rest_of_run else run.rest_approved_by
    elif event.decision == "deny" and card.proposal:
        state.history += (event,)
        run.rejected |= {card.proposal}
        run.floor, run.frame.keywords = run.speaker.name, frozenset()


def _execution_finished(state: State, run: Run, event: ev.ExecutionFinished) -> None:
    assert run.approved and run.approved.proposal and run.last_turn
    card, proposal, run.approved = run.approved, run.approved.proposal, None
    checks = run.checks_on(proposal, state.workspace)
    _add_files(state, event.code_files)
    if event.exit_code == 0:  # What a crash leaves half done must not pass for a later result.
        _add_files(state, event.files, without=event.deleted)
    state.history += (event,)
    _spend(run, seconds=event.seconds)
    written_at = run.last_turn.seq + 1
    run.code = Attempt(
        run.speaker.name, checks, state.workspace, proposal, event, written_at, hosts=card.hosts
    )
    if run.speaker.type != "TestGenAgent":
        last = run.program and run.program.proposal
        is_same_project = last and last.command == proposal.command
        paths = frozenset(file.path for file in proposal.files)
        run.program, run.project = run.code, run.project | paths if is_same_project else paths
        run.attempts += 1
    elif not run.code.crashed and not run.needs:
        run.agent_tests = {**run.agent_tests, **{file.path: file for file in event.code_files}}
        run.rejected, run.best = frozenset(), None
    if event.missing_package:
        run.floor = run.speaker.name
    if not run.code.next_check:
        _attempt_judged(run, run.code, counts=not event.missing_package)


def _check_finished(state: State, run: Run, event: ev.CheckFinished) -> None:
    attempt = run.code if event.subject == "code" else run.draft
    assert attempt
    attempt = replace(attempt, results=(*attempt.results, event))
    if event.subject == "code":
        run.code = attempt
    else:
        run.draft = attempt
    state.history += (event,)
    _spend(run, seconds=event.seconds)
    if not attempt.next_check:
        # A draft that a person handed in is not one of the team's attempts.
        _attempt_judged(run, attempt, counts=run.attempts > 0 or event.subject == "code")


def _attempt_judged(run: Run, attempt: Attempt, *, counts: bool) -> None:
    if run.best and _merit(attempt) > _merit(run.best):
        run.cannot_repair = False
    if not run.best or _merit(attempt) >= _merit(run.best):
        run.best = attempt
    if attempt.failed:
        run.rejected |= {attempt.proposal} if attempt.proposal else set()
        for frame in run.frames:
            frame.failures += counts
            frame.keywords = frozenset()


def _merit(attempt: Attempt) -> tuple[bool, int]:
    return not attempt.crashed, len(attempt.passed)


def _input_given(state: State, run: Run, event: ev.InputGiven) -> None:
    request, run.awaiting = run.awaiting, None
    assert isinstance(request, ev.InputRequested)
    state.settled = {**state.settled, event.request_id: event.choice or "closed"}
    frame = run.frame
    frame.person_consulted = True
    match request.kind, event.choice:
        case "sign_off", "accept":
            frame.signed_off_by = event.by
        case "sign_off", "changes":
            redo = frame.team.writer.name if frame.team.pattern == "hierarchical" else frame.maker
            why = f"{event.by} asked for changes"
            frame.chosen = ev.SpeakerChosen(name=redo or frame.team.writer.name, why=why)
        case "interrupted", "stop":
            run.called_off_by = event.by
        case "speaker", str(name):
            frame.chosen = ev.SpeakerChosen(name=name, why=f"{event.by} chose it")
        case _:
            pass


def _add_files(state: State, files: Iterable[ev.File], without: tuple[str, ...] = ()) -> None:
    added: Workspace = {**state.workspace, **{file.path: file for file in files}}
    state.workspace = {path: file for path, file in added.items() if path not in without}


def _spend(run: Run, *, turns: int = 0, tokens: int = 0, seconds: float = 0) -> None:
    for frame in run.frames:
        frame.turns += turns
        frame.tokens += tokens
        frame.seconds += seconds
