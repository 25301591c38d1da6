"""Word and PowerPoint files as text, read without the office packages, which may be missing."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, XMLPullParser
from zipfile import ZipFile

_MAX_PART_BYTES = 4 * 2**20
_MAX_SLIDES = 100


def word(archive: ZipFile) -> str:
    lines = _lines(_part(archive, "word/document.xml"))
    return "\n".join(["A Word document. Its body, from word/document.xml:", *lines])


def powerpoint(archive: ZipFile) -> str:
    links = _part(archive, "ppt/_rels/presentation.xml.rels")
    parts = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
    order = _part(archive, "ppt/presentation.xml").iterfind("{*}sldIdLst/*")
    slides = [parts[it] for each in order for key, it in each.items() if key.endswith("}id")]
    lines = [f"A PowerPoint file of {len(slides)} slide(s). Speaker's notes are not shown."]
    for number, name in enumerate(slides[:_MAX_SLIDES], 1):
        lines += [f"Slide {number}:", *_lines(_part(archive, f"ppt/slides/{name}"))]
    return "\n".join(lines)


def _part(archive: ZipFile, name: str) -> Element:
    """As much of it as its start holds."""
    parser: XMLPullParser[Element] = XMLPullParser(["start"])
    with archive.open(name) as part:
        parser.feed(part.read(_MAX_PART_BYTES))
    root = next(parser.read_events())[-1]
    assert isinstance(root, Element)
    return root


def _lines(parent: Element) -> Iterator[str]:
    for element in parent:
        match element.tag.rpartition("}")[2]:
            case "p":
                yield from filter(None, ["".join(_lines(element)).strip()])
            case "tr":
                cells = (" ".join(_lines(cell)) for cell in element.iterfind("{*}tc"))
                yield f"| {' | '.join(cells)} |"
            case "txbxContent":
                yield f"[Text box: {' '.join(_lines(element))}]"
            case "t":
                yield element.text or ""
            case "br" | "tab":
                yield " "
            case "pic":
                about = next(element.iterfind(".//{*}cNvPr"), element)
                yield f"[Picture: {about.get('descr') or about.get('name') or 'unnamed'}]"
            case "chart":
                yield "[Chart]"
            case "Fallback" | "moveFrom":  # Each repeats what stands elsewhere.
                pass
            case _:
                yield from _lines(element)
