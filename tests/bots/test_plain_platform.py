"""A platform that was written for release 0.1.0, and what that release had posted."""

from tests.compatibility.chat import CHANNEL, THREAD, Chat, until
from tests.support.threads import python, run_code, team
from threadcrew.testing import ScriptedModel
from threadcrew_bots import Arrival, Click, Origin, Place, Post
from threadcrew_bots.presenter.layout import Layout
from threadcrew_bots.presenter.ledger import Posted, digest
from threadcrew_bots.presenter.run import Run
from threadcrew_bots.presenter.script import Script


class WhisperingChat(Chat):
    def __init__(self):
        super().__init__()
        self.whispers = []

    async def whisper(self, to, text):
        self.whispers.append(text)


async def test_it_gets_steps_tables_and_the_work_as_text(threads):
    long = "# a comment\n" * 2000 + "print('the' + 'end')"
    steps = [run_code("pass", title="Look"), run_code(long, title="Add up")]
    model = ScriptedModel(*steps, "|Region|Sales|\n|-|-|\n|North|high|", actions=True)
    chat = WhisperingChat()
    async with chat.bot(await threads.crew(model, role="serve")) as bot:
        await bot.receive(Arrival(id="request", origin=CHANNEL, text="Go"))
        await until(lambda: chat.button("Approve all steps"))
        await bot.click(Click(origin=THREAD, value=chat.button("Approve all steps")[1]))
        await until(lambda: chat.button("Save as recipe") and not chat.button("Stop"))
        _, progress, _, answer = chat.sent.values()
        assert progress.text == "What was done\n✅ Look\n✅ Add up"
        assert answer.text == "```\nRegion  Sales\n------  -----\nNorth   high\n```"

        elsewhere = Origin(user="member", place=Place(channel="other"))
        await bot.click(Click(origin=elsewhere, value=chat.button("Show work")[1]))
        await until(lambda: chat.whispers)
        assert chat.whispers == ["The work cannot be shown. It belongs to another channel."]
        await bot.click(Click(origin=THREAD, value=chat.button("Show work")[1]))
        await until(lambda: "theend" in chat.whispers[-1])
        assert "".join(chat.whispers).count("# a comment") == 2000


def test_a_post_has_the_digest_that_it_had():
    assert digest(Post(key="3.1", text="Hello", author="Ann")) == "6e0e92a04f5d54ea"


async def test_a_run_that_was_under_way_gets_only_what_it_lacks(threads):
    code = "print('the' + 'output')\nopen('out.txt', 'w').write('x')"
    thread = await threads.ask(team(approval="never"), "Go", python(code), "It ran.")
    started, *rest = thread.events
    run = Run([started.model_copy(update={"fences_only": True}), *rest])
    [ran], [_, explained] = thread.all("execution_started"), thread.all("turn_started")

    def shown(*keys):
        posted = dict.fromkeys(keys, Posted(message="old"))
        posts = Script(Layout(Chat(), "id", 1, {}), run, "everything", "", posted).posts()
        new = [post for post in posts if post.key not in posted]
        text = " ".join(it for post in new for it in (post.text, *(f.name for f in post.uploads)))
        wanted = ("theoutput", "out.txt", "main.py", "It ran.")
        return [each for each in wanted if each in text], len(new)

    keys = [f"{ran.seq}.1", f"{ran.seq}.files1", f"{explained.seq}.1", f"{thread.end.seq}.1"]
    assert shown() == (["theoutput", "out.txt", "main.py", "It ran."], 3)
    assert shown(*keys[:1]) == (["out.txt", "main.py", "It ran."], 2)
    assert shown(*keys[:3]) == (["main.py"], 2)
    assert shown(*keys) == ([], 0)
