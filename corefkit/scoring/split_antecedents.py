"""Split antecedents, scored as the Universal Anaphora scorer does, and by their anaphors.

The entities that a plural is made of are a *group*. Each metric scores a key group against a
response group as if they were two small documents, and groups are paired one to one for the best
F1. That gives figures for the groups alone. Or a group counts as one more mention of its plural,
which is found to the degree of that score.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from corefkit.document import Chain, Document, Extent
from corefkit.scoring import metrics
from corefkit.scoring.alignment import Overlap, overlap
from corefkit.scoring.assignment import Floats, assign
from corefkit.scoring.matching import Match, Side, match_mentions
from corefkit.scoring.metrics import Counts, Score

Counter = Callable[[Overlap], Counts]
_Plurals = tuple[int, int]  # one of the key's and one of the response's, by their places


class _Grouped(NamedTuple):
    entities: list[Chain]
    groups: dict[int, list[Chain]]  # by the plural's place in `entities`


class SplitComparison:
    """One key document and its response, on the same tokens, with their singletons."""

    def __init__(self, key: Document, response: Document, match: Match) -> None:
        self._documents = key, response
        self._key, self._response = _grouped(key), _grouped(response)
        sides = Side(key, key.mentions), Side(response, response.mentions)
        self._partners = match_mentions(*sides, match)
        self._overlaps = dict(self._overlapping_groups())

    def _overlapping_groups(self) -> Iterator[tuple[_Plurals, Overlap]]:
        keys = {n: {m.extent for m in chain(*ours)} for n, ours in self._key.groups.items()}
        for column, theirs in self._response.groups.items():
            extents = (m.extent for m in chain(*theirs) if m.extent in self._partners)
            found = {self._partners[extent]: extent for extent in extents}
            for row, own in keys.items():
                if partners := {found[extent]: extent for extent in own & found.keys()}:
                    yield (row, column), overlap(self._key.groups[row], theirs, partners)

    def _paired(self, counter: Counter) -> dict[_Plurals, Counts]:
        """Pair the plurals one to one, and count how well each two groups agree."""
        if not self._overlaps:
            return {}
        # The scorer's own solver, on its table, so that ties fall as they do there.
        from scipy.optimize import linear_sum_assignment

        keys, responses = list(self._key.groups), list(self._response.groups)
        counts = {cell: _within(counter, shared) for cell, shared in self._overlaps.items()}
        f1 = {cell: each.score().f1 for cell, each in counts.items()}
        table = np.array([[f1.get((a, b), 0.0) for b in responses] for a in keys])
        chosen = zip(*linear_sum_assignment(-table), strict=True)
        cells = ((keys[a], responses[b]) for a, b in chosen if table[a, b])
        return {cell: counts[cell] for cell in cells}

    def alone(self, counter: Counter) -> Counts:
        """Count a metric for the groups and nothing else."""
        paired = self._paired(counter).values()
        ours, theirs = (
            sum(_within(counter, overlap(group, (), {})).in_key for group in side.groups.values())
            for side in (self._key, self._response)
        )
        return Counts(sum(c.recalled for c in paired), ours, sum(c.correct for c in paired), theirs)

    def together(self, counter: Counter) -> Counts:
        """Count a metric for the whole document, where each group is one more mention."""
        plain = overlap(self._key.entities, self._response.entities, self._partners)
        if counter is metrics.mentions:
            return counter(plain)
        key_sizes, response_sizes = plain.key_sizes.copy(), plain.response_sizes.copy()
        key_sizes[list(self._key.groups)] += 1
        response_sizes[list(self._response.groups)] += 1
        plain = plain._replace(key_sizes=key_sizes, response_sizes=response_sizes)
        scores = {cell: counts.score() for cell, counts in self._paired(counter).items()}
        # Half of BLANC may find nothing to count in two groups that are the same.
        for cell, shared in self._overlaps.items():
            if not _within(counter, shared).in_key and metrics.ceafe(shared).score().f1 == 1:
                scores[cell] = Score(1.0, 1.0, 1.0)
        sizes = dict(zip(zip(plain.keys, plain.responses, strict=True), plain.sizes, strict=True))
        cells = list(sizes | scores)
        keys, responses = np.array(cells, dtype=np.int64).reshape(-1, 2).T
        whole = np.array([sizes.get(cell, 0) for cell in cells], dtype=np.int64)
        table = Overlap(keys, responses, whole, key_sizes, response_sizes)
        shares = np.array([scores.get(cell, (0.0, 0.0, 0.0)) for cell in cells]).reshape(-1, 3).T
        recalled, correct = _shared(counter, table, *shares)
        return counter(plain)._replace(recalled=recalled, correct=correct)

    def by_anaphors(self) -> tuple[Counts, Counts]:
        """Count the anaphors with just the right antecedents (strict), and antecedents (lenient).

        Antecedents are entities, paired as CEAF-e pairs them.
        """
        key, response = self._documents
        shared = overlap(key.entities, response.entities, self._partners)
        sizes = shared.key_sizes[shared.keys] + shared.response_sizes[shared.responses]
        cells = assign(shared.keys, shared.responses, 2 * shared.sizes / sizes)
        paired = dict(zip(shared.responses[cells], shared.keys[cells], strict=True))
        ours, theirs = _antecedents(key), _antecedents(response)
        both = [
            (ours.get(self._partners[anaphor], set()), {paired.get(number) for number in numbers})
            for anaphor, numbers in theirs.items()
            if anaphor in self._partners
        ]
        whole, parts = sum(a == b for a, b in both), sum(len(a & b) for a, b in both)
        wanted, given = (sum(map(len, side.values())) for side in (ours, theirs))
        return Counts(whole, len(ours), whole, len(theirs)), Counts(parts, wanted, parts, given)


def _antecedents(document: Document) -> dict[Extent, set[int]]:
    """Map each anaphor that refers to the places of its antecedents' entities."""
    place = {m.extent: n for n, entity in enumerate(document.entities) for m in entity}
    listed = {
        anaphor.extent: {place[m.extent] for m in antecedents if m.extent in place}
        for anaphor, antecedents in document.split_antecedents
    }
    return {anaphor: numbers for anaphor, numbers in listed.items() if anaphor in place and numbers}


def entity_pairs(document: Document) -> set[tuple[int, int]]:
    """Pair each plural with each of its parts, by their places among the entities."""
    place = {m.extent: n for n, entity in enumerate(document.entities) for m in entity}
    return {(place[a], part) for a, parts in _antecedents(document).items() for part in parts}


def _grouped(document: Document) -> _Grouped:
    """Find each plural's group, with inner plurals as their parts. Merge plurals of one group."""
    parts: dict[int, set[int]] = {}
    for plural, part in entity_pairs(document):
        parts.setdefault(plural, set()).add(part)
    result = _Grouped([], {})
    merged_into: dict[frozenset[int], int] = {}
    for number, entity in enumerate(document.entities):
        members = _members(number, parts)
        if members in merged_into:
            result.entities[merged_into[members]] += entity
            continue
        if members:
            merged_into[members] = len(result.entities)
            result.groups[len(result.entities)] = [document.entities[n] for n in sorted(members)]
        result.entities.append(entity)
    return result


def _members(plural: int, parts: Mapping[int, set[int]]) -> frozenset[int]:
    seen, waiting = {plural}, [plural]
    while waiting:
        waiting += (new := parts.get(waiting.pop(), set()) - seen)
        seen |= new
    return frozenset(number for number in seen if number != plural and number not in parts)


def _within(counter: Counter, shared: Overlap) -> Counts:
    """Count a metric between two groups, where MUC gives a singleton a link, as LEA does."""
    counts = counter(shared)
    if counter is not metrics.muc:
        return counts
    ours, theirs = shared.key_sizes == 1, shared.response_sizes == 1
    both = (ours[shared.keys] & theirs[shared.responses]).sum()
    return Counts(*np.add(counts, [both, ours.sum(), both, theirs.sum()]).tolist())


def _shared(
    counter: Counter, table: Overlap, recall: Floats, precision: Floats, f1: Floats
) -> tuple[float, float]:
    """Count what is recalled and correct, where each cell also has a share of one mention."""
    keys, responses, whole, key_sizes, response_sizes = table
    sides = (key_sizes[keys], recall), (response_sizes[responses], precision)
    links, weights = whole * (whole - 1) / 2, whole + f1
    if counter is metrics.muc:
        found = [np.where(whole, whole - 1 + share, 0).sum() for _, share in sides]
    elif counter is metrics.bcub:
        found = [((whole + share) ** 2 / sizes).sum() for sizes, share in sides]
    elif counter is metrics.lea:
        links += (key_sizes[keys] == 1) & (response_sizes[responses] == 1)
        found = [
            (sizes * (links + whole * share) / np.maximum(sizes * (sizes - 1) / 2, 1)).sum()
            for sizes, share in sides
        ]
    elif counter is metrics.coreference_links:
        found = [(links + whole * f1).sum()]
    elif counter is metrics.non_coreference_links:
        in_lines = sum((np.bincount(line, weights) ** 2).sum() for line in (keys, responses))
        found = [(weights.sum() ** 2 - in_lines + (weights**2).sum()) / 2]
    else:
        if counter is metrics.ceafe:
            weights = 2 * weights / (key_sizes[keys] + response_sizes[responses])
        found = [weights[assign(keys, responses, weights)].sum()]
    return float(found[0]), float(found[-1])
