"""Tells a failure that no repair can mend, because the sandbox lacks something, from a bug.

Only what a job reported counts. That its code mentions a command proves nothing.
"""

import re
from collections.abc import Iterable

from threadcrew.conversation.events import CodeFile
from threadcrew.effects.context import Context
from threadcrew.languages import as_argument
from threadcrew.sandbox.interface import Job, JobResult

# Only known names count: an unknown command is more likely a typo, which is worth a repair.
_COMMAND = (
    r"(?<![\w.-])(pg_dump|pg_dumpall|pg_restore|pg_basebackup|pg_isready|psql|mysqldump|mysql"
    "|mariadb-dump|mongodump|mongosh|redis-cli|docker|podman|kubectl|helm|terraform|aws|gcloud"
    "|gsutil|az|ansible-playbook|systemctl|journalctl|crontab|certbot|ssh|scp|sftp|curl|wget|gh"
    "|sendmail|sudo|rsync|rclone|restic|borg|git|npm|ffmpeg|nginx|gpg|zip|unzip|sqlite3)"
)
_NOT_FOUND = re.compile(
    rf"(?m){_COMMAND}['\":]* (?:command |is |was )?(?:not found|not installed|required)"
    rf"|(?:No such file or directory|[Mm]issing[a-z ]{{0,20}}|not found): '?{_COMMAND}'?$"
)
_NO_SERVER = re.compile(rf"(?m)^{_COMMAND}: .{{0,200}}(?:connect|resolve host)")
_OTHER_COMPLAINT = re.compile(
    r"(?m)^[\w./-]+: .{0,200}(?:No such file|command not found|syntax error|invalid option)"
)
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
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")


async def lacking(context: Context, entry: CodeFile, job: Job, result: JobResult) -> str | None:
    """What kept sound code from running here, if that is why it did not."""
    language = context.equipment.languages.of(entry.path)
    if result.limit or not (language and language.check_syntax):
        return None
    need = await _command(context, job, result) or _other_need(entry, job, result)
    if not need:
        return None
    syntax = await context.in_sandbox([*language.check_syntax, as_argument(entry.path)], job.files)
    return None if syntax.exit_code else need


def missing_module(result: JobResult, workspace: Iterable[str]) -> str | None:
    match = _NO_MODULE.search(result.stderr)
    if not (result.exit_code and match):
        return None
    is_ours = any(re.match(rf"{match[1]}(\.py$|/)", path) for path in workspace)
    return None if is_ours else match[1]


def found_no_network(result: JobResult) -> bool:
    return bool(_NETWORK.search(reason := _reason(result)) or "Connection refused" in reason)


def _reason(result: JobResult) -> str:
    """What a job that failed gave as the cause."""
    output = (result.stderr.strip() or result.stdout.strip()) if result.exit_code else ""
    # The lines above a traceback's last quote code, or tell of errors that were handled.
    return output.rpartition("\n")[2] if "Traceback (" in output else output


async def _command(context: Context, job: Job, result: JobResult) -> str | None:
    # A shell script carries on past a command that failed, and may well exit 0.
    said = _reason(result) or result.stderr
    absent = _NOT_FOUND.search(said)
    match = absent or (None if job.policy.hosts else _NO_SERVER.search(said))
    if not match or _OTHER_COMPLAINT.search(said[: match.start()].rpartition("\n")[0]):
        return None
    name = match[match.lastindex or 0]
    if absent and not (await context.in_sandbox(["bash", "-c", f"type {name}"], {})).exit_code:
        return None
    return f"a working {name}"


def _other_need(entry: CodeFile, job: Job, result: JobResult) -> str | None:
    code, reason = entry.code, _reason(result)
    if not job.policy.hosts:
        if (module := missing_module(result, job.files)) in _CLIENT_PACKAGES:
            return f"the {module} package and its service"
        if found_no_network(result) and not re.search(r"\.bind\(|Server\(|start_server\(", code):
            return "a network"
    if "has no SQLite database and no CSV file" in reason:
        return None if re.search(r"(?i)create\s+table", code) else "its database"
    if re.search(r"ReferenceError: (document|window) is not defined", reason):
        return "a browser"
    for name in sorted(set(re.findall(r"\b[A-Z][A-Z0-9_]{2,60}\b", reason))):
        asked_for = re.search(
            rf"""\$\{{{name}:?\?|(environ|getenv)[.\w]*[\[(]["']{name}["']""", code
        )
        # Any other unset shell variable is more likely a typo.
        is_a_secret = _SECRET.search(name) and re.search(rf"\$\{{?{name}\b", code)
        if (asked_for or is_a_secret) and not re.search(rf"(?m)^(export )?{name}=[^\s$\"]", code):
            return f"the variable {name}"
    return None
