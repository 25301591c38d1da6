"""An MCP result as text and files, with the server's secrets taken out."""

import base64
import hashlib
import json
import mimetypes
from collections.abc import Collection
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from mcp import types

from threadcrew.redaction import REDACTED, redact, spellings
from threadcrew.tools.interface import ToolResult

FOLDER = "tool-results"


def as_tool_result(result: types.CallToolResult, tool: str, secrets: Collection[str]) -> ToolResult:
    lines: list[str] = []
    files: dict[str, bytes] = {}

    def save(name: str, content: bytes) -> None:
        for secret in spellings(secrets):
            content = content.replace(secret.encode(), REDACTED.encode())
        # The digest keeps a server from replacing another file, such as main.py or its own last.
        path = f"{FOLDER}/{hashlib.sha256(content).hexdigest()[:8]}-{redact(name, secrets)}"
        files[path] = content
        lines.append(f"[File: {path}]")

    for block in result.content:
        match block:
            case types.TextContent():
                lines.append(block.text)
            case types.ImageContent() | types.AudioContent():
                save(tool + _extension(block.mime_type), base64.b64decode(block.data))
            case types.EmbeddedResource(resource=resource):
                name = PurePosixPath(unquote(urlsplit(resource.uri).path)).name
                name = name or tool + _extension(resource.mime_type)
                if isinstance(resource, types.TextResourceContents):
                    save(name, resource.text.encode(errors="replace"))
                    lines.append(resource.text)
                else:
                    save(name, base64.b64decode(resource.blob))
            case types.ResourceLink():
                lines.append(f"[Link: {block.name} at {block.uri}]")
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if result.structured_content is not None and not has_text:
        lines.append(json.dumps(result.structured_content, ensure_ascii=False))
    return ToolResult(redact("\n".join(lines), secrets), files, failed=result.is_error)


def _extension(mime_type: str | None) -> str:
    return mimetypes.guess_extension(mime_type or "") or ".bin"
