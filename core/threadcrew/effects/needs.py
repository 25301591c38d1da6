"""Tells a failure that no repair can mend, because the sandbox lacks something, from a bug."""

import re
from collections.abc import Iterable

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
    r"|Could not resolve host|Connection refused"
)
_UNSET = re.compile(r"KeyError: '([A-Z][A-Z0-9_]+)'|line \d+: ([A-Z][A-Z0-9_]+): (?!command not)")
_SECRET = re.compile(r"\b[A-Z0-9_]{0,40}(PASSWORD|PASSWD|TOKEN|SECRET|API_KEY|DATABASE_URL)\w*\b")
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")


def service_clients(code: str) -> list[str]:
    """Commands that are of no use without a server or privileges, installed or not."""
    return _named(_SERVICE_CLIENTS, code)


def optional_programs(code: str) -> list[str]:
    """Commands that work where they are installed."""
    return _named(_OPTIONAL_PROGRAMS, code)


def _named(names: str, code: str) -> list[str]:
    without_comments = re.sub(r"(?m)(^|\s)#.*$", "", code)
    return sorted(set(re.findall(rf"(?<![\w.$-])({names})(?![\w./=-])", without_comments)))


def missing_module(result: JobResult, workspace: Iterable[str]) -> str | None:
    match = _NO_MODULE.search(result.stderr)
    if not (result.exit_code and match):
        return None
    is_ours = any(re.match(rf"{match[1]}(\.py$|/)", path) for path in workspace)
    return None if is_ours else match[1]


def is_client_package(module: str | None) -> bool:
    return module in _CLIENT_PACKAGES


def needs_network(result: JobResult) -> bool:
    return bool(result.exit_code and _NETWORK.search(result.stderr + result.stdout))


def unset_variable(code: str, result: JobResult) -> str | None:
    """An environment variable that the code reads, never sets, and stopped for the lack of."""
    if not result.exit_code:
        return None
    named = [match[1] or match[2] for match in _UNSET.finditer(result.stderr)]
    if "Traceback" not in result.stderr or "environ" in result.stderr:
        named += [match[0] for match in _SECRET.finditer(result.stderr + result.stdout)]
    for name in named:
        reads = re.search(rf"""\$\{{?{name}\b|(environ|getenv)[.\w]*[\[(]["']{name}["']""", code)
        if reads and not re.search(rf"(?m)^\s*(export )?{name}=[^\s$\"]", code):
            return name
    return None
