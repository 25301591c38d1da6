"""Trying again while a platform is away."""

import pytest

from threadcrew_bots.failures import RateLimited, Refused, keep_trying


def failing(errors):
    async def work():
        if errors:
            raise errors.pop(0)
        return "done"

    return work


async def test_it_warns_once_and_goes_on_until_it_works(caplog):
    assert await keep_trying(failing([RateLimited(0)] * 3), "It waits.") == "done"
    assert caplog.messages == ["It waits. The platform asks for a pause of 0 s."]


@pytest.mark.parametrize(
    ("error", "rule", "made"),
    [
        (RateLimited(0), {"tries": 3}, 3),
        (RateLimited(0), {"unless": RateLimited}, 1),
        (Refused("No."), {}, 1),
    ],
)
async def test_it_gives_up_with_the_last_error(error, rule, made):
    errors = [error] * 5
    with pytest.raises(type(error)):
        await keep_trying(failing(errors), "It waits.", **rule)
    assert 5 - len(errors) == made
