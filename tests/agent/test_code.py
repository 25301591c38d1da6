import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadcrew.agent.replies.code import find_code
from threadcrew.agent.replies.fences import fenced, split_fences
from threadcrew.sandbox.paths import check_workspace_path

F = "```"


def files(reply):
    return {file.path: file.code for file in find_code(reply).files}


@pytest.mark.parametrize(
    "reply",
    [
        f"{F}python \nprint(1)\n{F}",
        f"Here:\r\n{F}python\r\nprint(1)\r\n{F}\r\nDone.",
        f"{F}py\nprint(1)\n{F}",
        f"{F}Python\nprint(1)\n{F}",
        f"{F} python3\nprint(1)\n{F}",
        f"1. Run this:\n\n    {F}python\n    print(1)\n    {F}",
        f"- {F}python\n  print(1)\n  {F}",
        "~~~python\nprint(1)\n~~~",
        f"Here it is: {F}python\nprint(1)\n{F}",
        f"{F}python\nprint(1){F}",
        f"{F}python\nprint(1)\n{F}TERMINATE",
        f"{F}\nprint(1)\n{F}",
        "print(1)",
        f"{F}python\nprint(1)\n{F}\nOutput:\n{F}\nprint(2)\n{F}",
        f"{F}python\nprint(1)\n{F}\nRun it with:\n{F}bash\npython main.py --many --options\n{F}",
        f"{F}bash\npip install numpy\n{F}\n{F}python\nprint(1)\n{F}",
        f"{F}python\nprint(1)\n{F}\n`result.json`:\n{F}json\n{{}}\n{F}",
    ],
)
def test_the_one_block_is_found(reply):
    assert files(reply) == {"main.py": "print(1)\n"}


@pytest.mark.parametrize(
    ("fence", "code"),
    [
        (F, f'print("{F}")\n'),
        ("````", f'text = """\n{F}\nhi\n{F}\n"""\n'),
        (F, f'text = """\n{F}bash\nls\n{F}\n"""\n'),
        (F, f'def f():\n    """\n    {F}\n    f()\n    {F}\n    """\n'),
    ],
)
def test_a_fence_inside_code_does_not_end_the_block(fence, code):
    assert files(f"{fence}python\n{code}{fence}\nThat is all.") == {"main.py": code}


@pytest.mark.parametrize(
    "reply",
    [
        f'{F}json\n{{"a": 1}}\n{F}',
        f"{F}text\nprint(1)\n{F}",
        f"{F}dockerfile\nFROM scratch\n{F}",
        f"{F}\n1060\n{F}",
        f"{F}python\n{F}",
        "Done",
        "1060",
        "Yes, indeed",
        "Note: done",
        "Paris (France)",
        "x = 5",
        "It is not necessary",
    ],
)
def test_other_blocks_and_words_that_happen_to_parse_are_not_code(reply):
    assert files(reply) == {}


@pytest.mark.parametrize(
    "reply",
    [
        f"{F}python app.py\nx = 1\n{F}",
        f'{F}python title="app.py"\nx = 1\n{F}',
        f"{F}python:app.py\nx = 1\n{F}",
        f"{F}python\n# filename: app.py\nx = 1\n{F}",
        f"{F}python\n# app.py\nx = 1\n{F}",
        f"**app.py**\n\n{F}python\nx = 1\n{F}",
        f"### `./app.py`:\n{F}python\nx = 1\n{F}",
    ],
)
def test_a_block_can_be_named(reply):
    assert list(files(reply)) == ["app.py"]


@pytest.mark.parametrize("name", ["../up.py", "/etc/cron.py"])
def test_a_name_outside_the_workspace_is_ignored(name):
    assert list(files(f"{F}python\n# filename: {name}\nx = 1\n{F}")) == ["main.py"]


def test_parts_are_joined_and_a_rewrite_replaces_its_original():
    parts = ["def f():\n    return 0", "def f():\n    return 1", "print(f())"]
    reply = "\n".join(fenced(part, "python") for part in parts)
    assert files(reply) == {"main.py": "def f():\n    return 1\n\nprint(f())\n"}


def test_broken_code_is_not_replaced_by_its_usage_example():
    reply = f"{fenced('def f(:', 'python')}\n{fenced('print(1)', 'python')}"
    assert files(reply) == {"main.py": "def f(:\n\nprint(1)\n"}


def test_a_script_is_not_joined_to_the_commands_that_start_it():
    reply = f"{fenced('echo hi', 'sh')}\n{fenced('chmod +x hello.sh && ./hello.sh', 'bash')}"
    assert files(reply) == {"main.sh": "echo hi\n"}


def test_only_an_open_block_of_code_is_unfinished():
    assert find_code(f"{F}python\nprint(1)").unfinished
    assert not find_code(f"{F}python\nprint(1)\n{F}\nIt prints:\n{F}\n1").unfinished


PIECES = st.sampled_from(
    [F, "````", "python", "bash", " ", "\n", "\n", "x = 1", "a.py", "# ", "\0"]
)
REPLIES = st.lists(PIECES | st.text(max_size=4), max_size=30).map("".join)


@given(REPLIES)
def test_any_reply_gives_only_safe_paths(reply):
    assert all(check_workspace_path(path) == path for path in files(reply))


@given(REPLIES.map(lambda text: f"a{text}z".replace("\r", "")))
def test_fenced_text_comes_back_as_one_block(text):
    blocks, prose = split_fences(fenced(text, "text"))
    assert ([block.code for block in blocks], prose) == ([f"{text}\n"], "")


def test_a_quoted_bug_is_not_run_before_its_fix():
    whole = "items = [1, 2]\nprint(items[-1])\n"
    reply = f"The bug:\n{fenced('print(items[2])', 'python')}\nFixed:\n{fenced(whole, 'python')}"
    assert files(reply) == {"main.py": whole}


def test_a_broken_part_is_not_silently_dropped():
    parts = "def f():\n    return 1", "print(f()"
    assert "print(f()" in files("\n".join(fenced(part, "python") for part in parts))["main.py"]


def test_an_example_beside_a_named_file_replaces_nothing():
    reply = f"{fenced('x = 1', 'python util.py')}\n{fenced('print(x)', 'python')}"
    assert [file.path for file in find_code(reply, existing={"main.py"}).files] == ["util.py"]
    cron = f"{fenced('echo hi', 'bash backup.sh')}\n{fenced('0 2 * * * backup.sh', 'bash')}"
    assert list(files(cron)) == ["backup.sh"]


@pytest.mark.parametrize(
    ("before", "repeated", "after", "paths"),
    [
        ("", "~", "`", []),
        (f"{F}py\nprint(1)\n{F}\n{F}sh\npython", " ", f"< in\n{F}", ["main.sh"]),
        ('print(f"', "{a}", '")', []),
    ],
    ids=["tildes", "spaces in a command", "an f-string"],
)
def test_a_long_run_is_read_in_linear_time(before, repeated, after, paths):
    """In quadratic time, each of these would take far longer than a test may."""
    assert list(files(before + repeated * 1_000_000 + after)) == paths


@pytest.mark.parametrize("repeated", ["'", '"\\', " ", "\n", "'''a"])
def test_installs_are_looked_for_in_linear_time(repeated):
    reply = fenced(f"!pip install x\nprint({repeated * 200_000})", "python")
    assert find_code(reply).wants == ("x",)


def test_each_of_many_blocks_is_parsed_once(monkeypatch):
    parts = [f"def step_{n}():\n    pass\n" for n in range(20)]
    parsed, parse = [], ast.parse
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda code: parsed.append(code) or parse(code))
        found = files("\n".join(fenced(part, "python") for part in parts))
    assert (found, parsed) == ({"main.py": "\n".join(parts)}, parts)


def test_a_program_too_long_to_guess_at_is_found_in_a_labelled_fence():
    program = "print(1)\n" * 10_000
    assert files(fenced(program, "python")) == {"main.py": program}


LOOP, BUILT_IN = (
    "total = 0\nfor n in range(9):\n    total += n\nprint(total)\n",
    "print(sum(range(9)))\n",
)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Option A:", "Option B:"),
        ("### Option 1\nIt loops.", "### Option 2\nThen there is a built-in."),
        ("With a loop:", "With sum:"),
        ("", "Alternatively:"),
        ("", "Or"),
        ("Mit einer Schleife:", "Kürzer:"),
    ],
)
def test_two_ways_are_never_joined(first, second):
    code = find_code(f"{first}\n{fenced(LOOP, 'python')}\n{second}\n{fenced(BUILT_IN, 'python')}")
    assert ([file.code for file in code.files], code.left_out) == ([LOOP], ("block 2 (python)",))


@pytest.mark.parametrize(
    ("label", "parts"),
    [("python", ("rows = [1]", "rows.pop()", "rows.clear()")), ("sql", ("A;", "B;", "C;"))],
)
def test_what_two_options_share_goes_with_the_first(label, parts):
    shared, a, b = (fenced(part, label) for part in parts)
    [code] = files(f"{shared}\nOption A:\n{a}\nOption B:\n{b}").values()
    assert code == f"{parts[0]}\n\n{parts[1]}\n"


@pytest.mark.parametrize(("words", "second"), [("To see it:", "print(n)"), ("Then:", "print(2)")])
def test_a_block_that_goes_on_from_the_last_is_joined(words, second):
    reply = f"{fenced('n = 1', 'python')}\n{words}\n{fenced(second, 'python')}"
    assert files(reply) == {"main.py": f"n = 1\n\n{second}\n"}


@pytest.mark.parametrize(
    "code",
    [
        'HELP = """\npip install x\n"""\n',
        "HELP = '''it's\n  $ pip install x\n'''\n",
        '# """\nHELP = """\\"""\npip install x\n"""\n',
        "HELP = 'a\\\npip install x'\n",
    ],
)
def test_an_install_in_a_string_is_only_text(code):
    found = find_code(fenced(f"!pip install real\n{code}", "python"))
    assert (found.files[0].code, found.wants) == (f"# !pip install real\n{code}", ("real",))


@pytest.mark.parametrize("set_up", ["pip install x", "mkdir -p data/in data/out\ntouch data/in/a"])
def test_a_set_up_block_neither_replaces_the_program_nor_goes_unsaid(set_up):
    code = find_code(f"{fenced(set_up, 'bash')}\n{fenced('print(1)', 'python')}")
    assert ([file.path for file in code.files], code.left_out) == (["main.py"], ("block 1 (bash)",))


def test_a_script_that_was_named_keeps_its_installs():
    assert files(fenced("pip install x", "bash setup.sh")) == {"setup.sh": "pip install x\n"}


@pytest.mark.parametrize(
    ("reply", "path", "code"),
    [
        (fenced("# filename: phone.py\n\nx = 1", "python"), "phone.py", "x = 1\n"),
        (fenced("#!/bin/sh\n# File: a.sh\nls", "sh"), "a.sh", "#!/bin/sh\nls\n"),
        (fenced("// filename: a.json\n{}", "json"), "a.json", "{}\n"),
        (fenced("/* filename: a.css */\np {}", "css"), "a.css", "p {}\n"),
        ("# filename: phone.py\nprint(1)", "phone.py", "print(1)\n"),
    ],
)
def test_the_line_that_names_a_file_is_not_part_of_it(reply, path, code):
    assert files(reply) == {path: code}
