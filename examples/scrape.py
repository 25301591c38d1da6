"""A team reads a site through the sandbox's proxy. The site is this program's own."""

import asyncio
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from threadcrew import Crew, Settings, Team

PAGE = b"""<h1>Kitchen shop</h1><ul>
<li><span class="name">Kettle</span> <span class="price">24.50</span></li>
<li><span class="name">Toaster</span> <span class="price">19.00</span></li>
</ul>"""


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)


async def main(host: str) -> None:
    # The operator says what a team may list. A private address has to be named as well.
    settings = Settings(sandbox_hosts=[host], sandbox_private_addresses=["127.0.0.1"])
    team = Team(name="scraper", participants=["CodeGenAgent"], sandbox={"hosts": [host]})
    task = f"Print the cheapest item at http://{host}/, where each li has a .name and a .price."
    async with Crew(settings) as crew:
        result = await crew.run(team, task, approve=True)
    print(f"{result.outcome}: {result.answer}")


with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as site:
    threading.Thread(target=site.serve_forever, daemon=True).start()
    asyncio.run(main(f"localhost:{site.server_port}"))
    site.shutdown()
