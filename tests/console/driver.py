"""The operator at the console, over HTTP and in a browser."""

from playwright.async_api import expect

from tests.web.harness import ADMIN_TOKEN, Caller

WINDOW = {"width": 1360, "height": 820}


async def signed_in(site, name="", token=ADMIN_TOKEN):
    http = await site._client("/console/api")
    answer = await http.post("/session", json={"token": token, "name": name})
    assert answer.status_code == 200, answer.text
    http.headers["X-CSRF-Token"] = answer.json()["csrf"]
    return Caller(http)


class Console:
    def __init__(self, page, url):
        self.page, self._url = page, url
        self.panel = page.get_by_role("complementary")
        self.dialog = page.get_by_role("dialog")

    @classmethod
    async def open(cls, page, url, where="", name="Grace"):
        await page.set_viewport_size(WINDOW)
        await page.goto(f"{url}/console#/{where}")
        await page.get_by_label("Your name").fill(name)
        await page.get_by_label("Admin token").fill(ADMIN_TOKEN)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("navigation")).to_be_visible()
        return cls(page, url)

    async def go(self, where):
        await self.page.goto(f"{self._url}/console#/{where}")

    async def click(self, label, within=None):
        await (within or self.page).get_by_role("button", name=label, exact=True).click()

    async def confirm(self, opener, button, within=None, **fields):
        """Opens a dialog, fills it in and sends it."""
        await self.click(opener, within)
        for name, text in fields.items():
            await self.dialog.locator(f"[name={name}]").fill(text)
        await self.click(button, self.dialog)

    def piece(self, title):
        return self.page.locator(".piece").filter(
            has=self.page.locator(f"strong:text-is('{title}')")
        )

    def edge(self, words):
        return self.page.locator(f".react-flow__edge[aria-label='{words}']")

    async def edges(self):
        return await self.page.locator(".react-flow__edge").evaluate_all(
            "edges => edges.map(edge => edge.ariaLabel)"
        )

    async def drag_in(self, label, x, y):
        offer = self.page.get_by_label("Pieces").get_by_role("button", name=label, exact=True)
        await offer.drag_to(self.page.locator(".canvas"), target_position={"x": x, "y": y})

    async def connect(self, source, target):
        await self.piece(source).locator("[data-handleid=out]").hover()
        await self.page.mouse.down()
        box = await self.piece(target).locator("[data-handleid=in]").bounding_box()
        await self.page.mouse.move(box["x"] + 5, box["y"] + 5, steps=3)
        await self.page.mouse.up()

    async def yaml(self):
        await self.click("YAML")
        text = await self.page.get_by_role("textbox", name="YAML").input_value()
        await self.click("Canvas")
        return text

    async def type_yaml(self, text):
        await self.click("YAML")
        await self.page.get_by_role("textbox", name="YAML").fill(text)
        await self.click("Canvas")
