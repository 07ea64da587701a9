"""A response's mistakes, each as the edit that mends it. Mentions match exactly.

Mending them all gives the key.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from corefkit.document import Chain, Extent, Mention, text_order

Kind = Literal["boundary", "extra", "merged", "split", "missed"]

KINDS: tuple[Kind, ...] = get_args(Kind)  # in the order in which they are mended
TITLES = {
    "boundary": "Wrong boundaries",
    "extra": "Extra mentions",
    "missed": "Missed mentions",
    "merged": "Merged entities",
    "split": "Split entities",
}


class Mistake(NamedTuple):
    kind: Kind
    # The response's mentions that are wrong, or in the wrong entity; for `missed`, the key's.
    mentions: tuple[Mention, ...]
    # For `boundary`, the key's mention. For `missed` and `split`, one in the entity to join.
    target: Mention | None = None


def mistakes(key: Sequence[Chain], response: Sequence[Chain]) -> list[Mistake]:
    gold = {m.extent: number for number, entity in enumerate(key) for m in entity}
    answered = {m.extent for entity in response for m in entity}
    lacking = [m for entity in key for m in entity if m.extent not in answered]
    surplus = [m for entity in response for m in entity if m.extent not in gold]
    meant = _near_misses(lacking, surplus)
    found = [Mistake("boundary", (m,), meant[m.extent]) for m in surplus if m.extent in meant]
    found += [Mistake("extra", (m,)) for m in surplus if m.extent not in meant]

    # A part is the mentions that one key entity and one response entity share.
    parts: dict[tuple[int, int], list[Mention]] = defaultdict(list)
    for number, entity in enumerate(response):
        for mention in entity:
            if (owner := gold.get(meant.get(mention.extent, mention).extent)) is not None:
                parts[owner, number].append(mention)
    anchors: dict[int, Mention] = {}  # for each key entity, a mention of its largest part
    occupied: set[int] = set()
    for (owner, number), part in sorted(parts.items(), key=lambda item: -len(item[1])):
        if number in occupied:
            found.append(Mistake("merged", tuple(part)))
        if owner in anchors:
            found.append(Mistake("split", tuple(part), anchors[owner]))
        occupied.add(number)
        anchors.setdefault(owner, part[0])

    nearly = {mention.extent for mention in meant.values()}
    for mention in lacking:
        if mention.extent not in nearly:
            found.append(Mistake("missed", (mention,), anchors.get(gold[mention.extent])))
            anchors.setdefault(gold[mention.extent], mention)
    return found


def mended(response: Sequence[Chain], chosen: Iterable[Mistake]) -> list[Chain]:
    mentions = {m.extent: m for entity in response for m in entity}
    labels: dict[Extent, object] = {m.extent: n for n, e in enumerate(response) for m in e}
    for kind, wrong, target in sorted(chosen, key=lambda mistake: KINDS.index(mistake.kind)):
        first = wrong[0].extent
        if kind == "boundary" and target:
            mentions[first] = target
        elif kind == "extra":
            del mentions[first]
        else:
            mentions.setdefault(first, wrong[0])
            label = labels.setdefault(target.extent, target.extent) if target else first
            labels |= dict.fromkeys((mention.extent for mention in wrong), label)
    entities: dict[object, list[Mention]] = defaultdict(list)
    for extent, mention in mentions.items():
        entities[labels[extent]].append(mention)
    return list(map(tuple, entities.values()))


def _near_misses(lacking: list[Mention], surplus: list[Mention]) -> dict[Extent, Mention]:
    """Guess which mention of the key each surplus one meant: the likest that shares an edge."""
    at_edge: dict[tuple[int, int], list[Mention]] = defaultdict(list)
    for mention in lacking:
        for edge in enumerate(mention.hull):
            at_edge[edge].append(mention)
    pairs = ((m, gold) for m in surplus for edge in enumerate(m.hull) for gold in at_edge[edge])
    alike = [pair for pair in pairs if _likeness(*pair)]
    meant: dict[Extent, Mention] = {}
    taken: set[Extent] = set()
    for answer, gold in sorted(alike, key=lambda pair: (-_likeness(*pair), *map(text_order, pair))):
        if answer.extent not in meant and gold.extent not in taken:
            meant[answer.extent] = gold
            taken.add(gold.extent)
    return meant


def _likeness(first: Mention, second: Mention) -> float:
    ours, theirs = set(first.indices), set(second.indices)
    return len(ours & theirs) / max(1, len(ours | theirs))
