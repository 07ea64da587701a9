"""A document in pieces that stand alone, each with the names that it would otherwise lose."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from corefkit.document import Document, Mention, Span
from corefkit.errors import CorefkitError
from corefkit.postprocess.participants import people_of
from corefkit.rewriting.glosses import NamedEntity, named_mentions
from corefkit.rewriting.pronouns import changed
from corefkit.rewriting.resolving import edits_by, resolver_of
from corefkit.text.standoff import with_text

CHUNK_SIZE = 1000  # characters

_REST_OF_WORD = re.compile(r"(?:['’]?\w)+")  # as in I'm, or the firm's
_SEPARATOR = re.compile(r"\W*")  # which a splitter may drop, as it may a line of dashes
_MARKUP = re.compile(r"<[^<>]*>|\]\([^()]*\)")  # a tag, or the address of a Markdown link

Splitter = Callable[[str], Iterable[str]]


class Chunk(NamedTuple):
    """A piece of a document. `text` is its characters from `start` up to `end`, unchanged."""

    text: str
    start: int
    end: int
    resolved: str  # with names for pronouns, and after descriptions whose name lies outside
    entities: tuple[NamedEntity, ...]  # those that `resolved` names, in order


def chunks(
    document: Document, splitter: Splitter | int = CHUNK_SIZE, min_probability: float | None = None
) -> list[Chunk]:
    """Cut the document's text with a splitter, or into pieces of at most that many characters."""
    return [chunk for chunk, _ in annotated_chunks(document, splitter, min_probability)]


def annotated_chunks(
    document: Document, splitter: Splitter | int, min_probability: float | None
) -> Iterator[tuple[Chunk, list[tuple[Mention, str]]]]:
    """Give each chunk with the mentions that gained a proper name there, and those names."""
    document = with_text(document)
    text, offsets = document.text or "", document.offsets
    resolver = resolver_of(document, min_probability)
    edits, mentions = edits_by(resolver, document), named_mentions(resolver, people_of(document))
    starts = [offsets[each.mention.start].start for each in mentions]
    for part in _pieces(document, splitter):
        low, high = (bisect_left(edits, at, key=lambda edit: edit.start) for at in part)
        changes = [(Span(a, b), new) for a, b, new, _ in edits[low:high] if b <= part.end]
        low, high = (bisect_left(starts, at) for at in part)
        own = [each for each in mentions[low:high] if offsets[each.mention.end - 1].end <= part.end]
        added = [each for each in own if _is_replaced(each.mention, offsets, changes)]
        original = text[part.start : part.end]
        met = {each.entity.name for each in (*added, *(each for each in own if each.has_name))}
        found = {each.entity.name for each in own if each.entity.name in original}
        met |= {name for name in found if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", original)}
        for each in own:
            if each.takes_name and each.entity.name not in met:
                met.add(each.entity.name)
                added.append(each)
                rest = _REST_OF_WORD.match(text, offsets[each.mention.end - 1].end, part.end)
                end = rest.end() if rest else offsets[each.mention.end - 1].end
                changes.append((Span(end, end), f" ({each.entity.name})"))
        entities = {each.entity.name: each.entity for each in own if each.entity.name in met}
        resolved = changed(text, part, sorted(changes))
        chunk = Chunk(original, *part, resolved, tuple(entities.values()))
        yield chunk, [(each.mention, each.entity.name) for each in added]


def _is_replaced(
    mention: Mention, offsets: Sequence[Span], changes: list[tuple[Span, str]]
) -> bool:
    end = offsets[mention.start].end
    after = bisect_left(changes, end, key=lambda change: change[0].start)
    return mention.end - mention.start == 1 and after > 0 and end <= changes[after - 1][0].end


def _for_splitting(document: Document) -> str:
    """Give a text of the same length, in which no *Mr.*, wrapped line or tag invites a cut."""
    text, offsets = document.text or "", document.offsets
    characters = list(text.encode(errors="replace").decode())  # it refuses a lone surrogate
    for start, end in document.sentences:
        for (first, last), following in pairwise(offsets[start:end]):
            if last - first > 1 and text[last - 1] == ".":
                characters[last - 1] = "_"
            if (gap := text[last : following.start]).isspace():
                characters[last : following.start] = " " * len(gap)
    for (_, last), (first, _) in pairwise([(0, 0), *offsets, (len(text), 0)]):
        for markup in _MARKUP.finditer(text, last, first):
            characters[markup.start() : markup.end()] = "_" * len(markup[0])
    return "".join(characters)


def _pieces(document: Document, splitter: Splitter | int) -> Iterator[Span]:
    """Find where each piece lies. Pieces may overlap, and splitters rejoin white space freely."""
    text = document.text or ""
    if isinstance(splitter, int):
        from semantic_text_splitter import TextSplitter

        if splitter < 1:
            raise CorefkitError(f"a chunk cannot have {splitter} characters.\nAsk for 1 or more.")
        found = TextSplitter(min(splitter, len(text) + 1)).chunk_indices(_for_splitting(document))
        yield from (Span(start, start + len(piece)) for start, piece in found)
        return
    places = [match.start() for match in re.finditer(r"\S", text)]
    squeezed, start, end = "".join(text.split()), 0, 0
    for piece in filter(None, ("".join(each.split()) for each in splitter(text))):
        gap = _SEPARATOR.match(squeezed, end)
        following = squeezed.find(piece, end, (gap.end() if gap else end) + len(piece))
        start = following if following >= 0 else squeezed.rfind(piece, start, end + len(piece))
        if start < 0 and (start := squeezed.find(piece, end)) < 0:
            raise CorefkitError(
                f'the splitter gave a piece that is not next in the text: "{piece[:40]}".\n'
                "Use one that only cuts, and keeps the order."
            )
        end = start + len(piece)
        yield Span(places[start], places[end - 1] + 1)
