"""Which number, and so which colour, each entity has, and what it is called."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from corefkit.formats.views.viewer.shown import NON_REFERRING, Pane, Shown, Spans
from corefkit.languages import best_name


class View(NamedTuple):
    """Panes whose entities count from 0. The first have names, and the rest stand alone."""

    panes: list[Pane]
    names: list[str]


def numbered(document: Shown, panes: Sequence[Pane]) -> View:
    """A later pane's entity takes the number of the first pane's that it matches.

    The first pane's linked entities come first, so that they have the same numbers in every view.
    """
    owners: dict[tuple[int, int], tuple[int, int]] = {}  # by pane and entity
    members: dict[tuple[int, int], list[Spans]] = defaultdict(list)
    for side, pane in enumerate(panes):
        matches = _matches(panes[0], pane) if side else {}
        for spans, entity, _ in pane.mentions:
            if entity != NON_REFERRING:
                members[side, entity].append(spans)
                owners[side, entity] = (0, matches[entity]) if entity in matches else (side, entity)
    linked: dict[tuple[int, int], str] = {}
    for place, mentions in members.items():
        if len(mentions) > 1 and owners[place] not in linked:
            linked[owners[place]] = _name(list(map(document.text_of, mentions)))
    numbers = {owner: n for n, owner in enumerate(dict.fromkeys([*linked, *owners.values()]))}
    renumbered = []
    for side, (title, marked) in enumerate(panes):
        new = {entity: numbers[owner] for (at, entity), owner in owners.items() if at == side}
        renumbered.append(Pane(title, [(spans, new.get(e, e), note) for spans, e, note in marked]))
    return View(renumbered, list(linked.values()))


def _name(texts: Sequence[str]) -> str:
    name = best_name(texts)
    return name.text if name else next(filter(None, texts), "∅")


def _matches(key: Pane, response: Pane) -> dict[int, int]:
    """For the response's entities, the key's, one to one, by the mentions that they share.

    Those with no remark count first, so that a right answer always has the key's number. A mention
    with a wrong boundary counts for the one whose start or end it has.
    """
    gold = {spans: entity for spans, entity, _ in key.mentions}
    answered = {spans for spans, _, _ in response.mentions}
    starts = {spans[0][0]: entity for spans, entity in gold.items() if spans not in answered}
    ends = {spans[-1][1]: entity for spans, entity in gold.items() if spans not in answered}
    right, shared = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    for spans, entity, remark in response.mentions:
        owner = gold.get(spans, ends.get(spans[-1][1], starts.get(spans[0][0], NON_REFERRING)))
        if NON_REFERRING not in (entity, owner):
            shared[entity, owner] += 1
            right[entity, owner] += not remark
    matches: dict[int, int] = {}
    taken: set[int] = set()
    for entity, owner in sorted(shared, key=lambda pair: (-right[pair], -shared[pair])):
        if entity not in matches and owner not in taken:
            matches[entity] = owner
            taken.add(owner)
    return matches
