"""Which figures of an answer cannot be found in what its author was shown.

`claims` picks the figures out of the answer, and `evidence` looks for them in the sources. Both
read numbers with `numerals` and `units`.
"""

from collections.abc import Iterable, Iterator

from threadcrew.agent.figures.claims import Figure, figures_in, names_in
from threadcrew.agent.figures.evidence import Evidence

MAX_REPORTED = 20


def unsupported_figures(answer: str, sources: Iterable[str]) -> tuple[str, ...]:
    """The first `MAX_REPORTED` figures of `answer` that no source holds, as written, once each."""
    written = (answer[figure.start : figure.end] for figure in untraced(answer, sources))
    return tuple(dict.fromkeys(written))[:MAX_REPORTED]


def untraced(answer: str, sources: Iterable[str]) -> Iterator[Figure]:
    """Every figure of `answer` that no source holds, with its place."""
    if figures := figures_in(answer):
        evidence = Evidence(sources, names_in(answer, figures))
        yield from (f for f in figures if not any(map(evidence.supports, f.meanings)))
