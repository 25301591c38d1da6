"""Fetches one commit of a git repository, as an archive for the sandbox to unpack.

Git runs in a new bare repository of our own, with no configuration but ours, and nothing is
checked out. So no hook, filter or submodule has a way to run.
"""

import asyncio
import base64
import os
import re
import shutil
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from threadcrew.errors import InvalidInput, SetupError, TooLarge
from threadcrew.files.overview import NOTES
from threadcrew.settings.repositories import Repository
from threadcrew.text import suggestion
from threadcrew.waiting import uninterrupted

MEMORY_MB = 1536
"""For git, beside the download. A few bytes of tree can stand for millions of files."""

_MAX_LISTING_MB = 32
_MAX_SUGGESTED = 200
_LIMITED = 'ulimit -c 0; ulimit -f "$1"; ulimit -v "$2" 2>/dev/null; shift 2; exec git "$@"'
_CONFIGURATION = {
    "http.followRedirects": "false",  # The credential would go along.
    "fetch.unpackLimit": "1",  # The download stays one file, which is what the limit is on.
    "core.bigFileThreshold": "32m",
    "pack.threads": "1",
    "maintenance.auto": "false",
}
_AS_COMMITTED = "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding\n"
_INHERITED = re.compile(r"PATH|(?i:(https?|all|no)_proxy)|GIT_SSL_CA(INFO|PATH)")
# Git's own words are never passed on, since they quote the server, and it has the credential.
_CAUSES = {
    "could not read Username|Authentication failed|error: 40[13]": "the credential was refused",
    "error: 30[0-9]": "its address redirects. Give the new one, which may only add `.git`",
    "not found|not valid|dumb http": "there is no git repository at its address",
    "certificate|SSL|TLS": "its server's certificate was not accepted. See GIT_SSL_CAINFO",
    "resolve|connect": "its server cannot be reached",
    "error: [45][0-9][0-9]": "its server answered with an error",
}


@dataclass(frozen=True)
class Snapshot:
    branch: str
    commit: str
    archive: bytes
    submodules: tuple[str, ...]


async def default_branch(repository: Repository) -> str:
    """Raises SetupError with a clause that says why it cannot be read."""
    async with _bare(repository) as git:
        return _chosen("", *await git.branches())


async def fetch(repository: Repository, branch: str, part: str, max_mb: int) -> Snapshot:
    """`part` is one folder, or empty for all. Errors are clauses, which hold no secret."""
    async with _bare(repository) as git:
        branch = _chosen(branch, *await git.branches())
        options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
        await git.run(
            "fetch", *options, repository.url, f"refs/heads/{branch}", limit_mb=repository.max_mb
        )
        commit = (await git.run("rev-parse", "FETCH_HEAD")).decode().strip()
        notes = [str(folder / NOTES) for folder in PurePosixPath(part).parents]
        wanted = [f"{part}/", *notes] if part else []
        listing = os.fsdecode(await git.run("ls-tree", "-r", "-z", commit, "--", *wanted))
        modes = {it.partition("\t")[2]: it.partition(" ")[0] for it in listing.split("\0") if it}
        if part and not any(path.startswith(f"{part}/") for path in modes):
            raise InvalidInput(f"its branch {branch} has no folder {part!r}")
        wanted = [*wanted[:1], *(path for path in notes if path in modes)]
        archive = await git.run("archive", "--format=tar", commit, "--", *wanted, limit_mb=max_mb)
    submodules = (path for path, mode in modes.items() if mode == "160000" and path.isprintable())
    return Snapshot(branch, commit, archive, tuple(submodules))


def _chosen(branch: str, default: str | None, branches: list[str]) -> str:
    if not branches:
        raise InvalidInput("it is empty")
    if (branch := branch or default or branches[0]) not in branches:
        others = suggestion(branch, branches[:_MAX_SUGGESTED])
        raise InvalidInput(f"it has no branch {branch!r}. {others}")
    return branch


@dataclass(frozen=True)
class _Git:
    repository: Repository
    folder: Path

    async def branches(self) -> tuple[str | None, list[str]]:
        """The default one, and all."""
        refs = await self.run("ls-remote", "--symref", self.repository.url, "HEAD", "refs/heads/*")
        listing = refs.decode(errors="replace")
        default = re.match(r"ref: refs/heads/(\S+)\tHEAD", listing)
        return default and default[1], re.findall(r"(?m)^\w+\trefs/heads/([^\s:*]+)$", listing)

    async def run(self, *arguments: str, limit_mb: int = _MAX_LISTING_MB) -> bytes:
        """No file that it writes can pass the limit, and that includes what it prints."""
        out, errors = self.folder / "out", self.folder / "errors"
        limits = limit_mb * 2048, (MEMORY_MB + self.repository.max_mb) * 1024
        with out.open("wb") as stdout, errors.open("wb") as stderr:
            process = await asyncio.create_subprocess_exec(
                *("sh", "-c", _LIMITED, "sh", *map(str, limits), *arguments),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self._environment(),
                start_new_session=True,
            )
        try:
            await process.wait()
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await uninterrupted(process.wait())
        if process.returncode:
            raise await asyncio.to_thread(self._failure, arguments[0], limit_mb)
        return await asyncio.to_thread(out.read_bytes)

    def _failure(self, command: str, limit_mb: int) -> Exception:
        said = (self.folder / "errors").read_text(errors="replace")
        written = self.folder.glob("git/objects/pack/*" if command == "fetch" else "out")
        is_too_large = any(file.stat().st_size >= limit_mb * 2**20 for file in written)
        if is_too_large and command == "fetch":
            return TooLarge(f"its download is over {limit_mb} MB. Its operator can raise `max_mb`")
        if is_too_large or "out of memory" in said.lower():
            return TooLarge("it is too large for the working folder. Name one folder of it")
        causes = (cause for words, cause in _CAUSES.items() if re.search(words, said))
        return SetupError(next(causes, f"`git {command}` failed"))

    def _environment(self) -> Mapping[str, str]:
        """The credential is here, where only this user can read it, and in no argument or file."""
        repository, configuration = self.repository, dict(_CONFIGURATION)
        if repository.token:
            login = f"{repository.username}:{repository.token.get_secret_value().strip()}"
            header = f"Authorization: Basic {base64.b64encode(login.encode()).decode()}"
            configuration["http.extraHeader"] = header
        return {
            **{name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
            "HOME": str(self.folder),
            "GIT_DIR": str(self.folder / "git"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "http:https",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_COUNT": str(len(configuration)),
            **{f"GIT_CONFIG_KEY_{n}": key for n, key in enumerate(configuration)},
            **{f"GIT_CONFIG_VALUE_{n}": value for n, value in enumerate(configuration.values())},
        }


@asynccontextmanager
async def _bare(repository: Repository) -> AsyncIterator[_Git]:
    if not shutil.which("git"):
        raise SetupError("this server has no git. Its operator can install it")
    git = _Git(repository, Path(mkdtemp(prefix="threadcrew-git-")))
    try:
        async with asyncio.timeout(repository.timeout):
            version = re.findall(rb"\d+", await git.run("version"))
            if tuple(map(int, version[:2])) < (2, 31):  # It would ignore our configuration.
                raise SetupError("this server's git is older than 2.31")
            await git.run("init", "--quiet", "--bare", "--template=")
            (git.folder / "git/info").mkdir()
            (git.folder / "git/info/attributes").write_text(_AS_COMMITTED)
            yield git
    except TimeoutError:
        raise SetupError(f"it took over {repository.timeout:g} s") from None
    finally:
        await uninterrupted(asyncio.to_thread(shutil.rmtree, git.folder, ignore_errors=True))
