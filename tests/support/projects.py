"""A small project with a bug, archives of it, and the real git that judges its patches."""

import io
import os
import subprocess
import tarfile
import zipfile

SHOP = {
    "pyproject.toml": b"[tool.pytest.ini_options]\ntestpaths = ['tests']\n",
    "AGENTS.md": b"Amounts are in cents.\n",
    "src/shop/__init__.py": b"",
    "src/shop/price.py": b"def gross(net):\n    return net * 2\n",
    "tests/rate.txt": b"120\n",
    "tests/test_price.py": (
        b"from shop.price import gross\n\n\n"
        b"def test_gross():\n    assert gross(100) == int(open('tests/rate.txt').read())\n"
    ),
    "examples/test_slow.py": b"raise SystemExit('Not among the testpaths.')\n",
}


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def zipped(files, links=()):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
        for path, target in dict(links).items():
            link = zipfile.ZipInfo(path)
            link.external_attr = 0o120777 << 16
            archive.writestr(link, target)
    return content.getvalue()


def tarred(files, links=(), kind=tarfile.SYMTYPE, compression="gz"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for path, data in files.items():
            file = tarfile.TarInfo(path)
            file.size = len(data)
            archive.addfile(file, io.BytesIO(data))
        for path, target in dict(links).items():
            link = tarfile.TarInfo(path)
            link.type, link.linkname = kind, target
            archive.addfile(link)
    return content.getvalue()


def git(folder, *arguments, given=None):
    own = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.environ["PATH"]}
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    done = subprocess.run(command, cwd=folder, env=own, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def read(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def applied(patch, files, folder):
    """What git makes of those files with the patch."""
    write(folder, files)
    git(folder, "init", "--quiet")
    git(folder, "apply", "--check", given=patch)
    git(folder, "apply", given=patch)
    return read(folder)
