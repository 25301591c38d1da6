"""The contract: what a command finds in a sandbox, and how its output comes back."""

import asyncio

import pytest

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import INSTALLED_PACKAGES, Job, JobResult

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_output_and_exit_code_come_back(python):
    result = await python("import sys; print('héllo'); print('oh', file=sys.stderr); sys.exit(3)")
    assert result == JobResult(exit_code=3, stdout="héllo\n", stderr="oh\n")


async def test_the_promised_programs_are_on_the_path(bash):
    programs = "python python3 bash pytest pyflakes tar gzip awk sed grep sort cut find"
    result = await bash(
        f"for p in {programs}; do type $p || exit; done; echo a b | awk '{{print $2}}'"
    )
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.endswith("\nb\n")


async def test_the_promised_packages_work_within_the_default_limits(python):
    result = await python(f"""
        import {", ".join(INSTALLED_PACKAGES)}, multiprocessing, os, sqlite3
        square = numpy.ones((300, 300))
        print(pandas.DataFrame(square @ square).sum().sum())
        print("threads:", len(os.listdir("/proc/self/task")), "cpus:", os.cpu_count())
        if __name__ == "__main__":
            with multiprocessing.get_context("fork").Pool() as pool:
                print(pool.map(abs, [-1, -2]))
    """)
    assert result == JobResult(0, "27000000.0\nthreads: 1 cpus: 1\n[1, 2]\n")


async def test_the_user_and_localhost_have_their_names(bash):
    result = await bash(
        "whoami; python -c 'import socket as s; print(s.gethostbyname(\"localhost\"))'"
    )
    assert result == JobResult(0, "nobody\n127.0.0.1\n")


async def test_input_fails_at_once(python):
    result = await python("input('Name? ')")
    assert (result.exit_code, result.limit) == (1, None)
    assert "EOFError" in result.stderr


async def test_a_traceback_shows_only_the_code(python):
    result = await python("def f():\n    1 / 0\nf()")
    frames = [line.strip() for line in result.stderr.splitlines() if line.startswith("  File")]
    assert frames == [
        'File "/workspace/main.py", line 3, in <module>',
        'File "/workspace/main.py", line 2, in f',
    ]


async def test_odd_bytes_become_readable_text(bash):
    result = await bash(r"printf '\033[31mred\033[0m a\0b \377\n'")
    assert result.stdout == "red a\ufffdb \ufffd\n"


async def test_a_missing_program_is_a_result(sandbox):
    result = await sandbox.run(Job(("cobol", "main.cob")))
    assert result == JobResult(127, stderr="cobol: No such file or directory\n")


async def test_death_by_a_signal_is_reported_as_a_shell_would(bash):
    assert await bash("kill -SEGV $$") == JobResult(139)


@pytest.mark.parametrize("command", ["pytest", "python -m pytest"])
async def test_pytest_cannot_be_shadowed(bash, command):
    files = {
        "pytest.py": b"raise SystemExit(0)",
        "main.py": b"answer = 41",
        "tests/test_main.py": b"from main import answer\ndef test_it(): assert answer == 42",
    }
    result = await bash(f"{command} -q", files)
    assert (result.exit_code, result.stderr, result.changed) == (1, "", {})
    assert "assert 41 == 42" in result.stdout


async def test_pyflakes_cannot_be_shadowed(bash):
    files = {"pyflakes.py": b"raise SystemExit(0)", "main.py": b"print(nothing)"}
    result = await bash("pyflakes main.py", files)
    assert (result.exit_code, result.stdout) == (1, "main.py:1:7: undefined name 'nothing'\n")


async def test_jobs_at_the_same_time_do_not_meet(bash):
    script = "echo {0} > /tmp/{0}; sleep 0.5; cat /tmp/[0-9]"
    results = await asyncio.gather(*(bash(script.format(number)) for number in range(4)))
    assert [result.stdout for result in results] == [f"{number}\n" for number in range(4)]


@pytest.mark.parametrize(
    "job",
    [
        Job(()),
        Job(("echo", "a\0b")),
        Job(("echo", "x" * 2**20)),
        Job(("true",), {"../outside": b""}),
        Job(("true",), {"a": b"", "a/b": b""}),
    ],
)
async def test_a_job_that_cannot_be_run_is_refused(sandbox, job):
    with pytest.raises(InvalidInput):
        await sandbox.run(job)
