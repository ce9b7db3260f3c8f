"""Tags that mark spans, such as B-PER I-PER O: what they mean, and which may follow which."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.labels import UNKNOWN, Labels
from graphkernel._runtime.warning import warn

_TAG = re.compile(r"([BIESLUM])(?:[-_](.+))?")
_SYNONYMS = {"L": "E", "U": "S", "M": "I"}  # BILOU and BMES are BIOES by other letters.
_MOST_SLIPS = 0.1  # The share of spans that may break the rules, in labels that are meant to obey them.
_LONGEST_MEAN_SPAN = 10


class Tag(NamedTuple):
    place: str  # B begins a span, I is inside one, E ends it, S is a span of one step, and O is outside.
    kind: str = ""

    @classmethod
    def of(cls, label: Any) -> "Tag":
        """Any label that is no tag lies outside."""
        found = _TAG.fullmatch(label) if isinstance(label, str) else None
        return cls(_SYNONYMS.get(found[1], found[1]), found[2] or "") if found else OUTSIDE

    def continues(self, earlier: "Tag") -> bool:
        return self.place in "IE" and earlier.place in "BI" and self.kind == earlier.kind


OUTSIDE = Tag("O")


class Span(NamedTuple):
    kind: str
    start: int
    stop: int


def are_span_tags(labels: Iterable[Any]) -> bool:
    """Whether these distinct labels are spelt as tags. Bare letters count only with no other label beside."""
    tags = {label: Tag.of(label) for label in labels if label not in ("O", None)}
    if any(tag.kind for tag in tags.values()):
        return True
    return "B" in tags and OUTSIDE not in tags.values()


def spans_in(tags: Iterable[Tag]) -> Iterator[Span]:
    """As the CoNLL evaluation reads them: a tag that continues nothing starts a span."""
    earlier, start = OUTSIDE, 0
    for step, tag in enumerate([*tags, OUTSIDE]):
        if not tag.continues(earlier):
            if earlier != OUTSIDE:
                yield Span(earlier.kind, start, step)
            start = step
        earlier = tag


def forbidden_pairs(labels: Labels) -> np.ndarray | None:
    """Which label must not follow which, or None unless the labels themselves keep to BIO or BIOES.

    The array is [earlier, later], and its last row and column stand for the edge of a sequence.
    """
    if not are_span_tags(classes := labels.classes.tolist()):
        return None
    tags = [*map(Tag.of, classes), OUTSIDE]
    places = np.array([tag.place for tag in tags])
    kinds = np.array([tag.kind for tag in tags])
    is_open, goes_on = np.isin(places, ["B", "I"]), np.isin(places, ["I", "E"])
    could_join = is_open[:, None] & (kinds[:, None] == kinds)
    forbidden = goes_on & ~could_join
    if "E" in places:
        forbidden |= is_open[:, None] & ~(could_join & goes_on)
    if "B" not in places or not goes_on.any():
        return None

    codes = np.insert(labels.codes, labels.offsets, len(classes))
    links = np.flatnonzero((codes[:-1] != UNKNOWN) & (codes[1:] != UNKNOWN))
    earlier, later = codes[links], codes[links + 1]
    slips = links[forbidden[earlier, later]]
    # IOB1 has a B only where an I would join two spans, so any other B speaks for BIO.
    n_telling = len(slips) + np.count_nonzero(
        np.isin(places, ["B", "S"])[later] & ~could_join[earlier, later]
    )
    if not n_telling:  # The labels are scattered.
        given = places[labels.codes[labels.known]]
        is_bio = kinds.any() and np.sum(given == "I") <= _LONGEST_MEAN_SPAN * np.sum(given == "B")
        return forbidden if is_bio else None
    if len(slips) > _MOST_SLIPS * n_telling:
        return None
    if len(slips):
        _warn_of_slips(labels, codes, slips)
    return forbidden


def _warn_of_slips(labels: Labels, codes: np.ndarray, slips: np.ndarray) -> None:
    """`codes` has an edge around each sequence, and `slips` are the places before the broken links."""
    names = [*map(repr, labels.classes.tolist()), "the edge of the sequence"]
    earlier, later = codes[slips[0] : slips[0] + 2]
    step = np.count_nonzero(codes[: slips[0] + 2] != len(labels.classes)) - 1
    more = f" (the first of {len(slips):,} places)" if len(slips) > 1 else ""
    warn(
        f"The tags break their own scheme in {labels.place(step)}{more}, "
        f"where {names[later]} follows {names[earlier]}. Predictions will keep to the scheme."
    )
