"""Tells a failure that no repair can mend, because the sandbox lacks something, from a bug."""

import re
from collections.abc import Iterable

from threadcrew.conversation.events import CodeFile
from threadcrew.languages import BASH, JAVASCRIPT, SQL
from threadcrew.sandbox.interface import JobResult

# Only known names count: an unknown command is more likely a typo, which is worth a repair.
_SERVICE_CLIENTS = (
    "pg_dump|pg_dumpall|pg_restore|pg_basebackup|pg_isready|psql|mysqldump|mysql|mariadb-dump"
    "|mongodump|mongosh|redis-cli|docker|podman|kubectl|helm|terraform|aws|gcloud|gsutil|az"
    "|ansible-playbook|systemctl|journalctl|crontab|certbot|ssh|scp|sftp|curl|wget|gh|sendmail|sudo"
)
_OPTIONAL_PROGRAMS = "rsync|rclone|restic|borg|git|npm|ffmpeg|nginx|gpg|zip|unzip|sqlite3"
_CLIENT_PACKAGES = frozenset(
    "psycopg psycopg2 asyncpg pymysql mysql MySQLdb pyodbc pymongo redis boto3 botocore azure "  # noqa: SIM905
    "kubernetes docker paramiko requests httpx aiohttp selenium slack_sdk discord openai "
    "anthropic stripe twilio".split()
)
_NETWORK = re.compile(
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable"
    r"|Could not resolve host|getaddrinfo (EAI_AGAIN|ENOTFOUND)"
)
_SECRET = re.compile(r"PASSWORD|PASSWD|TOKEN|SECRET|_KEY|^(PG|DB_|DATABASE_|MYSQL_|AWS_)")
_SHELL_ERROR = re.compile(
    r"(?m)^(?![Ee]rror|ERROR|[Uu]sage|[Ww]arning)[\w.-]+: (?!line \d+: \$?\d)"
)
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")


def service_clients(file: CodeFile, result: JobResult, *, is_online: bool) -> list[str]:
    """Commands in its way that are of no use without a server or privileges, installed or not."""
    found = _in_the_way(_SERVICE_CLIENTS, file, result)
    return [name for name in found if not (is_online and name in ("curl", "wget"))]


def optional_programs(file: CodeFile, result: JobResult) -> list[str]:
    """Commands in its way that work where they are installed."""
    return _in_the_way(_OPTIONAL_PROGRAMS, file, result)


def _in_the_way(names: str, file: CodeFile, result: JobResult) -> list[str]:
    # A shell script carries on past a command that failed, and may well exit 0.
    complaints = (
        rf"(?m)(?:^|line \d+: )(?:/\S*/)?({names}): |(?:directory: |Command '\[?)'?({names})\b"
    )
    found = {name for match in re.findall(complaints, result.stderr) for name in match if name}
    # It may also give up first, for want of an argument or after looking for the command.
    if file.language == BASH.name and result.exit_code and not _SHELL_ERROR.search(result.stderr):
        start = r"(?m)(?:^|[|;&(]|\b(?:if|then|do|exec|which|command -v))[ \t!]*(?:\w+=\S+ )*"
        found.update(re.findall(rf"{start}({names})(?![\w./=-])", file.code))
    return sorted(found)


def missing_module(result: JobResult, workspace: Iterable[str]) -> str | None:
    match = _NO_MODULE.search(result.stderr)
    if not (result.exit_code and match):
        return None
    is_ours = any(re.match(rf"{match[1]}(\.py$|/)", path) for path in workspace)
    return None if is_ours else match[1]


def is_client_package(module: str | None) -> bool:
    return module in _CLIENT_PACKAGES


def needs_network(code: str, result: JobResult) -> bool:
    output = result.stderr + result.stdout
    is_its_own_server = re.search(r"\.bind\(|Server\(|start_server\(", code)
    refused = "Connection refused" in output and not is_its_own_server
    return bool(result.exit_code and (refused or _NETWORK.search(output)))


def other_setting(file: CodeFile, result: JobResult) -> str | None:
    """Where the code was written to run, if that is plainly not here."""
    if file.language == SQL.name and "has no SQLite database and no CSV file" in result.stderr:
        return None if re.search(r"(?i)create\s+table", file.code) else "its database"
    in_a_page = re.search(r"ReferenceError: (document|window) is not defined", result.stderr)
    return "a browser" if file.language == JAVASCRIPT.name and in_a_page else None


def unset_variable(code: str, result: JobResult) -> str | None:
    """An environment variable that the code expects, and stopped for the lack of."""
    complaint = result.stderr.strip() if result.exit_code else ""
    if "Traceback" in complaint:
        complaint = complaint.rpartition("\n")[2]  # The lines above it quote the code.
    for name in sorted({match[0] for match in re.finditer(r"\b[A-Z][A-Z0-9_]{2,60}\b", complaint)}):
        asked_for = re.search(
            rf"""\$\{{{name}:?\?|(environ|getenv)[.\w]*[\[(]["']{name}["']""", code
        )
        # Any other unset shell variable is more likely a typo.
        is_a_secret = _SECRET.search(name) and re.search(rf"\$\{{?{name}\b", code)
        if (asked_for or is_a_secret) and not re.search(rf"(?m)^(export )?{name}=[^\s$\"]", code):
            return name
    return None
