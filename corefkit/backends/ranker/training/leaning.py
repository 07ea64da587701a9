"""Fitting how readily a model finds mentions and links, in a scheme that marks no singletons.

There a phrase is a mention only if something later refers to it, which the phrase does not show.
So first mentions get low odds, and their entities are lost. Yet starting an entity that stays alone
costs nothing. Decoding therefore leans towards mentions, by as much as is best on dev.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

from corefkit._util import note
from corefkit.backends.protocol import scheme_of
from corefkit.backends.ranker.decoding.decoder import Encode, decide, scored_in_turn
from corefkit.backends.ranker.inputs.labels import Leaning, without_singletons
from corefkit.backends.ranker.predictor import Ranker
from corefkit.document import Document

_STEP = 0.5  # in log-odds


def fit_leanings(ranker: Ranker, dev: Sequence[Document], encode: Encode) -> bool:
    """Changes the labels of the ranker's head. Returns whether anything was fitted."""
    head = ranker.head
    known = [
        d for d in dev if scheme_of(d) in head.labels.schemes and not ranker.task.given.mentions
    ]
    schemes = without_singletons(known, head.options)
    with ranker.mode():
        for scheme, documents in schemes.items():
            _fit(ranker, scheme, documents, encode)
    return bool(schemes)


def _fit(ranker: Ranker, scheme: str, dev: Sequence[Document], encode: Encode) -> None:
    head, task = ranker.head, ranker.task._replace(singletons="drop")
    passages = [ranker.passages(document, scheme) for document in task.inputs(dev)]
    scored = list(scored_in_turn(head, passages, encode))

    def lean(leaning: Leaning) -> None:
        head.labels = head.labels._replace(leanings={**head.labels.leanings, scheme: leaning})

    @cache
    def conll(leaning: Leaning) -> float:
        lean(leaning)
        return task.score(dev, decide(head, passages, iter(scored))).conll

    start = head.labels.leanings.get(scheme, Leaning())
    lean(best := climbed(start, conll))
    gain = 100 * (conll(best) - conll(start))
    note(f"The scheme {scheme} marks no singletons. Leaning for that adds {gain:.1f} on dev.")


def climbed(start: Leaning, score: Callable[[Leaning], float]) -> Leaning:
    """Step to the best neighbour, until none is better."""
    steps = product((0, -_STEP, _STEP), repeat=2)
    best = max((Leaning(start.mention + a, start.link + b) for a, b in steps), key=score)
    return start if best == start else climbed(best, score)
