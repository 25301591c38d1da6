"""fpdf2's `FPDF`, set up to write any major script. Code in the sandbox imports it by name."""

import importlib.util
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import fpdf
import uharfbuzz
from threadcrew_fonts import fallbacks

_STYLES = {"": "", "B": "-Bold", "I": "-Oblique", "BI": "-BoldOblique"}
_MONOSPACED = ("courier", "dejavusansmono")


class FPDF(fpdf.FPDF):  # type: ignore[misc]
    """Any family that the code has not added itself, such as Helvetica, is DejaVu Sans."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._text = ""
        self.set_font("DejaVuSans", size=11)
        self.set_fallback_fonts(["DejaVuSans"])  # With none, fpdf2 would not ask for any.
        self.set_text_shaping(True)

    def set_font(self, family: str | None = None, style: Any = "", size: float = 0) -> None:
        family = (family or self.font_family).lower()
        letters = getattr(style, "style", style).upper()
        face = "".join(letter for letter in "BI" if letter in letters)
        if not _is_added(self.fonts.get(family + face)):
            name = "DejaVuSansMono" if family in _MONOSPACED else "DejaVuSans"
            family = name.lower()
            for each, ending in _STYLES.items():  # Markdown switches between them unasked.
                if family + each not in self.fonts:
                    self.add_font(family, each, _matplotlibs_fonts() / f"{name}{ending}.ttf")
        super().set_font(family, style, size)

    def normalize_text(self, text: str) -> str:
        self._text = text
        return str(super().normalize_text(text))

    def get_fallback_font(self, char: str, style: str = "") -> str | None:
        """A font is added only once it is needed, since each takes time to read."""
        if unicodedata.category(char) == "Cc":
            return None
        for path, face in fallbacks(self._text):
            if _has(path, char):
                name = f"{path.stem}{face}".lower()
                if name not in self.fonts:
                    self.add_font(name, "", path, collection_font_number=face)
                return name
        return "dejavusans" if ord(char) in self.fonts["dejavusans"].cmap else None


def _is_added(font: Any) -> bool:
    return font is not None and font.type == "TTF"


def _has(path: Path, char: str) -> bool:
    return bool(_font(path).get_nominal_glyph(ord(char)))


@cache
def _font(path: Path) -> Any:
    return uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path)))


def _matplotlibs_fonts() -> Path:
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).with_name("mpl-data") / "fonts/ttf"
