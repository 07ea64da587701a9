"""The prose in Markdown and HTML, as tokens whose offsets index the marked-up text.

Code blocks, addresses, attributes and the like are no tokens, so nothing reads or rewrites them.
Code within a sentence is one token, with its delimiters.
"""

import html
import re
from collections.abc import Callable
from dataclasses import replace
from html.parser import HTMLParser
from itertools import accumulate
from typing import Any

from corefkit.document import Document, Span
from corefkit.errors import unknown
from corefkit.languages.language import word_set

_INLINE = word_set(  # any other element ends a sentence
    "a abbr b bdi bdo big br cite data del dfn em font i img ins label mark q s small span strike "
    "strong sub sup time u wbr"
)
_CODE = word_set("code kbd samp tt var")
_NO_PROSE = word_set("math pre script select style svg template textarea")
_INLINE_MARKDOWN = word_set("Emphasis Strong Strikethrough Link Image")
_NO_PROSE_MARKDOWN = word_set("CodeBlock HtmlBlock MetadataBlock Image")
_WORDED_LINKS = word_set("Inline Reference")  # in the others, the words are the address
_REFERENCE = re.compile(r"&(?:#\d+|#[xX][\da-fA-F]+|\w+);|[^&]+|&")
_TAG = re.compile(r"<(/?)(\w+)")


class _Prose:
    """Gathers the prose of a text, and where each of its characters stands in that text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.characters: list[str] = []
        self.places: list[tuple[int, int]] = []
        self._closed: tuple[str, int] | None = None  # the element that is no prose, and its start
        self._depth = 0

    def add(self, characters: str, start: int, end: int) -> None:
        """They are the text from `start` to `end`, or else they stand for all of it."""
        if not self._closed:
            is_verbatim = len(characters) == end - start
            self.characters += characters
            self.places += [
                (start + n, start + n + 1) if is_verbatim else (start, end)
                for n in range(len(characters))
            ]

    def add_text(self, characters: str, start: int, end: int) -> None:
        """A reference such as `&amp;` is one character, so that it falls in one token."""
        self.add(characters if len(characters) == end - start else characters[:1], start, end)

    def add_code(self, start: int, end: int) -> None:
        self.add("0", start, end)  # a number, which no tokeniser takes for an initial

    def end_block(self) -> None:
        self.add("\n\n", 0, 0)

    def leave_elements(self) -> None:
        self._closed = None

    def tag(self, name: str, start: int, end: int, *, opens: bool) -> None:
        if self._closed:
            closed, since = self._closed
            self._depth += (name == closed) * (1 if opens else -1)
            if self._depth:
                return
            self._closed = None
            if name in _CODE:
                self.add_code(since, end)
        elif name in ("br", "img"):
            self.add(" ", 0, 0)
        elif name not in _INLINE | _CODE:
            self.end_block()
        if opens and not self._closed and name in _CODE | _NO_PROSE:
            self._closed, self._depth = (name, start), 1


class _Html(HTMLParser):
    def __init__(self, prose: _Prose) -> None:
        super().__init__()
        self._prose, self._data = prose, -1  # where the character data in hand began
        self._lines = list(accumulate((len(n) + 1 for n in prose.text.split("\n")), initial=0))
        self.feed(prose.text)
        self.close()
        self._end_data(len(prose.text))

    def _here(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_data(self, data: str) -> None:
        self._data = self._here() if self._data < 0 else self._data

    def _end_data(self, end: int) -> None:
        for piece in (
            _REFERENCE.finditer(self._prose.text, self._data, end) if self._data >= 0 else ()
        ):
            self._prose.add_text(html.unescape(piece[0]), *piece.span())
        self._data = -1

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._end_data(start := self._here())
        self._prose.tag(tag, start, start, opens=True)

    def handle_endtag(self, tag: str) -> None:
        self._end_data(start := self._here())
        self._prose.tag(tag, start, self._prose.text.find(">", start) + 1, opens=False)

    def handle_comment(self, data: str) -> None:
        self._end_data(self._here())

    def handle_decl(self, decl: str) -> None:
        self._end_data(self._here())

    handle_pi, unknown_decl = handle_comment, handle_comment

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers take `<![...>` for a comment, where the standard library may raise an error."""
        return self.parse_bogus_comment(i, report)


def _markdown(prose: _Prose) -> None:
    from pyromark import Options, events_with_range

    options = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH
    options |= Options.ENABLE_TASKLISTS | Options.ENABLE_MATH | Options.ENABLE_GFM
    options |= Options.ENABLE_YAML_STYLE_METADATA_BLOCKS | Options.ENABLE_HEADING_ATTRIBUTES
    text = prose.text.encode(errors="replace").decode()  # the parser refuses a lone surrogate
    ends = accumulate((len(character.encode()) for character in text), initial=0)
    position_of, skipped = {byte: position for position, byte in enumerate(ends)}, 0
    for event, place in events_with_range(text, options=options):
        kind, content = _unwrapped(event)
        start, end = position_of[place["start"]], position_of[place["end"]]
        if skipped:
            skipped += (kind == "Start") - (kind == "End")
        elif kind in ("Start", "End"):
            element, details = _unwrapped(content)
            if element not in _INLINE_MARKDOWN:
                prose.leave_elements()  # as in a sentence that names <select>
                prose.end_block()
            is_address = (
                kind == "Start"
                and element == "Link"
                and (_unwrapped(details["link_type"])[0] not in _WORDED_LINKS)
            )
            skipped = is_address or (kind == "Start" and element in _NO_PROSE_MARKDOWN)
            if is_address:
                prose.add_code(start, end)
        elif kind == "Text":
            prose.add_text(content, start, end)
        elif kind == "InlineMath" and text[start - 1 : start].isdigit():  # prices, as in 5$
            prose.add(text[start:end], start, end)
        elif kind in ("Code", "InlineMath"):
            prose.add_code(start, end)
        elif kind == "InlineHtml" and (tag := _TAG.match(content)):
            if not content.endswith("/>") or tag[2].lower() in _INLINE:
                prose.tag(tag[2].lower(), start, end, opens=not tag[1])
        else:
            prose.add(" ", 0, 0)


def _unwrapped(event: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a name with its content."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


MARKUPS: dict[str, Callable[[_Prose], object]] = {"markdown": _markdown, "html": _Html}


def marked_up(text: str, markup: str, tokenise: Callable[[str], Document]) -> Document:
    if markup not in MARKUPS:
        raise unknown("markup", markup, MARKUPS)
    MARKUPS[markup](prose := _Prose(text))
    document, places = tokenise("".join(prose.characters)), prose.places
    offsets = tuple(Span(places[start][0], places[end - 1][1]) for start, end in document.offsets)
    tokens = tuple(text[start:end] for start, end in offsets)
    return replace(document, text=text, tokens=tokens, offsets=offsets)
