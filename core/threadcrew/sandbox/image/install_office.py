"""Installs the office packages and the fonts into its own folder, for Docker and bubblewrap alike.

It is run by the Python that they are for, and needs only pip.
"""

import compileall
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
PIP = (sys.executable, "-P", "-m", "pip", "install", "--quiet", "--no-input", "--no-user")
# Few retries, since someone may be waiting to hear that there is no network.
OPTIONS = ("--no-deps", "--no-compile", "--only-binary=:all:", "--retries=1")
NEVER_IMPORTED = (
    *(f"{name}/**/tests" for name in ("scipy", "sklearn", "statsmodels", "pyarrow")),
    *("pyarrow/include", "pyarrow/src", "plotly/labextension", "share", "bin"),
)


def install(listing: str, target: Path) -> None:
    if failure := subprocess.call([*PIP, *OPTIONS, "--target", target, "-r", HERE / listing]):
        sys.exit(failure)


def install_fonts(target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=HERE) as wheels:
        install("fonts.txt", Path(wheels))
        target.mkdir()
        for font in Path(wheels).glob("*/Noto*.tt[fc]"):
            font.rename(target / font.name.replace("[wght]", ""))
        for licence in Path(wheels).glob("*.dist-info/licenses/LICENSE"):
            licence.rename(target / f"LICENSE-{licence.parents[1].stem}")


def install_packages(target: Path) -> None:
    install("office.txt", target)
    for folder in [folder for pattern in NEVER_IMPORTED for folder in target.glob(pattern)]:
        shutil.rmtree(folder, ignore_errors=True)
    # Nothing can be cached from inside a sandbox, where all of this is read-only.
    compileall.compile_dir(target, ddir="/opt/office/packages", quiet=2)


if __name__ == "__main__":
    install_fonts(HERE / "fonts")
    install_packages(HERE / "packages")
