"""`html`: documents with their mentions, in a page that works offline.

Text travels as JSON, and the page's script puts it in as text, never as markup.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from corefkit.document import Chain, Document
from corefkit.formats.views.viewer.numbering import View, numbered
from corefkit.formats.views.viewer.shown import Pane, Shown

__all__ = ["POLICY", "Pane", "Shown", "asset", "book", "link", "page", "widget", "write"]

# Nothing may be fetched, whatever a document holds.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def widget(documents: Iterable[Shown]) -> str:
    """Markup that `viewer.js` and `viewer.css` bring to life. Each document numbers its own."""
    return _markup(
        (each, {title: numbered(each, panes) for title, panes in each.views.items()})
        for each in map(Shown.spaced, documents)
    )


def book(chapters: Iterable[tuple[Document, Sequence[Chain]]], names: Sequence[str]) -> str:
    """Make a widget for entities that run through several documents.

    Each chapter comes with the mentions in it of each of `names`, in that order.
    """
    views = (
        (Shown.of(chapter, {}), {"": View([Pane.of("", entities, (), {})], [])})
        for chapter, entities in chapters
    )
    return _markup(views, names)


def link(entity: int, document: int | None = None) -> str:
    """The URL fragment that selects an entity at its first mention. Both count from 1."""
    return f"#entity={entity}" if document is None else f"#document={document}&entity={entity}"


def page(title: str, body: str, style: str = "") -> str:
    """A whole page around `body`, which is markup and may hold a viewer."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>\n'
        f"<style>{asset('viewer.css')}{style}</style></head>\n"
        f"<body>{body}\n<script>{asset('viewer.js')}</script></body></html>\n"
    )


def write(documents: Iterable[Document]) -> Iterator[str]:
    shown = (
        Shown.of(each, {"": [Pane.of("", each.entities, each.non_referring, {})]})
        for each in documents
    )
    yield page("Entities", f'<main class="alone"><h1>Entities</h1>{widget(shown)}</main>')


def _markup(
    documents: Iterable[tuple[Shown, dict[str, View]]], names: Sequence[str] | None = None
) -> str:
    # A list of views keeps their order, which a JavaScript object would not for a name like "2".
    records = [each._asdict() | {"views": list(views.items())} for each, views in documents]
    data = json.dumps({"documents": records, "names": names}, separators=(",", ":"))
    data = data.replace("<", "\\u003c")
    return (
        '<div class="viewer"><noscript>The viewer needs JavaScript.</noscript>'
        f'<script type="application/json">{data}</script></div>'
    )
