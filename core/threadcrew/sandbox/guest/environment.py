"""The environment variables and the home folder that a command finds."""

import math
import os
import sys
from pathlib import Path

GUEST = Path(__file__).parent
FONT_CACHE = Path("/opt/sandbox/matplotlib")
OFFICE_MODULES = "/opt/office/packages"
HOME = Path("/tmp")
MATPLOTLIB_FOLDER = HOME / ".matplotlib"
INSTALLED = HOME / ".local"
"""Where pip puts what a job installs."""
INSTALLED_MODULES = INSTALLED / "lib/python{}.{}/site-packages".format(*sys.version_info)

# Left alone, these start a thread or a process, with its buffers, for each core of the host.
THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHON_CPU_COUNT"),
    *("GOMAXPROCS", "LOKY_MAX_CPU_COUNT", "SLURM_CPUS_ON_NODE"),  # The last is DuckDB's.
)
CA_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def runner_environment(cpus: float) -> dict[str, str]:
    """What the runner inherits comes from the image or from our own arguments, never the host."""
    bundle = next(filter(os.path.exists, CA_BUNDLES), None)
    return {
        **({"SSL_CERT_FILE": bundle} if bundle else {}),
        **os.environ,
        **dict.fromkeys(THREAD_COUNTS, str(math.ceil(cpus))),
        "PATH": f"{GUEST / 'bin'}:{os.environ['PATH']}",
        "HOME": str(HOME),
        "USER": "nobody",
        "LANG": "C.UTF-8",
        "TZDIR": str(GUEST / "zoneinfo"),
        "PYTHONTZPATH": str(GUEST / "zoneinfo"),
        "NO_COLOR": "1",
        "PYTHONPATH": str(GUEST / "startup"),
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "GIT_CONFIG_SYSTEM": str(GUEST / "gitconfig"),
        # Arrow's own allocators reserve a gigabyte, and start a thread that a fork would lose.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
        "MPLBACKEND": "Agg",
        "MPLCONFIGDIR": str(MATPLOTLIB_FOLDER),
    }


def proxy_variables(port: int, bypassed: list[str]) -> dict[str, str]:
    proxy = f"http://127.0.0.1:{port}"
    variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ",".join(bypassed)}
    in_capitals = {name.upper(): value for name, value in variables.items()}
    return {**variables, **in_capitals, "NODE_USE_ENV_PROXY": "1"}


def pip_variables(index: str) -> dict[str, str]:
    """Never for the runner itself, which must import nothing that code can write."""
    scheme, _, host = index.split("/")[:3]
    return {
        "PIP_INDEX_URL": index,
        **({"PIP_TRUSTED_HOST": host} if scheme == "http:" else {}),
        "PIP_PREFIX": str(INSTALLED),
        "PIP_RETRIES": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PATH": f"{os.environ['PATH']}:{INSTALLED / 'bin'}",
        "PYTHONPATH": f"{os.environ['PYTHONPATH']}:{INSTALLED_MODULES}",
    }


def furnish_home() -> None:
    """Matplotlib ignores a font cache in a folder that it cannot write to."""
    MATPLOTLIB_FOLDER.mkdir()
    for cache in FONT_CACHE.glob("fontlist-*.json"):
        (MATPLOTLIB_FOLDER / cache.name).symlink_to(cache)
