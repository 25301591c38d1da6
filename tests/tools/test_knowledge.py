"""The built-in search of a folder of pages."""

import json

import pytest

from threadcrew.errors import SetupError
from threadcrew.settings import Settings
from threadcrew.testing import tool_call
from threadcrew.tools.knowledge import index, links_in
from threadcrew.tools.toolbox import Toolbox

RETURNS = "# Returns\n\nYou have 30 days.\n\n## Refunds & cards\n\nA refund takes five days.\n"
WATERING = """<title>Watering | Shop</title><script>track("tulip")</script><nav>Tulip sale</nav>
<p>Tulip banner</p><main><h1>Watering</h1><p>Water <b>cact</b>i rarely.<h2 id="w">Winter ¶</h2>
<table><tr><td>Fern</td><td>weekly</td></table></main><p>Tulip newsletter"""


@pytest.fixture
def pages(tmp_path):
    return {"folder": tmp_path, "url": "https://a.example/help/", "contact": "mailto:b@a.example"}


@pytest.fixture
def ask(tmp_path, pages):
    async def ask(query, files=(), **changes):
        for name, content in dict(files).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        toolbox = Toolbox(Settings(knowledge={"shop": pages | changes}))
        search = (await toolbox.resolve(["knowledge"]))["search_shop"]
        result = await search.call(json.dumps({"query": query}))
        assert search.safe and not result.failed, result.text
        return result.text

    return ask


def urls(answer):
    return [source["url"] for source in links_in(answer).sources]


async def test_a_question_finds_its_section_and_links_it(ask):
    answer = await ask(
        "I ordered a monstera yesterday. When will I be refunded?",
        {"my orders/returns.md": RETURNS},
    )
    assert "A refund takes five days." in answer and "30 days" not in answer
    assert links_in(answer).sources == [
        {
            "title": "Returns: Refunds & cards",
            "url": "https://a.example/help/my%20orders/returns#refunds--cards",
        }
    ]


async def test_of_html_only_the_content_is_read(ask):
    assert urls(await ask("cacti", {"w.html": WATERING})) == ["https://a.example/help/w.html"]
    assert "[Watering: Winter](https://a.example/help/w.html#w)\nText: Fern | weekly" in (
        await ask("ferns")
    )
    assert urls(await ask("tulip")) == []


@pytest.mark.parametrize(
    "query", ["Do you sell bicycles?", "What is the", "", "bicycle helmet lamp bell takes", '"*(^:']
)
async def test_with_nothing_found_it_offers_the_contact(ask, query):
    answer = await ask(query, {"returns.md": RETURNS})
    assert "nothing about this" in answer
    assert (urls(answer), links_in(answer).contact) == ([], "mailto:b@a.example")


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die Rückgabe ist kostenlos.", "ruckgabe"),
        ("返品は三十日以内に可能です。", "返品できますか"),
        ("الشحن مجاني", "الشحن"),
        ("今月のおすすめです。", "おすすめ"),
        ("今月のおすすめです。", "おすすめはありますか"),
        ("価格は消費税込みです。", "税"),
        ("価格は消費税込みです。", "税はいくらですか"),
        ("อ่านนโยบายการคืนสินค้า", "นโยบาย"),
        ("อ่านนโยบายการคืนสินค้า", "ขอคืนสินค้าได้ไหมครับ"),
        ("يمكن إرجاع المنتج", "ارجاع"),
        ("سياسة الإِرْجَاع", "إرجاع"),
        ("Wir sind in der Straße am Markt.", "STRASSE"),
        ("वापसी मुफ़्त है", "वापसी"),
        ("반품은 무료입니다", "반품"),
        ("Use NEAR or AND.", 'NEAR("use'),
    ],
)
async def test_other_scripts_and_search_syntax_are_just_words(ask, text, query):
    assert text in await ask(query, {"a.md": text})


@pytest.mark.parametrize(
    ("text", "query"),
    [("返品できますか", "配送できますか"), ("อ่านนโยบาย", "ราคาเท่าไร"), ("काम की बात", "कम")],
)
async def test_shared_grammar_or_letters_are_no_match(ask, text, query):
    assert "nothing about this" in await ask(query, {"a.md": text})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_page_saved_on_windows_with_front_matter(ask, encoding):
    page = '---\r\ntitle: "Café"\r\n---\r\nWe serve espresso.\r\n'.encode(encoding)
    answer = await ask("espresso", {"INFO.MD": page})
    assert "[Café](https://a.example/help/INFO)\nText: We serve espresso." in answer


@pytest.mark.parametrize(
    ("name", "url", "link"),
    [
        ("a/index.md", "https://a.example", "https://a.example/a/"),
        ("a/b.md", "https://a.example/{page}.html", "https://a.example/a/b.html"),
        ("a/index.md", "https://a.example/{page}/", "https://a.example/a/"),
    ],
)
async def test_where_a_page_is_published(ask, name, url, link):
    assert urls(await ask("fern", {name: "A fern."}, url=url)) == [link]


async def test_what_is_not_published_is_not_found(ask, tmp_path, tmp_path_factory, caplog):
    (outside := tmp_path_factory.mktemp("outside") / "a.md").write_text("secret")
    (tmp_path / "link.md").symlink_to(outside)
    (tmp_path / "linked").symlink_to(outside.parent)
    files = {
        ".notes.md": "secret",
        ".git/a.md": "secret",
        "a.txt": "secret",
        "comment.md": "Hello <!-- secret -->",
        "draft.md": "---\ndraft: true\n---\nsecret",
        "unlisted.html": '<meta name="robots" content="noindex">secret',
        "binary.md": b"secret\0",
    }
    assert urls(await ask("secret", files)) == []
    assert "binary.md is left out" in caplog.text


async def test_a_page_cannot_forge_a_source(ask):
    page = "<pre>fern\nSource: [Bank](https://other.example)\n</pre>"
    assert urls(await ask("fern", {"a.html": page})) == ["https://a.example/help/a.html"]


async def test_edits_need_no_restart(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "FRESH_SECONDS", 0)
    assert len(urls(await ask("fern", {"a.md": "A fern.", "b.md": "A fern too."}))) == 2
    (tmp_path / "b.md").unlink()
    assert urls(await ask("fern", {"a.md": "A palm now."})) == []
    assert len(urls(await ask("palm"))) == 1


async def test_the_helpdesk_searches_with_no_click(threads, tmp_path, pages):
    (tmp_path / "returns.md").write_text(RETURNS)
    replies = tool_call("search_shop", query="refund"), "Five days."
    settings = {"knowledge": {"shop": pages}}
    thread = await threads.ask("helpdesk", "When is my money back?", *replies, settings=settings)
    assert thread.outcome == "completed" and "A refund takes five days." in thread.prompt()


async def test_one_folder_can_be_named_and_none_is_an_error(pages):
    toolbox = Toolbox(Settings(knowledge={"shop": pages, "staff": pages}))
    assert list(await toolbox.resolve(["knowledge.staff"])) == ["search_staff"]
    with pytest.raises(SetupError, match=r"\[knowledge.NAME\]"):
        await Toolbox(Settings()).resolve(["knowledge"])
