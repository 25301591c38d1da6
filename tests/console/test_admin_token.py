"""A generated admin token reaches a terminal once, and never a log."""

import re
import sys

from threadcrew import Crew
from threadcrew.cli.admin_token import make_if_missing
from threadcrew.crew.crew import internals


async def test_the_first_start_on_a_terminal_shows_a_token_that_any_process_accepts(
    capsys, caplog, monkeypatch
):
    async with Crew() as crew, Crew() as replica:
        await make_if_missing(internals(crew).admin_token, has_sign_in=True)
        assert "closed" not in caplog.text
        await make_if_missing(internals(crew).admin_token)
        assert "threadcrew admin-token" in caplog.text
        assert capsys.readouterr().out == ""

        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        await make_if_missing(internals(crew).admin_token)
        await make_if_missing(internals(replica).admin_token)
        shown = capsys.readouterr()
        [token] = re.findall(r"tca_\w+", shown.out)
        assert token not in shown.err + caplog.text
        assert await internals(replica).admin_token.accepts(token.encode(), "")
