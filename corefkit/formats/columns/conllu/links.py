"""Split antecedents and bridging in MISC, on the first row of the anaphor."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from corefkit.document import Document, Extent, Mention
from corefkit.formats.assembly import Markable, warn_of_loose_links
from corefkit.formats.columns.treebank import Row, escape, row_order
from corefkit.formats.entity_links import BRIDGE, SPLIT, EntityLink, with_links
from corefkit.formats.io.source_text import Source

# Before a key, this holds the links that CorefUD forbids, out of other tools' way.
_OTHER = "Other"
KEYS = {prefix + key: key for key in (BRIDGE, SPLIT) for prefix in ("", _OTHER)}


class Stated(NamedTuple):
    link: EntityLink
    row: int
    line: int


def first_row(mention: Mention) -> Row:
    rows: list[Row] = [*mention.empty_nodes, *([] if mention.is_zero else [mention.start])]
    return min(rows, key=row_order)


def read_links(
    document: Document,
    stated: Sequence[Stated],
    markables: Sequence[Markable],
    rows: Sequence[Row],
    source: Source,
) -> Document:
    """A link that is not where a mention of its entity starts goes to the last one that has."""
    kept = set(document.markables)
    named: dict[str, list[Mention]] = {}
    for label, mention, _ in markables:
        named.setdefault(str(label), []).append(mention)
    # A repeated span is another entity's by now, so it serves only where there is nothing else.
    named = {label: [m for m in group if m in kept] or group for label, group in named.items()}

    def anaphor(label: str, row: Row) -> Mention:
        begun = (m for m in named[label] if row_order(first_row(m)) <= row_order(row))
        return max(begun, key=lambda m: row_order(first_row(m)), default=named[label][0])

    links, loose = [], []
    for link, row, line in stated:
        if link.anaphor in named and link.antecedent in named:
            links.append((anaphor(link.anaphor, rows[row]), link))
        else:
            loose.append(line)
    warn_of_loose_links(loose, source)
    return with_links(document, links, named)


def link_items(document: Document, labels: Mapping[Extent, str]) -> Iterator[tuple[Row, str]]:
    """What to add to MISC, and where. `labels` has the id of each markable's entity."""
    listed: dict[tuple[Row, str], dict[str, None]] = {}
    for anaphor, key, text in (*_splits(document, labels), *_bridges(document, labels)):
        listed.setdefault((first_row(anaphor), key), {})[text] = None
    return ((row, f"{key}={','.join(texts)}") for (row, key), texts in listed.items())


def _splits(document: Document, labels: Mapping[Extent, str]) -> Iterator[tuple[Mention, str, str]]:
    """In CorefUD an entity is made of two or more others, and in only one way."""
    parts_of: dict[str, set[str]] = {}
    for anaphor, antecedents in document.split_antecedents:
        own, parts = labels[anaphor.extent], [labels[m.extent] for m in antecedents]
        is_allowed = (
            _are_apart(anaphor, antecedents, labels)
            and len(set(parts)) > 1
            and parts_of.setdefault(own, set(parts)) == set(parts)
        )
        for part in parts:
            yield anaphor, SPLIT if is_allowed else _OTHER + SPLIT, f"{part}<{own}"


def _bridges(
    document: Document, labels: Mapping[Extent, str]
) -> Iterator[tuple[Mention, str, str]]:
    """In CorefUD two entities have only one relation."""
    relation_of: dict[str, str | None] = {}
    for anaphor, antecedent, relation in document.bridging:
        ends = f"{labels[antecedent.extent]}<{labels[anaphor.extent]}"
        is_allowed = (
            _are_apart(anaphor, [antecedent], labels)
            and relation_of.setdefault(ends, relation) == relation
        )
        text = f"{ends}:{escape(relation).replace('%2D', '-')}" if relation else ends
        yield anaphor, BRIDGE if is_allowed else _OTHER + BRIDGE, text


def _are_apart(
    anaphor: Mention, antecedents: Sequence[Mention], labels: Mapping[Extent, str]
) -> bool:
    """Whether they all refer, and no antecedent to the anaphor's own entity."""
    return not any(m.non_referring_type for m in (anaphor, *antecedents)) and all(
        labels[m.extent] != labels[anaphor.extent] for m in antecedents
    )
