"""Where a system's score is lost, as counts that add up over documents and folds."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corefkit.document import Chain, Document, Mention, language_in
from corefkit.languages import PRONOUN_KINDS, Language, language_of, plain
from corefkit.scoring import metrics
from corefkit.scoring.alignment import overlap
from corefkit.scoring.mistakes import KINDS, mended, mistakes
from corefkit.scoring.scores import Singletons, scored_entities
from corefkit.scoring.unmarked import judged_pairs

ANAPHORS = ("I, we, you", "Other pronouns", "Names", "Other phrases")
DISTANCES = ("Same sentence", "1 sentence back", "2 to 4 back", "5 or more back")
UNMENDED = "none"
_DISTANCE_EDGES = (1, 2, 5)


class Analysis(NamedTuple):
    mistakes: dict[str, int]  # by kind
    mended: dict[str, list[float]]  # CoNLL F1's counts with that kind alone mended, or UNMENDED
    # The key's mentions that have an antecedent, by ANAPHORS and again by DISTANCES.
    anaphors: dict[str, int]
    resolved: dict[str, int]  # those whose antecedent in the response is of the right entity


def analyse(
    key: Sequence[Document], response: Sequence[Document], singletons: Singletons
) -> Analysis:
    counts, anaphors, resolved = Counter[str](), Counter[str](), Counter[str]()
    totals = {str(kind): np.zeros(12) for kind in (UNMENDED, *KINDS)}
    for document, answer in judged_pairs(key, response):
        gold, given = scored_entities(document, singletons), scored_entities(answer, singletons)
        found = mistakes(gold, given)
        counts.update(mistake.kind for mistake in found)
        for kind in totals:
            better = mended(given, (mistake for mistake in found if mistake.kind == kind))
            totals[kind] += _tally(gold, [e for e in better if len(e) > 1 or singletons == "keep"])
        for labels, is_right in _links(document, gold, given):
            anaphors.update(labels)
            resolved.update(labels if is_right else ())
    mendings = {kind: each.tolist() for kind, each in totals.items()}
    return Analysis(dict(counts), mendings, dict(anaphors), dict(resolved))


def _tally(key: Sequence[Chain], response: Sequence[Chain]) -> list[float]:
    shared = overlap(key, response, {m.extent: m.extent for entity in key for m in entity})
    return [count for metric in metrics.CONLL_METRICS for count in metric(shared)]


def _links(
    document: Document, key: Sequence[Chain], response: Sequence[Chain]
) -> Iterator[tuple[tuple[str, str], bool]]:
    language = language_of(language_in(document))
    starts = [start for start, _ in document.sentences]
    chosen = {later.extent: earlier.extent for e in response for earlier, later in pairwise(e)}
    for entity in key:
        own = {mention.extent for mention in entity}
        for earlier, later in pairwise(entity):
            apart = bisect_right(starts, later.start) - bisect_right(starts, earlier.start)
            distance = DISTANCES[bisect_right(_DISTANCE_EDGES, apart)]
            yield (_anaphor(document, later, language), distance), chosen.get(later.extent) in own


def _anaphor(document: Document, mention: Mention, language: Language) -> str:
    """Guess an anaphor's kind from its words, so that every corpus is treated alike."""
    personal, pronoun, name, other = ANAPHORS
    if not (words := document.words(mention)):
        return pronoun
    if len(words) == 1 and (kind := language.pronoun_kind(plain(words[0]))):
        return personal if PRONOUN_KINDS[kind] in ("I", "we", "you") else pronoun
    head = words[language.head(list(map(plain, words)))]
    return name if head[:1].isupper() else other
