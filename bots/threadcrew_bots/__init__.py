"""The chat bots. What is exported here is all that a new platform needs: see docs/platforms.md."""

from threadcrew.adapters import ServeOptions
from threadcrew_bots.bot import Bot
from threadcrew_bots.failures import RateLimited, Refused, Unavailable, Unreachable
from threadcrew_bots.incoming import Arrival, Attachment, Click, Origin, Remark
from threadcrew_bots.outgoing import Button, Form, FormField, Place, Post, Upload
from threadcrew_bots.platform import Platform, Rate

__all__ = [
    "Arrival",
    "Attachment",
    "Bot",
    "Button",
    "Click",
    "Form",
    "FormField",
    "Origin",
    "Place",
    "Platform",
    "Post",
    "Rate",
    "RateLimited",
    "Refused",
    "Remark",
    "ServeOptions",
    "Unavailable",
    "Unreachable",
    "Upload",
]
