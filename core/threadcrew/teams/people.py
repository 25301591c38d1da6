"""People, and a team's rules about them."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from threadcrew.settings.types import TimeZone
from threadcrew.settings.web import SiteLimits
from threadcrew.values import INTERNAL, Value, WholeText
from threadcrew.zones import known_zone


class Person(Value):
    """Whoever speaks or decides, as the adapter that received them vouches."""

    id: str = Field(description="Unique across platforms, such as `slack:U024BE7LH`.")
    name: WholeText
    groups: tuple[WholeText, ...] = ()
    channel: str | None = None
    site: str | None = None
    admin: bool = False
    unattended: Annotated[bool, INTERNAL] = Field(
        default=False, description="A clock or a program. It never approves; its channel does."
    )
    in_private_thread: Annotated[bool, INTERNAL] = Field(
        default=False, description="Not everyone in `channel` can read what they say."
    )
    in_private: Annotated[bool, INTERNAL] = Field(
        default=False, description="Their channel is a direct message with the bot."
    )
    in_public: Annotated[bool, INTERNAL] = Field(
        default=False, description="It is known that all their colleagues can read what they say."
    )
    aliases: Annotated[tuple[str, ...], INTERNAL] = Field(
        default=(), description="The ids that they have elsewhere."
    )
    is_approver: Annotated[bool, INTERNAL] = Field(
        default=False, description="They may decide for others where a team names no approvers."
    )
    address: Annotated[str | None, INTERNAL] = Field(
        default=None, description="Stands for their network address."
    )
    timezone: Annotated[TimeZone | None, INTERNAL] = Field(
        default=None, description="Such as Asia/Tokyo, where their platform or browser tells."
    )
    sees_tool_files: Annotated[bool, INTERNAL] = Field(
        default=False, description="For a site's visitor. Anyone else does."
    )
    limits: Annotated[SiteLimits | None, INTERNAL] = Field(
        default=None, description="Their site's, in place of those for a person and a channel."
    )

    @property
    def ids(self) -> set[str]:
        return {self.id, *self.aliases}

    def in_zone(self, name: object) -> "Person":
        """What is no zone's name leaves them with the `timezone` setting."""
        return self.model_copy(update={"timezone": known_zone(name)})


def is_a_key(person: Person) -> bool:
    """Its `channel` is only where it posts. Whoever holds it reads the answers from outside."""
    return person.id.startswith("key:")


def name_for_visitors(name: str, person_id: str) -> str:
    """Someone whose provider gave no name goes by their address or id, which must stay inside."""
    return "Staff" if "@" in name or name == person_id.partition(":")[2] else name


class Audience(Value):
    """Who may use a team. Matching any one entry is enough."""

    people: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()

    def includes(self, person: Person) -> bool:
        return person.admin or self.names(person)

    def names(self, person: Person) -> bool:
        return (
            not person.ids.isdisjoint(self.people)
            or not set(person.groups).isdisjoint(self.groups)
            or person.channel in self.channels
            or person.site in self.sites
        )


class Approvers(Value):
    """Who may approve. With nobody named, it is the person who asked."""

    people: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    not_requester: bool = Field(default=False, description="It must be someone else.")
    expires_after: PositiveFloat | None = Field(
        default=None, le=10 * 365 * 86400, description="Seconds that a card waits; by default ever."
    )
    rest_of_run: bool = Field(
        default=True, description="Whether a card offers to approve the run's later code too."
    )

    def refusal(self, person: Person, requester: Person) -> str | None:
        """Why this person may not approve, or None if they may."""
        if person.unattended:
            return "A program cannot approve. A person has to decide."
        if self.not_requester and person.ids & requester.ids:
            return "This team needs someone other than the person who asked to decide."
        if person.admin:
            return None
        if named := self.people + self.groups:
            if Audience(people=self.people, groups=self.groups).includes(person):
                return None
            return f"Only this team's approvers can decide: {', '.join(named)}."
        # The requester's aliases are of that day, so they may bar someone but entitle nobody.
        if self.not_requester or person.is_approver or requester.id in person.ids:
            return None
        if requester.unattended:
            is_there = person.channel is not None and person.channel == requester.channel
            return None if is_there else "Only the operator, or its channel, can decide this."
        return f"Only {requester.name}, who asked for this, can decide."
