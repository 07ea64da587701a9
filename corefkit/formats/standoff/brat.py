"""brat stand-off: `NAME.ann` annotates the characters of `NAME.txt`, which is kept exactly."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from corefkit.document import Document, Mention, Span
from corefkit.formats.assembly import Located, Markable, assemble, closure, identity_types
from corefkit.formats.attributes import OURS, TYPED, sort_out, spell_out
from corefkit.formats.flattening import flattened
from corefkit.formats.io.source_text import Source
from corefkit.text import standoff

READER_KEYS = ("mentions", "relations", "non_referring")

_UNIT = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_OTHER = re.compile(r"([RAMEN*#]\S*)\s+(\S+)(.*)")
_NON_REFERRING = re.compile(r"non.?ref|explet|pleonas", re.IGNORECASE)

CONFIGURATION = {
    "annotation.conf": "[entities]\nMention\nNonReferring\n\n"
    "[relations]\nCoreference\tArg1:Mention, Arg2:Mention\n"
    "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n\n[events]\n\n[attributes]\n"
    "nonref\tArg:NonReferring, "
    "Value:expletive|predicate|quantifier|coordination|idiom|incomplete|unknown\n"
    + "".join(
        f"{name}\tArg:<ENTITY>, Value:{'|'.join(values)}\n" for name, (_, values) in OURS.items()
    )
}


class _Unit(NamedTuple):
    type: str
    ranges: list[Span]
    quoted: str
    line: int
    features: dict[str, str]


def recognise(head: str) -> bool:
    return bool(re.search(r"^T\d+\t\S+ \d+ \d+[\t;]", head, re.MULTILINE))


def read(source: Source) -> Located:
    units, links = _parse(source)
    text = source.companion("text", f"{source.file.stem}.txt").text
    wanted = source.names("mentions", (unit.type for unit in units.values()))
    if units and wanted is not None and not any(unit.type in wanted for unit in units.values()):
        raise source.unrecognised("mention", "mentions", (unit.type for unit in units.values()))
    identity = identity_types(
        {kind for kind, _, _ in links},
        source,
        {kind for kind, _, equivalence in links if equivalence},
    )
    entity_of = closure(ids for kind, ids, _ in links if kind in identity)
    kept = [*(wanted or ()), *(source.names("non_referring") or ())]
    units = _located(
        {k: u for k, u in units.items() if wanted is None or u.type in kept}, text, source
    )
    ranges = (each for unit in units.values() for each in unit.ranges)
    document = standoff.tokenised(text, ranges, source.text_language(), source.name)

    markables, blank = [], []
    for name, unit in units.items():
        spans = tuple(standoff.covering(document.offsets, each) for each in unit.ranges)
        if any(start < end for start, end in spans):
            markables.append(
                Markable(entity_of.get(name, name), _mention(unit, spans, source), unit.line)
            )
        else:
            blank.append(unit.line)
    source.warn_of(blank, "mention", "with no word left out")
    entities, non_referring = assemble(markables, source)
    yield 1, replace(document, entities=entities, non_referring=non_referring)


def _parse(source: Source) -> tuple[dict[str, _Unit], list[tuple[str, list[str], bool]]]:
    """The mentions, and each link's type, its ends, and whether it is an equivalence."""
    units: dict[str, _Unit] = {}
    others = []
    for line, text in enumerate(source.lines, 1):
        if (unit := _UNIT.fullmatch(text.strip())) and unit[1] not in units:
            ranges = [Span(*map(int, each.split())) for each in unit[3].split(";")]
            units[unit[1]] = _Unit(unit[2], ranges, unit[4] or "", line, {})
        elif text.startswith(("MENTION\t", "COREF\t")):
            cause = "this is LitBank's own .ann format, not brat's."
            raise source.error(line, cause, "Read LitBank's conll folder instead.")
        elif other := _OTHER.fullmatch(text.strip()):
            others.append((line, other[1], other[2], other[3].split()))
        elif text.strip():
            cause = (
                f"{unit[1]} is defined twice." if unit else "this line is not a brat annotation."
            )
            raise source.error(line, cause, 'A mention looks like "T1<tab>PER 0 3<tab>Ida".')
    known = {*units, *(name for _, name, _, _ in others)}
    links = []
    for line, name, kind, arguments in others:
        if name[0] in "R*AM" and arguments:
            ids = [each.rpartition(":")[2] for each in arguments[: 1 if name[0] in "AM" else None]]
            if stranger := next((each for each in ids if each not in known), None):
                raise source.error(
                    line, f"{stranger} is not defined.", "Define it, or remove this line."
                )
            if name[0] in "R*" and units.keys() >= set(ids):
                links.append((kind, ids, name == "*"))
            elif name[0] in "AM" and ids[0] in units:
                units[ids[0]].features[kind] = unquote(arguments[1]) if arguments[1:] else "true"
    linked = {each for _, ids, _ in links for each in ids}
    for _, name, kind, _ in others:
        if name[0] == "E" and (trigger := kind.rpartition(":")[2]) not in linked:
            units.pop(trigger, None)  # an event's trigger is not a mention
    return units, links


def _located(units: dict[str, _Unit], text: str, source: Source) -> dict[str, _Unit]:
    """Offsets are trusted, unless the quotations show that the text's line ends have changed."""

    def moved(place: Callable[[int], int]) -> dict[str, _Unit]:
        return {
            k: u._replace(ranges=[Span(*map(place, r)) for r in u.ranges]) for k, u in units.items()
        }

    def misquoted(reading: dict[str, _Unit]) -> list[int]:
        return [
            unit.line
            for unit in reading.values()
            if unit.quoted
            and " ".join(text[a:b] for a, b in unit.ranges).split() != unit.quoted.split()
        ]

    best = units
    if misquoted(units):
        # Where each character now stands, if it was counted with LF, with CRLF, or after a BOM.
        as_lf = [n for n in range(len(text) + 1) if text[n - 1 : n + 1] != "\r\n"]
        as_crlf = [n for n, c in enumerate(text + " ") for _ in range(1 + (c == "\n"))]
        places = (
            lambda n, t=table: t[n] if n < len(t) else n
            for table in (as_lf, as_crlf, [0, *range(len(text) + 1)])
        )
        best = min([units, *map(moved, places)], key=lambda reading: len(misquoted(reading)))
    for unit in best.values():
        if any(not start <= end <= len(text) for start, end in unit.ranges):
            cause = f"these offsets do not fit the {len(text):,} characters of the text."
            raise source.error(unit.line, cause, "Restore the .txt file that was annotated.")
    source.warn_of(
        misquoted(best), "mention", "quoted otherwise than the text has it (the offsets are used)"
    )
    return best


def _mention(unit: _Unit, spans: tuple[Span, ...], source: Source) -> Mention:
    flags = [
        name for name, value in unit.features.items() if value.lower() not in ("false", "no", "0")
    ]
    present = [unit.type, *flags, *(f"{name}:{value}" for name, value in unit.features.items())]
    named = source.names("non_referring", present)
    usual = [label for label in (unit.type, *flags) if _NON_REFERRING.match(label)]
    labels = (
        usual
        if named is None
        else [label.rpartition(":")[2] for label in present if label in named]
    )
    features = dict(unit.features)
    kind = features.pop("nonref", None) or (labels[0].lower() if labels else None)
    attributes, extra = sort_out({name.lower(): value for name, value in features.items()}, TYPED)
    if not labels and unit.type != "Mention":
        extra["etype"] = unit.type
    kind = "unknown" if kind and kind.startswith("non") else kind
    return Mention(
        spans, non_referring_type=kind if labels else None, attributes=attributes, extra=extra
    )


def write(document: Document) -> dict[str, str]:
    document = standoff.with_text(flattened(document, gaps=True))
    return {".ann": "".join(line + "\n" for line in _lines(document)), ".txt": document.text or ""}


def _lines(document: Document) -> Iterator[str]:
    text, markables = document.text or "", document.markables
    ids = {mention.extent: f"T{number}" for number, mention in enumerate(markables, 1)}
    attributes = []
    for mention in markables:
        ranges, kind = standoff.characters(document, mention), mention.non_referring_type
        offsets = ";".join(f"{start} {end}" for start, end in ranges)
        quoted = re.sub(r"\s", " ", " ".join(text[start:end] for start, end in ranges))
        yield f"{ids[mention.extent]}\t{'NonReferring' if kind else 'Mention'} {offsets}\t{quoted}"
        values = spell_out(mention.attributes) | ({"nonref": kind} if kind else {})
        attributes += [
            f"{name} {ids[mention.extent]} {quote(value)}" for name, value in values.items()
        ]
    yield from (f"A{number}\t{each}" for number, each in enumerate(attributes, 1))
    links = (pair for entity in document.entities for pair in pairwise(entity))
    for number, (earlier, later) in enumerate(links, 1):
        yield f"R{number}\tCoreference Arg1:{ids[later.extent]} Arg2:{ids[earlier.extent]}"
