"""Split antecedents and bridging in a JSON Lines record.

Other tools read and edit dali's outer key `split_antecedents`, so that decides what they are. The
key `corefkit` has them exactly, and has bridging.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from corefkit._util import MismatchError, from_json
from corefkit.document import Bridge, Document, Entity, Mention, NodeId, Span, SplitAntecedent
from corefkit.formats.assembly import warn_of_loose_links
from corefkit.formats.entity_links import BRIDGE, SPLIT, EntityLink, parse_links, with_links
from corefkit.formats.io.source_text import Source

DALI_KEY = "split_antecedents"

_Pair = tuple[tuple[int, int], tuple[int, int]]  # an anaphor and an antecedent, both inclusive


class _End(NamedTuple):
    spans: tuple[Span, ...]
    empty_nodes: tuple[NodeId, ...] = ()


class StoredLink(NamedTuple):
    anaphor: _End
    antecedent: _End
    relation: str | None = None

    @property
    def ends(self) -> tuple[Mention, Mention]:
        return Mention(*self.anaphor), Mention(*self.antecedent)


def outer_span(mention: Mention, size: int) -> tuple[int, int]:
    """The inclusive hull. A zero has none, and stands on the token before it."""
    if mention.is_zero:
        return (token := min(max(mention.start - 1, 0), size - 1)), token
    return mention.start, mention.end - 1


def stored_splits(document: Document) -> tuple[StoredLink, ...]:
    return tuple(
        StoredLink(_End(*anaphor.extent), _End(*antecedent.extent))
        for anaphor, antecedents in document.split_antecedents
        for antecedent in antecedents
    )


def stored_bridges(document: Document) -> tuple[StoredLink, ...]:
    return tuple(
        StoredLink(_End(*anaphor.extent), _End(*antecedent.extent), relation)
        for anaphor, antecedent, relation in document.bridging
    )


def outer_fields(document: Document) -> dict[str, object]:
    """The user's own fields, and dali's key. A field of that name that says otherwise is kept."""
    fields = dict(document.fields)
    if pairs := _pairs(stored_splits(document), len(document.tokens)):
        if DALI_KEY in fields and set(_as_pairs(fields[DALI_KEY])) != set(pairs):
            fields[f"{DALI_KEY}_"] = fields[DALI_KEY]
        fields[DALI_KEY] = pairs
    return fields


def _pairs(links: Iterable[StoredLink], size: int) -> list[_Pair]:
    return [(outer_span(a, size), outer_span(b, size)) for a, b in (link.ends for link in links)]


def _as_pairs(value: object) -> list[_Pair]:
    """Read dali's pairs. A value of any other shape is the user's own, and gives none."""
    try:
        return from_json(list[_Pair], value, DALI_KEY)
    except MismatchError:
        return []


def read_links(
    document: Document,
    splits: Sequence[StoredLink],
    bridges: Sequence[StoredLink],
    line: int,
    source: Source,
) -> Document:
    """`document` has the record's other keys in its `fields`, dali's among them."""
    size, fields = len(document.tokens), dict(document.fields)
    pairs = _as_pairs(fields[DALI_KEY]) if DALI_KEY in fields else []
    if not pairs and not bridges:
        return _with_links_of_0_1(document)
    if splits and pairs == _pairs(splits, size):
        ends = [link.ends for link in splits]
        del fields[DALI_KEY]
    else:
        # Of the mentions with one outer span, the plain one comes last and wins.
        ordered = sorted(document.markables, key=lambda m: (not m.empty_nodes, -len(m.spans)))
        at = {outer_span(mention, size): mention for mention in ordered}
        ends = [(at[a], at[b]) for a, b in pairs if a in at and b in at]
        warn_of_loose_links([line] * (len(pairs) - len(ends)), source)
    return replace(
        document,
        fields=fields,
        split_antecedents=tuple(SplitAntecedent(a, (b,)) for a, b in ends),
        bridging=tuple(Bridge(*link.ends, link.relation) for link in bridges),
    )


def _with_links_of_0_1(document: Document) -> Document:
    """Release 0.1 kept CorefUD's notation in the anaphor's `extra`."""
    if not any(BRIDGE in m.extra or SPLIT in m.extra for e in document.entities for m in e):
        return document
    named = {m.extra["eid"]: e for e in document.entities for m in e if "eid" in m.extra}
    found: list[tuple[Mention, EntityLink]] = []

    def without_links(mention: Mention) -> Mention:
        extra = dict(mention.extra)
        for key in extra.keys() & {BRIDGE, SPLIT}:
            links = parse_links(key, extra[key])
            known = [link for link in links if link.anaphor and link.antecedent in named]
            found.extend((mention, link) for link in known)
            if len(known) == len(links):
                del extra[key]
        return replace(mention, extra=extra)

    entities = tuple(Entity(map(without_links, entity)) for entity in document.entities)
    return with_links(replace(document, entities=entities), found, named)
