"""A recipe keeps the steps that lead to what was delivered, and a replay proves it."""

import asyncio

import pytest

from tests.automation.test_recipes import ANALYST, SHOP, again, change
from tests.support.threads import ADA, BOB, Thread, edit_file, python, run_code, team, write_file
from threadcrew.automation import replay
from threadcrew.automation.extraction import extract_recipe
from threadcrew.crew.crew import internals
from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import SandboxError
from threadcrew.testing import ScriptedModel, tool_call

SALES = {"sales.csv": b"100\n200\n", "notes.txt": b"Nothing."}
MARCH = {"march.csv": b"1000\n234\n"}
LOOK = run_code("head -v *", language="bash")
CLEAN = run_code("import glob\nopen('clean.txt', 'w').write(open(glob.glob('*.csv')[0]).read())")
TOTAL = run_code("sum(map(int, open('clean.txt')))")
PROVED = "A replay on the original inputs succeeded."


@pytest.fixture
def ask(threads):
    def ask(*replies, of=None, files=SALES, **options):
        return threads.ask(of or team(), "Total", *replies, files=files, actions=True, **options)

    return ask


def deliver(*paths):
    return tool_call("deliver", paths=list(paths))


def save(thread, crew=None):
    return internals(crew or thread.crew).recipes.save(thread.id, "it", by=ADA)


def code_of(saved):
    return "\n".join([*(f.code for f in saved.recipe.proposal.files), *saved.kept_files.values()])


async def test_it_drops_looks_failures_and_drafts_and_runs_the_rest_in_order(threads, ask):
    report = "open('report.txt', 'w').write({!r} + open('clean.txt').read())"
    first = await ask(
        LOOK,
        run_code("raise KeyError('wrong')"),
        CLEAN,
        run_code("open('scratch.txt', 'w').write('x')"),
        run_code(report.format("Draft ")),
        TOTAL,
        run_code(report.format("Final ")),
        run_code("ls", language="bash"),
        deliver("report.txt"),
        "The total is 300.",
    )
    saved = await save(first)
    assert (saved.given, saved.proof) == (("sales.csv",), PROVED)
    assert not any(word in code_of(saved) for word in ("head", "wrong", "scratch", "Draft", "ls\n"))
    assert saved.team.sandbox.timeout == 3 * 60

    thread = await again(threads, "it", files=MARCH)
    assert (thread.outcome, thread.printed, thread.model.requests) == ("completed", ["1234\n"], [])
    assert thread.paths == ["clean.txt", "report.txt"]
    assert await thread.file("report.txt") == b"Final 1000\n234\n"
    assert thread.events[0].recipe.proposal == thread.card.proposal == saved.recipe.proposal


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "import glob\nprint(*(open(p).read() for p in glob.glob('*.csv')))"),
        ("python", "print(open('sal' + 'es.c' + 'sv').read())"),
        ("bash", "cat s*v"),
        ("javascript", "require('fs').readFileSync('sales' + '.csv', 'utf8')"),
        ("sql", "SELECT * FROM SALES"),
    ],
)
@pytest.mark.parametrize("in_steps", [False, True], ids=["fenced", "steps"])
async def test_it_takes_an_upload_however_the_code_found_it(threads, ask, language, code, in_steps):
    reply = run_code(code, language=language) if in_steps else f"```{language}\n{code}\n```"
    assert (await save(await ask(reply, "Done."))).given == ("sales.csv",)
    assert "234" in (await again(threads, "it", files=MARCH)).printed[0]


async def test_code_that_only_lists_the_uploads_takes_them(ask):
    first = await ask(python("import os\nprint(*map(os.path.getsize, os.listdir()))"), "Done.")
    assert (await save(first)).given == ("sales.csv", "notes.txt")


async def test_where_reads_are_not_known_it_errs_towards_taking_uploads(ask):
    for replies in ([python("import glob\nprint(glob.glob('*.csv'))")], [CLEAN, TOTAL]):
        first = await ask(*replies, "Done.")
        context, events = await internals(first.crew).recipes._finished(first.id, ADA, None)
        events = [e.model_copy(update={"used": None}) if "used" in vars(e) else e for e in events]
        assert (await extract_recipe(context, events, ADA)).saved.given == tuple(SALES)


async def test_each_step_finds_a_module_as_it_was_and_nothing_outstanding_is_kept(threads, ask):
    first = await ask(
        write_file("lib/rate.py", "RATE = 2"),
        write_file("unused.py", "print('unused')"),
        run_code("from lib.rate import RATE\nopen('a.txt', 'w').write(str(RATE))"),
        edit_file("lib/rate.py", "2", "3"),
        run_code("from lib.rate import RATE\nprint('rates', open('a.txt').read(), RATE)"),
        edit_file("lib/rate.py", "3", "'unapproved'"),
        write_file("late.py", "print('unapproved')"),
        deliver("a.txt", "late.py", "lib/rate.py"),
        "Those are the rates.",
    )
    saved = await save(first)
    assert "unapproved" not in code_of(saved) and "unused" not in code_of(saved)
    assert (await again(threads, "it")).printed == ["rates 2 3\n"]


async def test_a_module_that_someone_sent_after_the_last_step_is_not_kept(ask):
    first = await ask(run_code("import csv\nprint('mine')"), "Noted.", of=team(approval="each"))
    await first.crew.say(first.id, "See this", by=BOB, files={"csv.py": b"print('his')"})
    assert "his" not in code_of(await save(await first.approve()))


async def test_a_follow_up_brings_the_earlier_steps_and_queries_that_it_builds_on(threads, ask):
    change("CREATE TABLE sales (n); INSERT INTO sales VALUES (100)")
    strip = run_code("tail -n +2 result.csv > clean.txt", language="bash")
    replies = [tool_call("query_shop", sql="SELECT n FROM sales"), LOOK, strip, "Done."]
    first = await ask(*replies, TOTAL, "It is 100.", of=team(ANALYST), settings=SHOP)
    await (await first.approve()).say("And the total?")
    assert (await save(first)).inputs == ["a fresh result of query_shop"]
    change("INSERT INTO sales VALUES (23)")
    assert (await again(threads, "it", settings=SHOP)).printed == ["123\n"]


async def test_checks_judge_it_as_they_judged_the_steps(threads, ask):
    checks = [{"output": "ok", "match": "exact"}, {"command": "python main.py"}, {"lint": True}]
    noisy = run_code("import os\nprint('cleaning')\nopen('clean.txt', 'w').write('ok')")
    last = run_code("print(open('clean.txt').read())")
    first = await ask(noisy, last, "Done.", of=team(checks=checks))
    await save(first)
    thread = await again(threads, "it")
    assert (first.outcome, thread.outcome, thread.printed) == ("verified", "verified", ["ok\n"])


async def test_a_persons_program_is_kept_as_the_agent_mended_it(threads, ask):
    files = {
        "calc.py": b"def double(n): return n + 2",
        "test_calc.py": b"from calc import double\ndef test_it(): assert double(4) == 8",
    }
    replies = [edit_file("calc.py", "n + 2", "n * 2"), run_code("pytest -q", language="bash")]
    first = await ask(*replies, "Mended.", files=files, of=team(checks=[{"command": "pytest"}]))
    saved = await save(first)
    assert [file.path for file in saved.recipe.proposal.files] == ["step.sh", "calc.py"]
    assert (await again(threads, "it")).outcome == "verified"


async def test_a_run_of_a_recipe_can_be_saved_again(threads, ask):
    saved = await save(await ask(CLEAN, TOTAL, "It is 300."))
    second = await save(await again(threads, "it", files=MARCH))
    assert (second.recipe, second.given) == (saved.recipe, saved.given)


async def test_a_step_that_fails_stops_it_and_its_repair_can_be_saved(threads, ask):
    await save(await ask(CLEAN, TOTAL, "It is 300."))
    mend = edit_file(".recipe/2/step.py", "map(int,", "map(float,")
    rerun = run_code("bash .recipe/run.sh", language="bash")
    crew = await threads.crew(model := ScriptedModel(mend, rerun, "It is 1.5.", actions=True))
    id = await crew.start_recipe("it", by=ADA, files={"april.csv": b"1.5\n"})
    thread = await Thread(crew, id, model).pause()
    assert "ValueError" in thread.prompt(0) and "map(float," in thread.card.diff
    assert (await save(await thread.approve())).proof == PROVED
    assert (await again(threads, "it", files={"may.csv": b"2.5\n"})).printed == ["2.5\n"]


async def test_it_keeps_every_step_if_the_replay_needs_one_that_was_dropped(threads, ask):
    flag = run_code("touch ready", language="bash")
    guarded = run_code("test -e ready && echo done > out-$(date +%N).txt", language="bash")
    first = await ask(
        flag,
        guarded,
        run_code("mv out-* out.txt", language="sh"),
        deliver("out.txt"),
        "Ok",
        files={},
    )
    assert (await save(first)).proof == "Its replay needed every step that succeeded."
    assert "out.txt" in (await again(threads, "it")).paths


async def test_a_file_may_be_named_after_the_time(ask):
    first = await ask(run_code("touch at-$(date +%N).txt", language="bash"), "Done.")
    assert (await save(first)).proof == PROVED


async def test_what_a_replay_cannot_repeat_is_not_saved(ask):
    random_name = run_code("mktemp XXXXXXXXXXXX.txt", language="bash")
    first = await ask(random_name, "Done.")
    with pytest.raises(InvalidInput, match=r"not saved.*it did not make \w+\.txt"):
        await save(first)

    stale = run_code(
        "import os\nassert not os.path.exists('clean.txt')\nopen('b', 'w').write(open('a').read())"
    )
    replies = [
        run_code("touch clean.txt; echo 1 > a", language="sh"),
        "Done.",
        run_code("rm clean.txt", language="sh"),
        "Done.",
    ]
    first = await ask(*replies, stale, "Done.")
    await (await first.say("Tidy up")).say("Go on")
    with pytest.raises(InvalidInput, match=r"not saved.*it failed \(AssertionError\)"):
        await save(first)
    assert await internals(first.crew).recipes.all() == []


async def test_code_that_had_a_network_is_not_replayed(ask, monkeypatch):
    online = team(sandbox={"hosts": ["localhost:9"]})
    first = await ask(CLEAN, TOTAL, "300.", of=online, settings={"sandbox_hosts": ["localhost:9"]})
    monkeypatch.delattr(replay.Replays, "verdict_on")
    assert (await save(first)).proof == "It was not replayed, because its code had a network."


class NoSandbox:
    async def prepare(self):
        raise SandboxError("No sandbox is available.")

    async def close(self):
        pass


async def test_a_process_without_a_sandbox_leaves_the_replay_to_a_worker(threads, ask, monkeypatch):
    first = await ask(CLEAN, TOTAL, "It is 300.")
    terminal = await threads.crew(ScriptedModel(), _sandbox=NoSandbox())
    assert "no sandbox could run it" in (await save(first, terminal)).proof

    web = await threads.crew(ScriptedModel(), _sandbox=NoSandbox(), role="no_worker")
    with monkeypatch.context() as patch:
        patch.setattr(replay, "WORKER_SECONDS", 0)
        assert "no worker answered" in (await save(first, web)).proof
    await threads.crew(ScriptedModel(), role="serve")
    assert (await save(first, web)).proof == PROVED
    assert await internals(web).records.of_kind(replay.KIND) == []


async def test_a_replay_waits_for_a_sandbox_slot(ask, monkeypatch):
    first = await ask(CLEAN, TOTAL, "It is 300.", settings={"limits": {"sandboxes": 1}})
    store = internals(first.crew).store
    assert await store.take_slot("sandboxes", "another", limit=1, seconds=600)
    with monkeypatch.context() as patch:
        patch.setattr(replay, "SLOT_SECONDS", 0.05)
        assert "every sandbox was busy" in (await save(first)).proof
    saving = asyncio.create_task(save(first))
    await store.free_slot("sandboxes", "another")
    assert (await saving).proof == PROVED
    assert await store.take_slot("sandboxes", "another", limit=1, seconds=1)
