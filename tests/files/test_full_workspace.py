import pytest

from tests.support.threads import python, team
from threadcrew.conversation.events import File
from threadcrew.errors import TooLarge
from threadcrew.files.workspace import check_room
from threadcrew.settings.capacity import Capacity

FILL = "import os\nwhile (n := len(os.listdir())) < 1000:\n    open(f'{n}.part', 'w').close()"
TIDY = "# filename: tidy.py\nimport glob, os\nfor n in glob.glob('*.part'):\n    os.remove(n)"


async def test_code_can_empty_a_full_workspace(threads):
    replies = python(FILL), "It is full.", python(TIDY), "They are gone."
    thread = await threads.ask(team(), "Fill it", *replies)
    assert len(thread.all("execution_finished")[0].files) == 999
    await thread.say("Delete the parts")
    assert (thread.outcome, len(thread.all("execution_finished")[1].deleted)) == ("completed", 999)


def workspace(count, size=0):
    return {str(n): File(path=str(n), sha256="0" * 64, size=size) for n in range(count)}


@pytest.mark.parametrize("full", [workspace(1000), workspace(8, 25 * 2**20)])
def test_only_code_goes_over_a_cap_and_then_nothing_grows(full):
    with pytest.raises(TooLarge):
        check_room(full, {"new.py": b"1"}, Capacity())
    check_room(full, {"new.py": b"1"}, Capacity(), to_run=True)
    over = full | {"new.py": File(path="new.py", sha256="0" * 64, size=1)}
    check_room(over, {"new.py": b"2"}, Capacity())
    with pytest.raises(TooLarge):
        check_room(over, {f"{n}.py": bytes(2**17) for n in range(100)}, Capacity(), to_run=True)
