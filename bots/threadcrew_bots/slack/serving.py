"""Puts the Slack bot together and runs it. Whatever is wrong with Slack, the server stays up."""

import logging
import re
from functools import partial

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import Crew, internals
from threadcrew.errors import ThreadcrewError
from threadcrew.settings import Settings
from threadcrew.waiting import first_of
from threadcrew_bots.bot import Bot
from threadcrew_bots.failures import keep_trying
from threadcrew_bots.slack import blocks, manifest
from threadcrew_bots.slack.api import SDK_LOG, Api, BadToken
from threadcrew_bots.slack.doctor import check_transport, missing_scopes
from threadcrew_bots.slack.home import Home
from threadcrew_bots.slack.listeners import Listeners
from threadcrew_bots.slack.platform import Slack
from threadcrew_bots.slack.transports import Socket, answer_request

log = logging.getLogger(__name__)


async def serve(crew: Crew, options: ServeOptions) -> None:
    try:
        check_transport(crew.settings)
        async with Api(crew.settings) as api:
            await _serve(crew, options, api)
    except ThreadcrewError as error:
        log.error("The Slack bot is off. %s", error)
        options.states["slack"] = lambda: "misconfigured"
        options.receivers.pop("slack", None)


async def _serve(crew: Crew, options: ServeOptions, api: Api) -> None:
    settings, slack = crew.settings, Slack(api, crew.settings)
    bot, parts = Bot(crew, slack), internals(crew)
    home = Home(slack, parts.settings, parts.store, parts.log, parts.recipes, parts.schedules)
    app = _bolt_app(settings, api, Listeners(bot, slack, home))
    if not settings.slack_app_token:
        options.receivers["slack"] = partial(answer_request, app)
    us = await keep_trying(api.identity, "The Slack bot waits for Slack.", unless=BadToken)
    log.info("The Slack bot has signed in to %s.", us.team_name)
    if lacking := missing_scopes(settings, us):
        log.warning("%s", lacking)
    if not settings.slack_app_token:
        options.states["slack"] = lambda: "listening"
        await bot.run()
        return
    socket = Socket(app, api, settings.slack_app_token.get_secret_value())
    options.states["slack"] = lambda: "connected" if socket.is_connected else "connecting"
    await first_of(bot.run(), socket.keep_open())


def _bolt_app(settings: Settings, api: Api, listeners: Listeners) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        us = await api.identity()
        return AuthorizeResult(
            enterprise_id=us.enterprise,
            team_id=us.team,
            bot_token=api.token,
            bot_id=us.bot,
            bot_user_id=us.user,
        )

    async def report(error: Exception) -> None:
        """The event is not acknowledged, so Slack sends it again."""
        if isinstance(error, ThreadcrewError):
            log.warning("Something from Slack could not be taken in. %s", error)
        else:
            log.error("Something from Slack could not be taken in.", exc_info=error)

    secret = settings.slack_signing_secret
    app = AsyncApp(
        name=SDK_LOG.name,  # Bolt gives the logger of this name the level of the one below.
        client=api.client,
        authorize=authorize,
        signing_secret=secret.get_secret_value() if secret else "unused over a socket",
        process_before_response=True,
        logger=SDK_LOG,
    )
    anything = re.compile("")
    app.error(report)
    app.event("message")(listeners.message)
    app.event("app_mention")(listeners.message)
    app.event("app_home_opened")(listeners.home_opened)
    app.command(anything)(listeners.command)
    app.message_shortcut(manifest.SHORTCUT)(listeners.shortcut)
    app.block_action(anything)(listeners.click)
    app.view_submission(blocks.REQUEST)(listeners.request)
    app.view_submission(blocks.FORM)(listeners.form)
    return app
