"""brat stand-off: `NAME.ann` annotates the characters of `NAME.txt`, which is kept exactly."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import quote, unquote

from corefkit.document import Document, Mention, Span
from corefkit.formats import linked
from corefkit.formats.assembly import Located
from corefkit.formats.attributes import OURS, spell_out
from corefkit.formats.characters import annotated
from corefkit.formats.flattening import flattened
from corefkit.formats.io.source_text import Source
from corefkit.formats.linked import COREFERENCE, MENTION, NON_REFERRING, Link, Unit
from corefkit.text import standoff

READER_KEYS = linked.READER_KEYS

_UNIT = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_OTHER = re.compile(r"([RAMEN*#]\S*)\s+(\S+)(.*)")
# brat ends a line wherever str.splitlines does, and wants a mention's words quoted on one.
_FRAGMENT = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")

_ENTITY_TYPES = (  # CorefUD's and GUM's
    "person", "place", "organization", "animal", "plant", "object", "substance", "time", "number",
    "abstract", "event", "other",
)  # fmt: skip
CONFIGURATION = {
    "annotation.conf": "\n".join(["[entities]", MENTION, NON_REFERRING, *_ENTITY_TYPES])
    + f"\n\n[relations]\n{COREFERENCE}\tArg1:<ENTITY>, Arg2:<ENTITY>\n"
    "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n\n[events]\n\n[attributes]\n"
    f"nonref\tArg:{NON_REFERRING}, "
    "Value:expletive|predicate|quantifier|coordination|idiom|incomplete|unknown\n"
    + "".join(
        f"{name}\tArg:<ENTITY>, Value:{'|'.join(values)}\n" for name, (_, values) in OURS.items()
    )
}


def recognise(head: str) -> bool:
    return bool(re.search(r"^T\d+\t\S+ \d+ \d+[\t;]", head, re.MULTILINE))


def read(source: Source) -> Located:
    units, links = _parse(source)
    text = source.companion("text", f"{source.file.stem}.txt").text
    yield 1, annotated(text, linked.marks(units, links, source), source)


def _parse(source: Source) -> tuple[dict[str, Unit], list[Link]]:
    units: dict[str, Unit] = {}
    others = []
    for line, text in enumerate(source.lines, 1):
        if (unit := _UNIT.fullmatch(text.strip())) and unit[1] not in units:
            ranges = [Span(*map(int, each.split())) for each in unit[3].split(";")]
            units[unit[1]] = Unit(unit[2], ranges, unit[4] or "", line, {})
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
                fix = "Define it, or remove this line."
                raise source.error(line, f"{stranger} is not defined.", fix)
            if name[0] in "R*" and units.keys() >= set(ids):
                links.append(Link(kind, ids, line, is_presumed=name == "*"))
            elif name[0] in "R*":
                source.warn_of([line], "relation", "with an event left out")
            elif ids[0] in units:
                units[ids[0]].features[kind] = unquote(arguments[1]) if arguments[1:] else "true"
    ends = {each for link in links for each in link.ends}
    for _, name, kind, _ in others:
        if name[0] == "E" and (trigger := kind.rpartition(":")[2]) not in ends:
            units.pop(trigger, None)  # an event's trigger is not a mention
    return units, links


def write(document: Document) -> dict[str, str]:
    document = standoff.with_text(flattened(document, gaps=True))
    return {".ann": "".join(line + "\n" for line in _lines(document)), ".txt": document.text or ""}


def _lines(document: Document) -> Iterator[str]:
    text, markables = document.text or "", document.markables
    ids = {mention.extent: f"T{number}" for number, mention in enumerate(markables, 1)}
    attributes = []
    for mention in markables:
        ranges = standoff.characters(document, mention)
        pieces = [found.span() for each in ranges for found in _FRAGMENT.finditer(text, *each)]
        offsets = ";".join(f"{start} {end}" for start, end in pieces or [(0, 0)])
        kind, values = _described(mention)
        yield f"{ids[mention.extent]}\t{kind} {offsets}\t{' '.join(text[a:b] for a, b in pieces)}"
        for name, value in values.items():
            attributes.append(f"{name} {ids[mention.extent]} {quote(value, errors='replace')}")
    yield from (f"A{number}\t{each}" for number, each in enumerate(attributes, 1))
    links = (pair for entity in document.entities for pair in pairwise(entity))
    for number, (earlier, later) in enumerate(links, 1):
        yield f"R{number}\t{COREFERENCE} Arg1:{ids[later.extent]} Arg2:{ids[earlier.extent]}"


def _described(mention: Mention) -> tuple[str, dict[str, str]]:
    """Its brat type and attributes. An entity type that cannot be the former is among those."""
    values, kind = spell_out(mention.attributes), MENTION
    entity_type = mention.extra.get("etype", "")
    if mention.non_referring_type:
        values["nonref"], kind = mention.non_referring_type, NON_REFERRING
    elif re.fullmatch(r"[\w-]+", entity_type) and linked.is_entity_type(entity_type):
        return entity_type, values
    return kind, values | ({"etype": entity_type} if entity_type else {})
