"""The widget as a person finds their way around it: by roles and names."""

from playwright.async_api import Locator, Page, expect

HURRY = """{
    const wait = setTimeout;
    setTimeout = (work, ms, ...rest) => wait(work, ms >= 500 && ms <= 3000 ? ms / 10 : ms, ...rest);
}"""


async def hurry(page: Page) -> None:
    """Polls, retries and a button's settling take a tenth of their time. Timeouts keep theirs."""
    await page.context.add_init_script(HURRY)


class Chat:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.box = page.get_by_role("textbox", name="Message")
        self.log = page.get_by_role("log")
        self.status = page.get_by_role("status")
        self.alert = page.get_by_role("alert")

    @classmethod
    async def open(cls, page: Page, url: str) -> "Chat":
        await page.goto(url)
        return cls(page)

    async def say(self, text: str) -> None:
        await self.box.fill(text)
        await self.box.press("Enter")
        await expect(self.box).to_have_value("")

    async def press(self, name: str) -> None:
        await self.button(name).click()

    async def attach(self, name: str, content: bytes) -> None:
        async with self.page.expect_file_chooser() as choosing:
            await self.press("Attach files")
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        await (await choosing.value).set_files([file])

    async def conversation(self) -> str:
        """The id of the anonymous visitor's current one."""
        return await self.page.evaluate(
            "JSON.parse(Object.values(localStorage).at(0)).conversations['']"
        )

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def cards(self, kind: str) -> Locator:
        return self.page.get_by_role("group", name=kind, exact=True)

    def messages(self, author: str) -> Locator:
        return self.page.get_by_role("article", name=author, exact=True)
