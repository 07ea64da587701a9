"""Glozz: `NAME.aa` annotates the characters of `NAME.ac`.

In ANCOR the text is Transcriber XML, and offsets count its markup. It is scanned, not parsed, since
some files are not well-formed. Turns serve as sentences. A schema is either a chain, as in
Democrat, or a discontinuous mention, as in ANCOR.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from corefkit.document import Document, Mention, Span, cut_at
from corefkit.formats.assembly import Located, Markable, assemble, closure, identity_types
from corefkit.formats.attributes import ANCOR, sort_out
from corefkit.formats.io.source_text import Source
from corefkit.formats.standoff import xml
from corefkit.text import standoff
from corefkit.text.tokeniser import tokenise

READER_KEYS = ("mentions", "relations", "chains")

_MENTIONS = ("N", "PR", "MENTION")
_CHAINS = ("CHAINE", "CHAIN")
_ANCOR_IDENTITY = ("DIRECTE", "INDIRECTE")
_MARKUP = re.compile(r"<[^<>]*>|&#?\w{1,8};")
_TRANSCRIPT = re.compile(r"</?(Trans|Turn|Sync)\b")
_CARRIED = ("GP", "GEN_REF", "REF")


class _Item(NamedTuple):
    """A unit, relation or schema."""

    type: str
    features: dict[str, str]
    parts: list[str]
    line: int
    element: xml.Element


def recognise(head: str) -> bool:
    if head.lstrip().startswith("<") and _TRANSCRIPT.search(head):
        return True
    return "<annotations" in head and ("<characterisation" in head or "corpusHashcode" in head)


def read(source: Source) -> Located:
    stem = source.file.stem
    if _TRANSCRIPT.search(source.text) or source.file.relative.suffix.lower() == ".ac":
        text = source
        source = text.companion("annotation", f"{stem}.aa", f"../aa_fichiers/{stem}.aa")
    else:
        text = source.companion("text", f"{stem}.ac", f"../ac_fichiers/{stem}.ac")
    document, offsets = _tokens(text)
    markables = _markables(xml.parse(source), offsets, len(text.text), source)
    entities, non_referring = assemble(markables, source)
    yield 1, replace(document, entities=entities, non_referring=non_referring)


def _tokens(source: Source) -> tuple[Document, list[Span]]:
    """The document, and each token's characters in the file."""
    if not _TRANSCRIPT.search(source.text):
        document = tokenise(source.text, source.text_language(), source.name)
        return document, list(document.offsets)
    plain, origins, turns = _scan(source.text)
    document = tokenise(plain, source.text_language("fr"), source.name)
    starts = [standoff.covering(document.offsets, Span(at, len(plain))).start for at in turns]
    speakers: list[str | None] = [None] * min([*starts, len(document.tokens)])
    for speaker, end in zip(turns.values(), [*starts[1:], len(document.tokens)], strict=False):
        speakers += [speaker] * (end - len(speakers))
    sentences = tuple(cut_at(starts, len(document.tokens)))
    offsets = [Span(origins[start], origins[end]) for start, end in document.offsets]
    spoken = replace(document, sentences=sentences, speakers=tuple(speakers), text=None, offsets=())
    return spoken, offsets


def _scan(text: str) -> tuple[str, list[int], dict[int, str | None]]:
    """The words with a space for each tag, where each character came from, and who speaks where."""
    pieces: list[str] = []
    origins: list[int] = []
    turns: dict[int, str | None] = {}
    present: list[str] = []
    done = 0
    for markup in _MARKUP.finditer(text):
        tag = markup[0]
        plain = " " if tag[0] == "<" else html.unescape(tag)
        pieces += [text[done : markup.start()], plain]
        origins += [*range(done, markup.start()), *[markup.start()] * len(plain)]
        done = markup.end()
        if re.match(r"<Turn\b", tag):
            named = re.search(r'speaker="([^"]*)"', tag)
            present = named[1].split() if named else []
            turns[len(origins)] = present[0] if present else None
        elif who := re.match(r'<Who\b[^>]*nb="(\d{1,3})"', tag):
            turns[len(origins)] = dict(enumerate(present, 1)).get(int(who[1]))
    return "".join(pieces) + text[done:], [*origins, *range(done, len(text) + 1)], turns


def _items(root: xml.Element, tag: str) -> dict[str, _Item]:
    items = {}
    for element in root.iter(tag):
        features = {f.get("name", ""): (f.text or "").strip() for f in element.iter("feature")}
        parts = [e.get("id", "") for e in element.iter("term", "embedded-unit", "embedded-schema")]
        kind = (element.findtext("characterisation/type") or "").strip()
        items[element.get("id", "")] = _Item(kind, features, parts, element.sourceline, element)
    return items


def _markables(
    root: xml.Element, offsets: list[Span], length: int, source: Source
) -> Iterator[Markable]:
    units = {name: item for name, item in _items(root, "unit").items() if item.type != "paragraph"}
    schemas, relations = _items(root, "schema"), _items(root, "relation")
    unit_types = [item.type for item in units.values()]
    wanted = source.names("mentions", unit_types) or _MENTIONS
    chain_types = source.names("chains", (item.type for item in schemas.values())) or _CHAINS
    typed = {name: item for name, item in units.items() if item.type in wanted}
    if units and not typed:
        raise source.unrecognised("mention", "mentions", unit_types)
    for item in units.values():
        if item.type not in (*wanted, "NULL") and source.names("mentions") is None:
            what = f"of type {item.type} left out (see --reader mentions)"
            source.warn_of([item.line], "unit", what)
    placed = [(item.type, item.line) for item in relations.values()]
    identity = identity_types(placed, source, _ANCOR_IDENTITY)
    links = [item.parts for item in relations.values() if item.type in identity]
    links += [[name, *item.parts] for name, item in schemas.items() if item.type in chain_types]
    entity_of = closure(filter(None, links))
    if not links and (others := {item.type for item in schemas.values()} - {"default"}):
        raise source.unrecognised("chain", "chains", others)

    spans = {
        name: standoff.covering(offsets, _characters(item.element, length, source))
        for name, item in units.items()
    }
    candidates = [(name, item, [name]) for name, item in typed.items()]
    for name, schema in schemas.items():
        parts = sorted((part for part in schema.parts if part in units), key=spans.__getitem__)
        if schema.type not in chain_types and (heads := [typed[p] for p in parts if p in typed]):
            candidates.append((name, heads[0]._replace(line=schema.line), parts))
    blank = []
    for name, item, parts in candidates:
        if any(spans[part].start < spans[part].end for part in parts):
            mention = _mention(item, tuple(spans[part] for part in parts))
            yield Markable(entity_of.get(name, name), mention, item.line)
        else:
            blank.append(item.line)
    source.warn_of(blank, "mention", "with no word left out")


def _characters(unit: xml.Element, length: int, source: Source) -> Span:
    edges = [unit.find(f"positioning/{edge}/singlePosition") for edge in ("start", "end")]
    indices = ["" if edge is None else edge.get("index", "") for edge in edges]
    if not all(re.fullmatch(r"[0-9]{1,12}", index) and int(index) <= length for index in indices):
        cause = f"this unit has no start and end within the {length:,} characters of the text."
        raise source.error(unit.sourceline, cause, "Restore the .ac file that was annotated.")
    return Span(*sorted(map(int, indices)))


def _mention(item: _Item, spans: tuple[Span, ...]) -> Mention:
    attributes, rest = sort_out(item.features | {"type": item.type}, ANCOR)
    kind = "expletive" if attributes.definiteness == "expletive" else None
    extra = {key: rest[key] for key in _CARRIED if key in rest}
    return Mention(spans, non_referring_type=kind, attributes=attributes, extra=extra)
