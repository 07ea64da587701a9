"""Links in CorefUD's notation, `e1<e3:part,e2<e3`, which names entities and not mentions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from corefkit.document import Bridge, Document, Mention, SplitAntecedent, nearest

BRIDGE, SPLIT = "Bridge", "SplitAnte"


class EntityLink(NamedTuple):
    """One `antecedent<anaphor:relation`, whose ends are entities' ids."""

    key: str  # BRIDGE or SPLIT
    antecedent: str
    anaphor: str
    relation: str


def parse_links(key: str, value: str) -> list[EntityLink]:
    links = []
    for text in value.split(","):
        ends, _, relation = text.partition(":")
        antecedent, _, anaphor = ends.partition("<")
        links.append(EntityLink(key, antecedent, anaphor, unquote(relation)))
    return links


def with_links(
    document: Document,
    links: Iterable[tuple[Mention, EntityLink]],
    entities: Mapping[str, Sequence[Mention]],
) -> Document:
    """Link each anaphor to the nearest mention of the entity that its link names."""
    splits, bridges = [], []
    for anaphor, link in links:
        antecedent = nearest(entities[link.antecedent], anaphor)
        if link.key == SPLIT:
            splits.append(SplitAntecedent(anaphor, (antecedent,)))
        else:
            bridges.append(Bridge(anaphor, antecedent, link.relation))
    return replace(document, split_antecedents=tuple(splits), bridging=tuple(bridges))
