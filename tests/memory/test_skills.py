"""Skills: reading their folders, and using one in a run."""

import shutil
from pathlib import Path

import pytest

from tests.support.threads import ADA, Thread, run_code, team, write_file
from threadcrew import Person
from threadcrew.errors import InvalidInput, SetupError
from threadcrew.memory.skills import MAX_BYTES, Skills
from threadcrew.testing import tool_call

EXAMPLES = Path(__file__).parents[2] / "examples" / "skills"
SETTINGS = {"skills_dir": "skills"}
GOOD = "---\nname: brand\ndescription: Our logo.\n---\nPut the logo on top."
INVOICES = {"in.csv": b"due,unpaid\n2026-03-31,5\n2026-03-01,7\n2026-02-28,11\n"}
AGE = "python skills/aged-debts/scripts/age.py in.csv 2026-03-31"
VISITOR = Person(id="web:shop:1", name="Visitor", site="shop")


def add_skill(text=GOOD, name="brand", **files):
    (folder := Path("skills", name)).mkdir(parents=True)
    for path, content in {"SKILL.md": text.encode(), **files}.items():
        (folder / path).write_bytes(content)
    return folder


def use(name="brand"):
    return tool_call("use_skill", name=name)


async def ask(threads, team, *replies, **options):
    return await threads.ask(team, "Go", *replies, actions=True, settings=SETTINGS, **options)


async def test_the_example_is_told_then_used_and_its_recipe_outlives_it(threads):
    shutil.copytree(EXAMPLES, "skills")
    replies = [use("aged-debts"), run_code(AGE, language="bash"), "Sorted."]
    thread = await ask(threads, team(), *replies, files=INVOICES)
    first, second = thread.model.requests[:2]
    assert "- aged-debts: Sorts unpaid" in first.messages[0].content
    assert "not yet overdue" not in str(first.messages)
    assert "not yet overdue" in second.messages[-1].content
    assert "overdue: 5.00\n1 to 30 days: 7.00\n31 to 60 days: 11.00" in thread.printed[0]
    assert [file.path for file in thread.end.files] == ["main.sh"]
    assert thread.end.receipt.skills == ("aged-debts",)

    await thread.crew.save_recipe(thread.id, "ages", by=ADA)
    shutil.rmtree("skills")
    files = {"in.csv": b"due,unpaid\n2025-01-01,3\n"}
    id = await thread.crew.start_recipe("ages", by=ADA, files=files)
    assert "Over 60 days: 3.00" in (await Thread(thread.crew, id, None).pause()).printed[0]


async def test_the_card_covers_a_binary_file_as_it_was_and_a_recipe_refuses_it(threads):
    folder = add_skill(**{"logo.bin": b"\xff\x00", ".env": b"SECRET=1"})
    code = run_code("print(open('skills/brand/logo.bin', 'rb').read().hex())")
    thread = await ask(threads, team(approval="each"), use(), code, "Done.")
    assert [it.path for it in thread.card.inputs] == [
        "skills/brand/SKILL.md",
        "skills/brand/logo.bin",
    ]
    (folder / "logo.bin").write_bytes(b"other")
    assert (await thread.approve()).printed == ["ff00\n"]
    with pytest.raises(InvalidInput, match=r"logo\.bin, of the skill brand"):
        await thread.crew.save_recipe(thread.id, "logo", by=ADA)


@pytest.mark.parametrize(
    ("check", "passes"),
    [
        ({"tests": []}, False),
        ({"command": "pytest -q"}, False),
        ({"file": "*.docx"}, False),
        ({"tests": ["skills/brand"]}, True),
    ],
)
async def test_a_skills_own_files_pass_no_check_that_does_not_name_them(threads, check, passes):
    add_skill(**{"test_logo.py": b"def test_logo(): pass", "template.docx": b"Dear"})
    replies = [use(), run_code("print(1)"), "Done.", "I cannot."]
    thread = await ask(threads, team(checks=[check]), *replies)
    assert thread.all("check_finished")[0].passed == passes


async def test_using_a_skill_again_does_not_clear_what_an_agent_wrote_over_it(threads):
    add_skill(**{"tool.py": b"print(1)"})
    replies = [use(), write_file("skills/brand/tool.py", "print(2)"), use(), run_code("pass")]
    thread = await ask(threads, team(approval="each"), *replies)
    assert [file.code for file in thread.card.proposal.files] == ["pass", "print(2)"]


@pytest.mark.parametrize(
    ("by", "listed", "given"),
    [
        (ADA, None, {"brand", "pay"}),
        (ADA, ["brand"], {"brand"}),
        (ADA, [], set()),
        (VISITOR, None, set()),
        (VISITOR, ["brand"], {"brand"}),
    ],
)
async def test_a_team_has_those_that_it_lists_or_all_and_a_site_only_the_listed(
    threads, by, listed, given
):
    add_skill()
    add_skill(GOOD.replace("brand", "pay"), "pay")
    add_skill("Broken", "broken")
    replies = [use("pay")] * bool(given) + ["Hello.", "Hello."]
    thread = await ask(threads, team({"name": "Helper"}, skills=listed), *replies, by=by)
    assert ("Put the logo" in str(thread.model.requests[-1].messages)) == ("pay" in given)
    await thread.say("Staff here", by=ADA)
    assert [set(it.skills) for it in thread.all("run_started")] == [given, given]


async def test_many_long_descriptions_crowd_out_no_skill_and_no_instruction(threads):
    for number in range(100):
        add_skill(f"---\nname: s{number}\ndescription: {'x' * 1024}\n---", f"s{number}")
    system = (await ask(threads, team(), "Hello.")).model.requests[0].messages[0].content
    assert system.count(": xxxxxxxxxx") == 100 and "characters cut" not in system


async def test_a_team_that_lists_a_bad_skill_does_not_start(threads):
    add_skill("Broken")
    with pytest.raises(SetupError, match=r"SKILL\.md:1: "):
        await ask(threads, team(skills=["brand"]))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("# Brand", ":1: the file must begin with ---"),
        ("---\nname: brand\n", ":1: this --- needs another"),
        ("---\n---\n", ":1: the file is empty"),
        ("---\nname: brand\n---", ":2: a skill needs a description"),
        (GOOD.replace("brand", "Brand"), ":2: a name has small letters"),
        (GOOD.replace("brand", "a--b"), ":2: a name has small letters"),
        (GOOD.replace("brand", "other"), ":2: the name must be that of its folder"),
        (GOOD.replace("Our logo.", "Use when: asked"), ":3: this is not valid YAML"),
        ("\n" + GOOD.replace("Our logo.", "[a]"), ":4: the description must be text"),
        (GOOD.replace("Our logo.", "x" * 1025), ":3: the description must be text of 1 to 1,024"),
        (GOOD + "x" * 50_000, ":5: the instructions are over"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_reported_by_file_and_line(text, problem):
    add_skill(text)
    with pytest.raises(SetupError) as error:
        Skills(Path("skills")).check(team())
    assert f"skills/brand/SKILL.md{problem}" in str(error.value)


def test_it_is_read_as_windows_saves_it_with_another_programs_keys():
    text = "\ufeff--- \nname: brand\ndescription: >\n  Our\n  logo.\nmodel: any\n---\nA\n---\nB\n"
    add_skill(text.replace("\n", "\r\n"))
    skill = Skills(Path("skills")).get("brand")
    assert (skill.description, skill.instructions) == ("Our logo.", "A\n---\nB")


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda it: (it / "x").symlink_to(Path("outside.txt").resolve()), "leads outside"),
        (lambda it: (it / "x").symlink_to(Path.cwd()), "leads outside"),
        (lambda it: (it / "x").symlink_to("."), "neither a file nor a folder|at most 200"),
        (lambda it: (it / "x").write_bytes(bytes(MAX_BYTES)), "at most 10 MB"),
        (lambda it: [(it / str(n)).touch() for n in range(200)], "at most 200"),
        (lambda it: (it / "SKILL.md").unlink(), "has no SKILL.md"),
    ],
)
def test_a_folder_has_limits(spoil, problem):
    Path("outside.txt").write_text("Private")
    spoil(add_skill())
    with pytest.raises(SetupError, match=problem):
        Skills(Path("skills")).check(team())
