"""Split antecedents and bridging in CoNLL-UA.

`ElementOf`, on an antecedent, names the anaphor's entity, and is read as meaning its first mention.
Where that would be wrong, our own `Elements` on the anaphor names its antecedents' markables.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from corefkit.document import (
    Bridge,
    Document,
    Extent,
    Mention,
    SplitAntecedent,
    nearest,
    text_order,
)
from corefkit.formats.assembly import warn_of_loose_links
from corefkit.formats.columns.conllua.cells import named_values
from corefkit.formats.columns.treebank import escape
from corefkit.formats.io.source_text import Source


class Described(NamedTuple):
    """A markable, with all that its opening bracket says."""

    mention: Mention
    values: Mapping[str, str]
    line: int


class Ids(NamedTuple):
    entity: str
    markable: str


def read_links(
    document: Document,
    markables: Sequence[Described],
    bridging: Sequence[tuple[str, int]],
    source: Source,
) -> Document:
    """`bridging` has the cells of that column, each with its line."""
    by_id = {each.values.get("MarkableID"): each.mention for each in markables}
    by_id.pop(None, None)
    entities: dict[str | None, list[Mention]] = defaultdict(list)
    for mention, values, _ in markables:
        entities[values["EntityID"]].append(mention)
    spelled_out = {values["EntityID"] for _, values, _ in markables if "Elements" in values}
    splits, bridges, loose = [], [], []
    for mention, values, line in markables:
        for whole in _listed(values, "ElementOf"):
            if whole not in entities:
                loose.append(line)
            elif whole not in spelled_out:
                splits.append(SplitAntecedent(min(entities[whole], key=text_order), (mention,)))
        for part in _listed(values, "Elements"):
            if part in by_id:
                splits.append(SplitAntecedent(mention, (by_id[part],)))
            else:
                loose.append(line)
    for cell, line in bridging:
        for values in map(named_values, re.findall(r"[^()@]*=[^()@]*", cell)):
            anaphor, anchor = (by_id.get(values.get(k)) for k in ("MarkableID", "MentionAnchor"))
            if anaphor and not anchor and values.get("EntityAnchor") in entities:
                anchor = nearest(entities[values["EntityAnchor"]], anaphor)
            if anaphor and anchor:
                relation = values.get("Rel", "_")
                relation = "" if relation == "_" else unquote(relation)
                bridges.append(Bridge(anaphor, anchor, relation))
            else:
                loose.append(line)
    warn_of_loose_links(loose, source)
    if not splits and not bridges:
        return document
    return replace(document, split_antecedents=tuple(splits), bridging=tuple(bridges))


def _listed(values: Mapping[str, str], key: str) -> list[str]:
    return [item for item in values.get(key, "").split(",") if item]


def split_fields(document: Document, ids: Mapping[Extent, Ids]) -> dict[Extent, str]:
    """What to add to the opening brackets of anaphors and antecedents."""
    parts_of: dict[str, set[str]] = defaultdict(set)
    wholes: dict[Extent, dict[str, None]] = defaultdict(dict)
    firsts = {m.extent for m in (*(e[0] for e in document.entities), *document.non_referring)}
    unclear = set()
    for anaphor, antecedents in document.split_antecedents:
        whole = ids[anaphor.extent].entity
        if anaphor.extent not in firsts:
            unclear.add(whole)
        for extent in (mention.extent for mention in antecedents):
            if _includes(ids[extent].entity, whole, parts_of):  # the scorer would never finish
                unclear.add(whole)
            else:
                parts_of[whole].add(ids[extent].entity)
                wholes[extent][whole] = None
    fields = {extent: f"|ElementOf={','.join(listed)}" for extent, listed in wholes.items()}
    for anaphor, antecedents in document.split_antecedents:
        if ids[anaphor.extent].entity in unclear:
            listed = ",".join(ids[mention.extent].markable for mention in antecedents)
            fields[anaphor.extent] = f"{fields.get(anaphor.extent, '')}|Elements={listed}"
    return fields


def _includes(entity: str, other: str, parts_of: Mapping[str, set[str]]) -> bool:
    seen, waiting = {entity}, [entity]
    while waiting:
        waiting += (new := parts_of.get(waiting.pop(), set()) - seen)
        seen |= new
    return other in seen


def bridging_cells(document: Document, ids: Mapping[Extent, Ids]) -> dict[int, str]:
    """The BRIDGING column, by token."""
    cells: dict[int, str] = defaultdict(str)
    for anaphor, antecedent, relation in document.bridging:
        name = escape(relation or "").replace("@", "%40").replace("%2D", "-")
        kind = f"|Rel={'%5F' if name == '_' else name}" if name else ""
        anchor = ids[antecedent.extent]
        cells[anaphor.start] += (
            f"(MarkableID={ids[anaphor.extent].markable}{kind}"
            f"|MentionAnchor={anchor.markable}|EntityAnchor={anchor.entity})"
        )
    return cells
