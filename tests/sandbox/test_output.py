import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadcrew.sandbox.interface import MAX_KEPT_OUTPUT_BYTES
from threadcrew.sandbox.output import KeptOutput


def kept(*chunks):
    output = KeptOutput()
    for chunk in chunks:
        output.add(chunk)
    return output.text()


@pytest.mark.parametrize(
    ("printed", "text"),
    [
        (b"a\tb\r\nc\n", "a\tb\nc\n"),
        (b"10%\r50%\r100%\ndone", "100%\ndone"),
        (b"\x1b[1;32mok\x1b(B\x1b[m", "ok"),
        (b"\x1b]0;title\x07text", "text"),
        (b"\x00\x07\xff\x1b", "\ufffd" * 4),
    ],
)
def test_what_a_terminal_would_act_on_is_made_plain(printed, text):
    assert kept(printed) == text


def test_output_that_fits_is_whole_wherever_its_characters_fall():
    text = "a" + "€" * 20_000
    assert kept(*(bytes([byte]) for byte in text.encode())) == text


def test_a_cut_keeps_both_ends_and_says_so():
    text = kept(b"head", b"x" * 10**7, b"tail")
    assert text.startswith("headx")
    assert text.endswith("xtail")
    assert "\n[... cut: 10,000,008 bytes were printed in all ...]\n" in text


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.binary(max_size=8), st.integers(1, 20_000)), max_size=5))
def test_any_bytes_give_bounded_text(runs):
    text = kept(*(data * times for data, times in runs))
    assert len(text.encode()) <= MAX_KEPT_OUTPUT_BYTES
    assert not {"\0", "\x1b", "\r"} & set(text)
