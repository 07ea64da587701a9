"""`html`: documents with their mentions, in a page that works offline.

Text travels as JSON, and the page's script puts it in as text, never as markup.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from corefkit.document import Chain, Document, Extent, Mention

# Nothing may be fetched, whatever a document holds.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Pane(NamedTuple):
    """One annotation of a text. A mention is its spans, its entity or -1, and a remark."""

    title: str
    mentions: list[tuple[list[tuple[int, int]], int, str]]

    @classmethod
    def of(
        cls,
        title: str,
        entities: Sequence[Chain],
        non_referring: Sequence[Mention],
        remarks: Mapping[Extent, str],
    ) -> "Pane":
        numbered = [*enumerate(entities), (-1, non_referring)]
        return cls(
            title,
            [
                ([*m.spans], number, remarks.get(m.extent) or m.non_referring_type or "")
                for number, group in numbered
                for m in group
            ],
        )


class Shown(NamedTuple):
    name: str
    tokens: list[str]
    lines: list[tuple[int, str]]  # each sentence's or turn's first token, and any new speaker
    views: dict[str, list[Pane]]  # a reader chooses one, and sees its panes side by side

    @classmethod
    def of(cls, document: Document, views: dict[str, list[Pane]]) -> "Shown":
        turns = {
            start: document.speakers[start] or ""
            for start, _ in document.turns
            if document.speakers
        }
        starts = sorted({*turns, *(start for start, _ in document.sentences)})
        lines = [(start, turns.get(start, "")) for start in starts]
        return cls(document.name, list(document.tokens), lines, views)


def asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def widget(documents: Iterable[Shown]) -> str:
    """Markup that `viewer.js` and `viewer.css` bring to life."""
    value: Any = [each._asdict() for each in documents]
    data = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<div class="viewer"><script type="application/json">{data}</script></div>'


def write(documents: Iterable[Document]) -> Iterator[str]:
    shown = (
        Shown.of(each, {"": [Pane.of("", each.entities, each.non_referring, {})]})
        for each in documents
    )
    yield (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,"><title>Entities</title>\n'
        f"<style>{asset('viewer.css')}</style>"
        f"</head>\n<body><h1>Entities</h1>\n{widget(shown)}\n"
        f"<noscript>This page needs JavaScript.</noscript>\n"
        f"<script>{asset('viewer.js')}</script></body></html>\n"
    )
