"""Where the conversation that a message belongs to goes on."""

from threadcrew.settings import Settings
from threadcrew.settings.channels import Channel
from threadcrew_bots.incoming import Arrival, Origin
from threadcrew_bots.outgoing import Place
from threadcrew_bots.platform import Platform


def channel_id(platform: Platform, origin: Origin) -> str:
    return f"{platform.name}:{origin.place.channel}"


def channel_of(settings: Settings, platform: Platform, origin: Origin) -> Channel:
    return settings.channel(channel_id(platform, origin))


def is_quiet(settings: Settings, platform: Platform, origin: Origin) -> bool:
    here = channel_of(settings, platform, origin).quiet
    return settings.quiet if here is None else here


def default_team(settings: Settings, platform: Platform, origin: Origin) -> str:
    return channel_of(settings, platform, origin).team or settings.default_team


def chats_in_place(settings: Settings, platform: Platform, arrival: Arrival) -> bool:
    if arrival.origin.place.thread:
        return False
    return arrival.in_place or channel_of(settings, platform, arrival.origin).crew_channel


def home_of(settings: Settings, platform: Platform, arrival: Arrival) -> Place | None:
    """None for a command, whose thread begins under a message that the bot has yet to post."""
    place = arrival.origin.place
    if chats_in_place(settings, platform, arrival):
        return place
    return Place(channel=place.channel, thread=arrival.root) if arrival.root else None
