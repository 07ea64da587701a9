"""From the markables that a reader found to entities, by rules that every format shares."""

import re
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from corefkit.document import Document, Entity, Extent, Mention
from corefkit.errors import FormatError
from corefkit.formats.io.source_text import Source

# A reader yields each document with the line at which it starts.
Located = Iterator[tuple[int, Document]]

_IDENTITY = re.compile(r"co-?r[eé]f|anaph|cataph|ident|equiv|alias|same", re.IGNORECASE)
_KNOWN_LINK = re.compile(r"assoc|bridg|appos|split", re.IGNORECASE)  # and known not to be identity
_NOT_IDENTITY = re.compile(rf"{_KNOWN_LINK.pattern}|^cop|^part", re.IGNORECASE)


MAX_NESTING = 200


def too_deep(source: Source, line: int) -> FormatError:
    cause = f"more than {MAX_NESTING} mentions are open here at once, which is the limit."
    return source.error(line, cause, "Close the mentions that were opened above.")


class Markable(NamedTuple):
    entity: Hashable  # ignored for a non-referring mention
    mention: Mention
    line: int


def assemble(
    markables: Iterable[Markable], source: Source
) -> tuple[tuple[Entity, ...], tuple[Mention, ...]]:
    """Entities and non-referring mentions.

    A repeated span counts once, in the entity that appears first, as in the reference scorer.
    """
    groups: dict[Hashable, list[Markable]] = {}
    non_referring: list[Markable] = []
    for markable in markables:
        if markable.mention.non_referring_type is None:
            groups.setdefault(markable.entity, []).append(markable)
        else:
            non_referring.append(markable)

    seen: set[Extent] = set()
    repeats: list[int] = []

    def unseen(group: list[Markable]) -> Entity:
        kept = []
        for _, mention, line in group:
            if (extent := mention.extent) in seen:
                repeats.append(line)
            else:
                seen.add(extent)
                kept.append(mention)
        return Entity(kept)

    result = tuple(map(unseen, groups.values())), unseen(non_referring)
    source.warn_of(
        repeats, "repeated mention", "left out (the first entity to have a span keeps it)"
    )
    return result


def warn_of_loose_links(lines: list[int], source: Source) -> None:
    what = "left out (split antecedents and bridging must join mentions that the document has)"
    source.warn_of(lines, "link", what)


def closure(links: Iterable[Iterable[str]]) -> dict[str, str]:
    """For each linked id, one id that stands for everything linked to it, however indirectly."""
    # SciPy's DisjointSet takes longer to import than most files take to read.
    parent: dict[str, str] = {}

    def root(item: str) -> str:
        while parent.setdefault(item, item) != item:
            parent[item] = item = parent[parent[item]]
        return item

    for first, *others in map(list, links):
        for other in others:
            parent[root(other)] = root(first)
    return {item: root(item) for item in parent}


def known_speaker(label: str | None) -> str | None:
    return None if label in ("", "-", "_") else label


def sounds_like_identity(name: str) -> bool:
    return bool(_IDENTITY.match(name)) and not _NOT_IDENTITY.search(name)


def identity_types(
    relations: Sequence[tuple[str, int]], source: Source, usual: Container[str] = ()
) -> set[str]:
    """Which of a file's relation types are identity: those named by the user, or that sound so.

    Each relation is its type and its line. One of a type that is not known gets a warning.
    """
    present = {kind for kind, _ in relations}
    if (named := source.names("relations", present)) is not None:
        return set(named)
    others = {kind for kind in present if not _NOT_IDENTITY.search(kind)}
    identity = {kind for kind in others if kind in usual or sounds_like_identity(kind)}
    if others and not identity:
        raise source.unrecognised("identity relation", "relations", others)
    for kind, line in relations:
        if kind not in identity and not _KNOWN_LINK.search(kind):
            source.warn_of([line], "relation", f"of type {kind} left out (see --reader relations)")
    return identity


def cell(text: str) -> str:
    """Text that can stand in a tab-separated row."""
    return re.sub(r"[\t\r\n]", " ", text) if text.strip() else "_"
