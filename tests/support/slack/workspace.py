"""The people, channels, messages and files of one workspace, and the Web API over them."""

import asyncio
import itertools
import time
from dataclasses import dataclass, field

from tests.support.slack import rules
from tests.support.slack.rules import SlackError, require

TEAM, BOT, BOT_USER = "T1", "B1", "UBOT"
_HISTORY = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}


@dataclass
class Channel:
    id: str
    kind: str = "channel"
    has_bot: bool = True
    is_archived: bool = False
    members: list | None = None
    """By default, everyone."""
    messages: list = field(default_factory=list)


class Workspace:
    def __init__(self, slack):
        self._slack = slack
        self._numbers = itertools.count(1)
        self._last_time = 0.0
        self.users, self.groups, self.channels, self.files = {}, {}, {}, {}
        self.contents = {}
        self.private = []
        """(user, text) of whatever was shown to one person."""
        self.triggers, self.views, self.homes = {}, {}, {}
        self._directs = {}
        self.pings, self.previews, self.edits = [], [], []
        self.takes_uploads = True
        self.seconds_to_share = 0
        """From the end of an upload until its message is there."""

    def id(self, letter):
        return f"{letter}{next(self._numbers):04}"

    def add_user(self, name, **details):
        user = {"id": self.id("U"), "team_id": TEAM, "profile": {"display_name": name}, **details}
        self.users[user["id"]] = user
        return user["id"]

    def add_channel(self, kind="channel", **details):
        channel = Channel(self.id("D" if kind == "im" else "C"), kind, **details)
        self.channels[channel.id] = channel
        return channel

    def direct_with(self, user):
        if user not in self._directs:
            self._directs[user] = self.add_channel("im", members=[user])
        return self._directs[user]

    def add_file(self, name, content, **details):
        id = self.id("F")
        url = f"{self._slack.url}/files/{id}"
        self.files[id] = {"id": id, "name": name, "size": len(content), "url_private_download": url}
        self.files[id] |= details
        self.contents[id] = content
        return self.files[id]

    def add_message(self, channel, thread=None, **fields):
        self._last_time = max(time.time(), self._last_time + 2e-6)
        message = {"type": "message", "ts": f"{self._last_time:.6f}", **fields}
        channel.messages.append(message | ({"thread_ts": thread} if thread else {}))
        return channel.messages[-1]

    def show_privately(self, user, args):
        rules.check_message(args, most_text=40_000)
        self.pings += rules.pings(args)
        self.private.append((user, rules.as_read(args.get("blocks", ())) or args["text"]))

    # The Web API

    def auth_test(self, args):
        who = {"team_id": TEAM, "user_id": BOT_USER, "bot_id": BOT}
        return {"team": "Acme", "url": "https://acme.slack.example/", **who}

    def users_info(self, args):
        require(args["user"] in self.users, "user_not_found")
        return {"user": self.users[args["user"]]}

    def usergroups_list(self, args):
        return {"usergroups": [{"id": id, "users": users} for id, users in self.groups.items()]}

    def chat_postMessage(self, args):
        id = args["channel"]
        channel = self.direct_with(id) if id in self.users else self._writable(id)
        if channel in self._directs.values() and "thread_ts" not in args:
            self.show_privately(channel.members[0], args)
        rules.check_message(args, most_text=40_000)
        kept = {name: args[name] for name in ("text", "blocks", "metadata") if name in args}
        if "username" in args and "chat:write.customize" in self._slack.scopes:
            kept |= {"username": args["username"], "subtype": "bot_message"}
        else:
            kept["user"] = BOT_USER
        self._notice(args)
        message = self.add_message(channel, args.get("thread_ts"), bot_id=BOT, **kept)
        self._slack.echo(channel, message)
        return {"channel": channel.id, "ts": message["ts"]}

    def chat_postEphemeral(self, args):
        require(
            args["user"] in self._members(self._writable(args["channel"])), "user_not_in_channel"
        )
        self.show_privately(args["user"], args)
        return {}

    def chat_update(self, args):
        message = self._own_message(args, "cant_update_message")
        rules.check_message(args, most_text=4000)
        self._notice({name: args[name] for name in ("text", "blocks") if name in args})
        message.update(text=args["text"], blocks=args.get("blocks", []))
        self.edits.append(message["ts"])
        return {"ts": message["ts"]}

    def chat_delete(self, args):
        self.channels[args["channel"]].messages.remove(
            self._own_message(args, "cant_delete_message")
        )
        return {}

    def conversations_history(self, args):
        tops = [each for each in self._readable(args) if "thread_ts" not in each]
        return self._page(tops[::-1], args)

    def conversations_info(self, args):
        return {
            "channel": {"id": args["channel"], "is_private": self._listed(args).kind != "channel"}
        }

    def conversations_members(self, args):
        members, start = self._members(self._listed(args)), int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit", 100)), 1000)
        cursor = str(end) if end < len(members) else ""
        return {"members": members[start:end], "response_metadata": {"next_cursor": cursor}}

    def conversations_open(self, args):
        require(args["users"] in self.users, "user_not_found")
        return {"channel": {"id": self.direct_with(args["users"]).id}}

    def conversations_replies(self, args):
        messages = self._readable(args)
        roots = [each for each in messages if each["ts"] == args["ts"]]
        require(roots, "thread_not_found")
        page = self._page([each for each in messages if each.get("thread_ts") == args["ts"]], args)
        first = self._page(roots, args | {"oldest": 0, "cursor": 0})
        return page | {"messages": first["messages"] + page["messages"]}

    def files_info(self, args):
        require(args["file"] in self.files, "file_not_found")
        return {"file": self.files[args["file"]]}

    def files_getUploadURLExternal(self, args):
        require(self.takes_uploads, "file_uploads_disabled")
        require(int(args["length"]), "missing_argument")
        id = self.add_file(args["filename"], b"", size=int(args["length"]))["id"]
        return {"file_id": id, "upload_url": f"{self._slack.url}/upload/{id}"}

    def files_completeUploadExternal(self, args):
        channel = self._writable(args["channel_id"])
        files = [self.files[each["id"]] for each in args["files"]]
        require(all(len(self.contents[f["id"]]) == f["size"] for f in files), "file_not_found")

        def share():
            message = self.add_message(
                channel, args.get("thread_ts"), user=BOT_USER, files=files, text=""
            )
            for file in files:
                file["shares"] = {"public": {channel.id: [{"ts": message["ts"]}]}}
            self._slack.echo(channel, message | {"subtype": "file_share"})

        if self.seconds_to_share:
            asyncio.get_running_loop().call_later(self.seconds_to_share, share)
        else:
            share()
        return {"files": [{"id": file["id"], "shares": {}} for file in files]}

    def views_open(self, args):
        trigger = args["trigger_id"]
        require(trigger not in self.views, "exchanged_trigger_id")
        require(
            time.monotonic() - self.triggers[trigger] < self._slack.deadline, "expired_trigger_id"
        )
        rules.check_view(args["view"])
        self.views[trigger] = args["view"]
        return {}

    def views_publish(self, args):
        require(self._slack.has_home, "not_enabled")
        rules.check_home(args["view"])
        self.pings += rules.pings(args["view"])
        self.homes[args["user_id"]] = args["view"]
        return {}

    def _members(self, channel):
        return list(self.users) if channel.members is None else channel.members

    def _listed(self, args):
        channel = self._joined(args["channel"])
        if (needed := f"{_HISTORY[channel.kind]}:read") not in self._slack.scopes:
            raise SlackError("missing_scope", needed=needed)
        return channel

    def _notice(self, args):
        self.pings += rules.pings(args)
        self.previews += rules.previews(args)

    def _joined(self, id):
        channel = self.channels.get(id)
        require(channel and (channel.has_bot or channel.kind == "channel"), "channel_not_found")
        require(channel.has_bot, "not_in_channel")
        return channel

    def _writable(self, id):
        require(not self._joined(id).is_archived, "is_archived")
        return self.channels[id]

    def _readable(self, args):
        channel = self._joined(args["channel"])
        if (needed := f"{_HISTORY[channel.kind]}:history") not in self._slack.scopes:
            raise SlackError("missing_scope", needed=needed)
        return channel.messages

    def _own_message(self, args, otherwise):
        found = [m for m in self._writable(args["channel"]).messages if m["ts"] == args["ts"]]
        require(found, "message_not_found")
        require(found[0].get("bot_id") == BOT, otherwise)
        return found[0]

    def _page(self, messages, args):
        messages = [each for each in messages if float(each["ts"]) > float(args.get("oldest", 0))]
        start = int(args.get("cursor") or 0)
        end = start + int(args.get("limit", 100))
        hidden = () if args.get("include_all_metadata") == "1" else ("metadata",)
        return {
            "messages": [
                {k: v for k, v in m.items() if k not in hidden} for m in messages[start:end]
            ],
            "response_metadata": {"next_cursor": str(end) if end < len(messages) else ""},
        }
