"""From an upload, or a table in a database, to a chart."""

import re

import psycopg
import pytest

from tests.support.postgres import PASSWORD
from tests.support.threads import Thread, python, team
from threadcrew.crew.crew import internals
from threadcrew.errors import TooLarge
from threadcrew.sandbox.interface import Job
from threadcrew.testing import ScriptedModel, tool_call

CHART = "import matplotlib.pyplot as plt\nsums.plot.bar()\nplt.savefig('{}')\nprint(sums.to_dict())"


def following_the_preview(then):
    """A model that reads the file as it was told to."""

    def reply(request):
        prompt = "\n".join(message.content for message in request.messages)
        reading = re.search(r"exactly this:\n```python\n(.*?)\n```", prompt, re.S)[1]
        return python(f"import pandas as pd\n{reading}\n{then}")

    return reply


async def test_a_20_mb_csv_is_charted_and_a_follow_up_works_on_another_worker(
    threads, redis_server
):
    rows = "15.01.2024;Nord;1.000,25;Lieferung\n20.02.2024;Süd;0,5;Abholung im Geschäft\n" * 280_000
    export = f"Umsätze\n\nDatum;Region;Betrag;Art\n{rows}".encode("cp1252")
    by_region = "sums = df.groupby('Region')['Betrag'].sum()\n" + CHART.format("regions.png")
    by_month = "sums = df.groupby(df['Datum'].dt.month)['Betrag'].sum()\n" + CHART.format(
        "months.png"
    )
    shared = {"settings": {"redis_url": redis_server.url}, "role": "serve"}
    assert len(export) > 20 * 2**20

    first = await threads.ask(
        "analyst",
        "Sum it",
        following_the_preview(by_region),
        "Done.",
        files={"u.csv": export},
        **shared,
    )
    await first.approve()
    assert "560,000 rows" in first.prompt(0) and len(first.prompt(0)) < 4000
    assert first.printed == ["{'Nord': 280070000.0, 'Süd': 140000.0}\n"]
    await internals(first.crew).drain()

    model = ScriptedModel(following_the_preview(by_month), "Done.")
    second = Thread(await threads.crew(model, **shared), first.id, model)
    second.events = first.events[:]
    await (await second.say("Now by month")).approve()
    assert second.printed[-1] == "{1: 280070000.0, 2: 140000.0}\n"
    assert [file.path for file in second.all("execution_finished")[-1].files] == ["months.png"]
    assert (await second.file("months.png")).startswith(b"\x89PNG")


async def test_a_table_in_postgresql_is_charted_and_a_write_is_refused(threads, postgres):
    with psycopg.connect(postgres("owner")) as db:
        db.execute(
            "CREATE TABLE sales AS SELECT n % 2 AS shop, n AS total FROM generate_series(1, 5000) n"
        )
    code = "import os, pandas as pd\nsums = pd.read_csv('result.csv').groupby('shop').total.sum()\n"
    thread = await threads.ask(
        team(
            {"name": "Analyst", "type": "CodeGenAgent", "tools": ["databases.shop"]},
            approval="each",
        ),
        "Chart the sales",
        tool_call("schema_shop"),
        tool_call("query_shop", sql="DELETE FROM sales"),
        tool_call("query_shop", sql="SELECT * FROM sales"),
        python(code + CHART.format("shops.png") + "\nprint(os.environ)"),
        "Done.",
        settings={"databases": {"shop": {"url": postgres("owner")}}},
    )
    assert "sales (about 5,000 rows)\n  shop integer\n  total integer" in thread.prompt()
    assert "DELETE FROM sales" in thread.card.tool_call.arguments
    for _ in range(3):
        await thread.approve()
    assert [each.failed for each in thread.all("tool_finished")] == [False, True, False]
    assert thread.printed[0].startswith("{0: 6252500, 1: 6250000}") and await thread.file(
        "shops.png"
    )
    assert not any(PASSWORD in event.model_dump_json() for event in thread.events)


async def test_an_image_goes_to_the_model_and_the_log_holds_only_its_name(threads, sandbox):
    make = "from PIL import Image\nImage.new('RGB', (30, 20), 'red').save('a.gif')"
    image = (await sandbox.run(Job(("python", "-c", make)))).changed["a.gif"]
    thread = await threads.ask(team(), "What is this?", "Red.", "Yes.", files={"a.gif": image})
    await thread.say("Sure?")
    for request in thread.model.requests:
        [sent] = [image for message in request.messages for image in message.images]
        assert sent.data_url.startswith("data:image/png;base64,iVBOR")
    assert "A GIF image of 30 by 20 pixels" in thread.prompt()
    assert not any("base64" in event.model_dump_json() for event in thread.events)


async def test_with_no_sandbox_agents_get_a_tables_first_lines(threads):
    table = {"t.csv": b"a;b\n" + b"1;2\n" * 50}
    thread = await threads.ask(
        team({"name": "Talker"}),
        "Look",
        "Two columns.",
        files=table,
        settings={"sandbox": "docker"},
    )
    assert thread.outcome == "completed" and "a;b\n1;2" in thread.prompt()
    assert thread.prompt().count("1;2") == 5


async def test_any_name_is_taken(threads):
    files = {
        "../../etc/passwd": b"1",
        "C:\\docs\\passwd": b"2",
        "src/-a\n.txt": b"3",
        "src/b.txt": b"4",
    }
    code = "import glob\nprint(sorted(glob.glob('**/*[dt]', recursive=True) + glob.glob('*-2')))"
    thread = await threads.ask(team(), "List", python(code), "Done.", files=files)
    assert thread.printed == ["['_a_.txt', 'passwd', 'passwd-2', 'src/b.txt']\n"]


async def test_the_operator_sets_how_large_a_file_may_be(threads):
    code = "for mb in (26, 31): open(f'{mb}.bin', 'wb').write(bytes(mb * 2**20))"
    roomy = {"workspace": {"file_mb": 30}}
    thread = await threads.ask(team(), "Write", python(code), "Done.", settings=roomy)
    [execution] = thread.all("execution_finished")
    assert [file.path for file in execution.files] == ["26.bin"]
    assert "at most 30 MB" in execution.notes[0]
    tight = await threads.crew(ScriptedModel(), {"workspace": {"total_mb": 1}})
    with pytest.raises(TooLarge, match="1,000 files and 1 MB"):
        await tight.start("coder", "Read", files={"a": bytes(2**20), "b": b"1"})
