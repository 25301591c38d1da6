import pytest

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.paths import check_workspace_path


@pytest.mark.parametrize("path", ["main.py", "data/Q3 sales (é).csv", ".env", "a..b", "報告.txt"])
def test_an_ordinary_path_is_kept_as_it_is(path):
    assert check_workspace_path(path) == path
    assert check_workspace_path(f"./{path}") == path


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("", "empty"),
        (".", "empty"),
        ("a//b", "empty"),
        ("folder/", "empty"),
        ("/etc/passwd", "absolute"),
        (".//etc/passwd", "absolute"),
        ("C:secret", "absolute"),
        ("../up", r"'\.\.'"),
        ("a/../../up", r"'\.\.'"),
        ("..\\up", "backslash"),
        ("a\0b", "cannot be shown"),
        ("a\nb", "cannot be shown"),
        ("photo\u202egnp.sh", "cannot be shown"),
        ("\udcff", "cannot be shown"),
        ("é" * 128, "too long"),
        ("a/" * 600 + "a", "too long"),
    ],
)
def test_an_unsafe_path_is_refused_with_the_reason(path, reason):
    with pytest.raises(InvalidInput, match=f"in the workspace: .*{reason}"):
        check_workspace_path(path)
