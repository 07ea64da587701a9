"""The prose in Markdown and HTML, as tokens whose offsets index the marked-up text.

Code blocks, addresses, attributes and the like are no tokens, so nothing reads or rewrites them.
Code within a sentence is one token, with its delimiters.
"""

import html
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from html.parser import HTMLParser
from itertools import accumulate
from typing import Any

from corefkit.document import Document, Span
from corefkit.errors import unknown
from corefkit.languages.lists import word_set
from corefkit.text.tokeniser import tokens_at

_INLINE = word_set(  # any other element ends a sentence
    "a abbr b bdi bdo big br cite data del dfn em font i img ins label mark q s small span strike "
    "strong sub sup time u wbr"
)
_CODE = word_set("code kbd samp tt var")
_NO_PROSE = word_set("math pre script select style svg template textarea")
_PARAGRAPHS = word_set("p li td dd h1 h2 h3 h4 h5 h6")  # code that is left open ends with one
_INLINE_MARKDOWN = word_set("Emphasis Strong Strikethrough Link Image")
_NO_PROSE_MARKDOWN = word_set("CodeBlock HtmlBlock MetadataBlock Image")
_WORDED_LINKS = word_set("Inline Reference")  # in the others, the words are the address
_LINE_BREAK = "\u2028"  # after which a speaker may be named, but two end no sentence
_REFERENCE = re.compile(r"&(?:#\d{1,19}|#[xX][\da-fA-F]+|\w+);|[^&]+|&")
_TAG = re.compile(r"<(/?)(\w+)")
_WHOLE_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<[/!?]?([a-zA-Z]\w*+)[^<>]*+>", re.DOTALL)
_SIGN_OF_HTML = re.compile(r"&#?\w+;|</\w+>|<(?:p|br)\b", re.IGNORECASE)


class _Prose:
    """Gathers the prose of a text, and where each of its characters stands in that text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces: list[str] = []
        self._edges = array("q", [0])  # of the pieces, in the prose
        self._places = array("q")  # each piece's start and end in the text
        self._closed: tuple[str, int] | None = None  # the element that is no prose, and its start
        self._depth = 0

    def add(self, characters: str, start: int, end: int) -> None:
        """Add characters that are the text from `start` to `end`, or that stand for all of it."""
        if characters and not self._closed:
            self.pieces.append(characters)
            self._edges.append(self._edges[-1] + len(characters))
            self._places.extend((start, end))

    def place(self, character: int) -> tuple[int, int]:
        """Where a character of the prose stands in the text."""
        piece = bisect_right(self._edges, character) - 1
        start, end = self._places[2 * piece], self._places[2 * piece + 1]
        own = start + character - self._edges[piece]
        return (own, own + 1) if len(self.pieces[piece]) == end - start else (start, end)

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
        if self._closed and self._closed[0] in _CODE and name in _PARAGRAPHS:
            self.tag(self._closed[0], start, start, opens=False)
        if self._closed:
            closed, since = self._closed
            self._depth += (name == closed) * (1 if opens else -1)
            if self._depth:
                return
            self._closed = None
            if name in _CODE:
                self.add_code(since, end)
        elif name in ("br", "img"):
            self.add(_LINE_BREAK if name == "br" else " ", 0, 0)
        elif name not in _INLINE | _CODE:
            self.end_block()
        if opens and not self._closed and name in _CODE | _NO_PROSE:
            self._closed, self._depth = (name, start), 1


class _Html(HTMLParser):
    def __init__(self, prose: _Prose) -> None:
        super().__init__()
        self._prose, self._data = prose, -1  # where the character data in hand began
        self._lines = list(accumulate((len(n) + 1 for n in prose.text.split("\n")), initial=0))
        self.feed(re.sub(r"&#(?=\d{20})", "&_", prose.text))  # a number too long to convert
        self.close()
        self._end_data(len(prose.text))

    def _here(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_data(self, data: str) -> None:
        self._data = self._here() if self._data < 0 else self._data

    def _end_data(self, end: int) -> None:
        if self._data >= 0:
            for piece in _REFERENCE.finditer(self._prose.text, self._data, end):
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

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers take `<![...>` for a comment, where the standard library may raise an error."""
        return self.parse_bogus_comment(i, report)


def _markdown(prose: _Prose) -> None:
    from pyromark import Options, events_with_range

    options = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH
    options |= Options.ENABLE_TASKLISTS | Options.ENABLE_MATH | Options.ENABLE_GFM
    options |= Options.ENABLE_YAML_STYLE_METADATA_BLOCKS | Options.ENABLE_HEADING_ATTRIBUTES
    text = prose.text.encode(errors="replace").decode()  # the parser refuses a lone surrogate
    bytes_before = array("q", accumulate(map(len, map(str.encode, text)), initial=0))
    skipped = 0
    for event, place in events_with_range(text, options=options):
        kind, content = _unwrapped(event)
        start, end = (bisect_left(bytes_before, place[edge]) for edge in ("start", "end"))
        if skipped:
            skipped += (kind == "Start") - (kind == "End")
        elif kind in ("Start", "End"):
            element, details = _unwrapped(content)
            if element not in _INLINE_MARKDOWN:
                prose.leave_elements()  # as in a sentence that names <select>
                prose.end_block()
            is_link = kind == "Start" and element == "Link"
            is_address = is_link and _unwrapped(details["link_type"])[0] not in _WORDED_LINKS
            skipped = is_address or (kind == "Start" and element in _NO_PROSE_MARKDOWN)
            if is_address:
                prose.add_code(start, end)
        elif kind == "Text":
            prose.add_text(content, start, end)
        elif kind == "InlineMath" and _is_between_prices(text, start, end):
            prose.add(text[start:end], start, end)
        elif kind in ("Code", "InlineMath"):
            prose.add_code(start, end)
        elif kind == "InlineHtml" and (tag := _TAG.match(content)):
            if not content.endswith("/>") or tag[2].lower() in _INLINE:
                prose.tag(tag[2].lower(), start, end, opens=not tag[1])
        else:
            prose.add(_LINE_BREAK if kind.endswith("Break") else " ", 0, 0)


def _is_between_prices(text: str, start: int, end: int) -> bool:
    """Whether the dollar signs at these edges belong to numbers, as in `5$` or `US$7`."""
    return text[start - 1 : start].isdigit() or text[end : end + 1].isdigit()


def _unwrapped(event: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a name with its content."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


MARKUPS: dict[str, Callable[[_Prose], object]] = {"markdown": _markdown, "html": _Html}


def marked_up(text: str, markup: str, tokenise: Callable[[str], Document]) -> Document:
    if markup not in MARKUPS:
        raise unknown("markup", markup, MARKUPS)
    MARKUPS[markup](prose := _Prose(text))
    document, place = tokenise("".join(prose.pieces)), prose.place
    offsets = tuple(Span(place(start)[0], place(end - 1)[1]) for start, end in document.offsets)
    return replace(document, text=text, tokens=tokens_at(text, offsets), offsets=offsets)


def without_html(document: Document) -> Document:
    """The document with its page's tags gone and its references decoded, token for token."""
    if not (document.offsets and (page := document.text) and _SIGN_OF_HTML.search(page)):
        return document
    pieces, offsets, position, last = list[str](), [], 0, 0
    for token, (start, end) in zip(document.tokens, document.offsets, strict=True):
        gap, token = _plain_gap(page[last:start]), _plain(token) or token
        pieces += gap if last else gap.lstrip(), token
        position, last = position + len(pieces[-2]) + len(token), end
        offsets.append(Span(position - len(token), position))
    text = "".join(pieces)
    return replace(document, text=text, tokens=tokens_at(text, offsets), offsets=tuple(offsets))


def _plain_gap(gap: str) -> str:
    """What precedes the tag of a block, such as a script, is no prose."""
    tags = _WHOLE_TAG.finditer(gap) if "<" in gap else ()
    blocks = [tag for tag in tags if tag[1] and tag[1].lower() not in _INLINE | _CODE]
    return "\n\n" + _plain(gap[blocks[-1].end() :]).lstrip() if blocks else _plain(gap)


def _plain(text: str) -> str:
    text = _WHOLE_TAG.sub(lambda tag: "\n" * (tag[1] in ("br", "BR")), text)
    decoded = _REFERENCE.sub(lambda found: html.unescape(found[0]), text) if ";" in text else text
    return decoded.replace("\xa0", " ")
