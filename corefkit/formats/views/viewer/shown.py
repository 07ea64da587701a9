"""A document as the viewer takes it. `bench` stores these, so add fields last, with defaults."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from corefkit.document import Chain, Document, Extent, Mention
from corefkit.formats.views.viewer.spacing import gaps_of, guessed_gaps
from corefkit.languages import OTHER_LANGUAGE

Spans = tuple[tuple[int, int], ...]
NON_REFERRING = -1


class Pane(NamedTuple):
    """One annotation of a text. A mention is its spans, its entity or -1, and a remark."""

    title: str
    mentions: list[tuple[Spans, int, str]]

    @classmethod
    def of(
        cls,
        title: str,
        entities: Sequence[Chain],
        non_referring: Sequence[Mention],
        remarks: Mapping[Extent, str],
    ) -> "Pane":
        mentions: list[tuple[Spans, int, str]] = [
            (m.spans, number, remarks.get(m.extent) or m.non_referring_type or "")
            for number, group in [*enumerate(entities), (NON_REFERRING, non_referring)]
            for m in group
        ]
        return cls(title, mentions)

    def cut(self, length: int) -> "Pane":
        kept = [
            (tuple((a, min(b, length)) for a, b in spans if a < length), entity, remark)
            for spans, entity, remark in self.mentions
            if spans[0][0] < length
        ]
        return self._replace(mentions=kept)


class Shown(NamedTuple):
    name: str
    tokens: list[str]
    lines: list[tuple[int, str]]  # each sentence's or turn's first token, and any new speaker
    views: dict[str, list[Pane]]  # a reader chooses one, and sees its panes side by side
    gaps: tuple[str, ...] = ()  # the text before each token, and then after the last
    language: str = ""
    is_cut: bool = False  # whether the document goes on after these tokens

    @classmethod
    def of(cls, document: Document, views: dict[str, list[Pane]]) -> "Shown":
        gaps = gaps_of(document)
        speakers = {
            start: name if name and name not in gaps[start] else ""  # the text may have its label
            for start, _ in (document.turns if document.speakers else ())
            for name in [document.speakers[start]]
        }
        starts = sorted({*speakers, *(start for start, _ in document.sentences)})
        lines = [(start, speakers.get(start, "")) for start in starts]
        language = "" if document.language in (None, OTHER_LANGUAGE) else str(document.language)
        return cls(document.name, list(document.tokens), lines, views, tuple(gaps), language)

    def spaced(self) -> "Shown":
        """Guess its gaps if it has none, as in what release 0.1 stored."""
        starts = {start for start, _ in self.lines}
        return self._replace(gaps=self.gaps or tuple(guessed_gaps(self.tokens, starts, None)))

    def cut(self, length: int) -> "Shown":
        """Its first `length` tokens."""
        if len(self.tokens) <= length:
            return self
        return self._replace(
            tokens=self.tokens[:length],
            lines=[line for line in self.lines if line[0] < length],
            views={name: [p.cut(length) for p in panes] for name, panes in self.views.items()},
            gaps=(*self.gaps[:length], ""),
            is_cut=True,
        )

    def text_of(self, spans: Spans) -> str:
        pieces = (
            (self.gaps[token] if token > start else " ") + self.tokens[token]
            for start, end in spans
            for token in range(start, min(end, len(self.tokens)))
        )
        return " ".join("".join(pieces).split())
