"""Fitting how readily a model finds mentions and links. A scheme with no singletons needs it most.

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
    """For each scheme that marks no singletons. Returns whether there was any."""
    head = ranker.head
    known = [
        d for d in dev if scheme_of(d) in head.labels.schemes and not ranker.task.given.mentions
    ]
    schemes = without_singletons(known, head.options)
    with ranker.mode():
        for documents in schemes.values():
            fit_leaning(ranker, documents, encode)
    return bool(schemes)


def fit_leaning(ranker: Ranker, dev: Sequence[Document], encode: Encode) -> None:
    """On documents of one scheme. It changes the labels of the ranker's head."""
    head, task, scheme = ranker.head, ranker.task, scheme_of(dev[0])
    if without_singletons(dev, head.options):
        task = task._replace(singletons="drop")
        chains_only = tuple(dict.fromkeys([*head.labels.chains_only, scheme]))
        head.labels = head.labels._replace(chains_only=chains_only)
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
    note(f"Fitting the leaning of the scheme {scheme} adds {gain:.1f} to dev CoNLL F1.")


def climbed(start: Leaning, score: Callable[[Leaning], float]) -> Leaning:
    """Step to the best neighbour, until none is better."""
    steps = product((0, -_STEP, _STEP), repeat=2)
    best = max((Leaning(start.mention + a, start.link + b) for a, b in steps), key=score)
    return start if best == start else climbed(best, score)
