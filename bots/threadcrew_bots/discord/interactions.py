"""The slash command, the message command, clicks and forms. Each is answered within 3 s."""

import io
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import discord
from discord import app_commands

from threadcrew.errors import NotAllowed, NotFound, ThreadcrewError
from threadcrew.settings import Settings
from threadcrew_bots.bot import Bot
from threadcrew_bots.discord import components, markup, reading
from threadcrew_bots.discord.ephemeral import EphemeralReply
from threadcrew_bots.discord.errors import translated
from threadcrew_bots.discord.platform import DiscordPlatform
from threadcrew_bots.failures import RateLimited, Refused
from threadcrew_bots.incoming import Arrival, Click, Origin
from threadcrew_bots.outgoing import Form
from threadcrew_bots.presenter.markdown import literal, one_line

log = logging.getLogger(__name__)

MESSAGE_COMMAND = "Ask the crew"
_REQUEST = "request:"


class Interactions:
    def __init__(
        self, settings: Settings, bot: Bot, platform: DiscordPlatform, client: discord.Client
    ) -> None:
        self._bot, self._platform = bot, platform
        is_direct_too = settings.discord_direct_messages
        self._tree = app_commands.CommandTree(
            client,
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=is_direct_too),
            allowed_installs=app_commands.AppInstallationType(guild=True),
        )
        self._declare_commands()
        client.event(self.on_interaction)

    async def sync(self) -> None:
        """Only on a change, as Discord rations the making of commands."""
        wanted = [each.to_dict(self._tree) for each in self._tree.get_commands()]
        http, application = self._tree.client.http, self._tree.client.application_id or 0
        try:
            async with translated():
                found = await http.get_global_commands(application)
                if sorted(map(_essence, found)) != sorted(map(_essence, wanted)):
                    await http.bulk_upsert_global_commands(application, wanted)
        except (Refused, RateLimited) as refusal:
            log.error("The commands could not be set up. Mentions still work. %s", refusal)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type in (
            discord.InteractionType.component,
            discord.InteractionType.modal_submit,
        ):
            await self._answering(interaction, self._click)

    def _declare_commands(self) -> None:
        name = self._platform.command.removeprefix("/")

        @self._tree.command(name=name, description="Give a task to a team of AI agents")
        @app_commands.describe(
            task="What you want done. Or: help, teams, status, stop, new",
            team="The team, if not the usual one",
            file="A file to work on",
        )
        async def crew(
            interaction: discord.Interaction,
            task: str,
            team: str | None = None,
            file: discord.Attachment | None = None,
        ) -> None:
            await self._answering(interaction, self._command, task, team, file)

        @crew.autocomplete("team")
        async def teams(
            interaction: discord.Interaction, typed: str
        ) -> list[app_commands.Choice[str]]:
            with suppress(ThreadcrewError):
                return await self._teams_like(interaction, typed)
            return []

        @self._tree.context_menu(name=MESSAGE_COMMAND)
        async def ask(interaction: discord.Interaction, message: discord.Message) -> None:
            await self._answering(interaction, self._ask_about, message)

    async def _answering(
        self, interaction: discord.Interaction, act: Callable[..., Awaitable[None]], *given: Any
    ) -> None:
        """The library would only log a failure, and leave the person waiting."""
        if not (reply := self._platform.replies.begin(interaction)):
            return
        try:
            await act(reply, *given)
            return
        except ThreadcrewError as error:
            problem = str(error)
        except Exception:
            log.exception("An interaction from Discord could not be dealt with.")
            problem = "I hit an internal error. The server's log has it."
        try:
            await _refuse(reply, problem)
        except ThreadcrewError as error:
            log.warning("An interaction from Discord went unanswered. %s", error)

    async def _command(
        self, reply: EphemeralReply, task: str, team: str | None, file: discord.Attachment | None
    ) -> None:
        await reply.defer(thinking=True)
        request = await self._request(reply.interaction)
        files = (reading.attachment(file),) if file else ()
        await self._hand_in(reply, request, text=task, team=team, attachments=files)

    async def _ask_about(self, reply: EphemeralReply, message: discord.Message) -> None:
        request, about = await self._request(reply.interaction), reading.remark(message)
        teams = await self._bot.teams(request.origin)
        brought = {"quoted": reading.quotation(about), "attachments": about.attachments}
        await self._bot.hold(request.model_copy(update={**brought, "under": about.id}))
        names = [team.name for team in teams]
        await reply.open(components.request_modal(_REQUEST + request.id, names))

    async def _submit_request(self, reply: EphemeralReply, id: str, fields: dict[str, str]) -> None:
        await reply.defer(thinking=True)
        if not (request := await self._bot.held(id)):
            raise NotFound("This form has been open for too long. Please ask again.")
        await self._hand_in(
            reply,
            request,
            origin=await self._origin(reply.interaction),
            at=reply.interaction.created_at,
            text=fields[components.TASK],
            team=fields.get(components.TEAM) or None,
        )

    async def _click(self, reply: EphemeralReply) -> None:
        data: Any = reply.interaction.data
        value, fields = data["custom_id"], None
        if reply.interaction.type is discord.InteractionType.modal_submit:
            fields = components.filled_in(data)
            if value.startswith(_REQUEST):
                await self._submit_request(reply, value.removeprefix(_REQUEST), fields)
                return
        if fields is not None or not self._bot.opens_a_form(value):  # No form can follow a defer.
            await reply.defer(thinking=False)
        origin = await self._origin(reply.interaction)
        answer = await self._bot.click(Click(origin=origin, value=value, fields=fields))
        if isinstance(answer, Form):
            await reply.open(components.modal(answer))
        elif answer:
            await _refuse(reply, answer)

    async def _teams_like(
        self, interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        return [
            app_commands.Choice(
                name=markup.cut(one_line(f"{team.name}: {team.description}").rstrip(": "), 100),
                value=team.name,
            )
            for team in await self._bot.teams(await self._origin(interaction))
            if typed.strip().casefold() in team.name.casefold()
        ][: components.MAX_CHOICES]

    async def _request(self, interaction: discord.Interaction) -> Arrival:
        origin = await self._origin(interaction)
        if refusal := await (await self._platform.session()).refusal_of_place(origin):
            raise NotAllowed(refusal)
        return Arrival(
            id=str(interaction.id),
            origin=origin,
            text="",
            is_message=False,
            in_place=reading.has_no_threads(interaction.channel),
        )

    async def _hand_in(self, reply: EphemeralReply, request: Arrival, **filled_in: Any) -> None:
        await self._bot.receive(request.model_copy(update=filled_in))
        await reply.say("Got it.", is_a_stopgap=True)

    async def _origin(self, interaction: discord.Interaction) -> Origin:
        session = await self._platform.session()
        return session.origin(
            interaction.user, interaction.channel, interaction=str(interaction.id)
        )


async def _refuse(reply: EphemeralReply, why: str) -> None:
    """A form closes whatever becomes of it, so what it held is given back."""
    typed = "\n".join(components.filled_in(reply.interaction.data).values()).strip()
    files = [discord.File(io.BytesIO(typed.encode()), "what-you-typed.txt")] if typed else []
    await reply.say(markup.cut(markup.convert(literal(why)), markup.MAX_MESSAGE_UNITS), files)


def _essence(command: Any) -> str:
    """Discord gives a command back with defaults filled in."""
    options = [
        (
            o["name"],
            o["type"],
            o["description"],
            bool(o.get("required")),
            bool(o.get("autocomplete")),
        )
        for o in command.get("options") or ()
    ]
    return repr(
        (command["name"], command.get("description") or "", command.get("contexts"), options)
    )
