"""A response's scores against a key, with a signature that says what they may be compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from corefkit._version import __version__
from corefkit.document import Document, Entity
from corefkit.errors import unknown
from corefkit.files import digest
from corefkit.scoring import metrics
from corefkit.scoring.alignment import Overlap, overlap, pair_documents
from corefkit.scoring.matching import match_mentions
from corefkit.scoring.metrics import Counts, Score

Singletons = Literal["keep", "drop"]
Match = Literal["exact"]

METRIC_TITLES = {
    "muc": "MUC",
    "bcub": "B³",
    "ceafe": "CEAF-e",
    "ceafm": "CEAF-m",
    "blanc": "BLANC",
    "lea": "LEA",
    "mentions": "Mentions",
    "non_referring": "Non-referring",
}
_COUNTERS = (
    metrics.muc,
    metrics.bcub,
    metrics.ceafe,
    metrics.ceafm,
    metrics.lea,
    metrics.mentions,
    metrics.coreference_links,
    metrics.non_coreference_links,
)
_COUNTED = [*(counter.__name__ for counter in _COUNTERS), "non_referring"]


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Every metric's recall, precision and F1, as fractions."""

    _counts: NDArray[np.float64]  # (documents, counted, 4)
    signature: str

    @cached_property
    def _totals(self) -> dict[str, Counts]:
        totals = self._counts.sum(axis=0).tolist()
        return {name: Counts(*total) for name, total in zip(_COUNTED, totals, strict=True)}

    @cached_property
    def metrics(self) -> Mapping[str, Score]:
        totals = self._totals
        blanc = metrics.blanc(totals["coreference_links"], totals["non_coreference_links"])
        return {name: blanc if name == "blanc" else totals[name].score() for name in METRIC_TITLES}

    @property
    def conll(self) -> float:
        """The mean F1 of MUC, B³ and CEAF-e."""
        return sum(self.metrics[name].f1 for name in ("muc", "bcub", "ceafe")) / 3

    @property
    def weighted(self) -> float | None:
        """CRAC 2018's score. None if the key has no non-referring mentions."""
        if not self._totals["non_referring"].in_key:
            return None
        return 0.85 * self.conll + 0.15 * self.metrics["non_referring"].f1

    def to_dict(self) -> dict[str, Any]:
        return {
            "metrics": {name: score._asdict() for name, score in self.metrics.items()},
            "conll": self.conll,
            "weighted": self.weighted,
            "signature": self.signature,
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scores) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<Scores: CoNLL F1 {100 * self.conll:.2f}, {self.signature}>"


def score(
    key: Sequence[Document],
    response: Sequence[Document],
    singletons: Singletons = "keep",
    match: Match = "exact",
) -> Scores:
    if singletons not in get_args(Singletons):
        raise unknown("setting for singletons", str(singletons), get_args(Singletons))
    if match not in get_args(Match):
        raise unknown("match", match, get_args(Match))
    pairs = zip(key, pair_documents(key, response), strict=True)
    counts = np.array([_count(gold, answer, singletons) for gold, answer in pairs], dtype=float)
    settings = f"match:{match}|singletons:{singletons}|key:{_key_hash(key)}"
    return Scores(counts, f"corefkit:{__version__}|{settings}")


def _count(key: Document, response: Document, singletons: Singletons) -> list[Counts]:
    def compare(ours: Sequence[Entity], theirs: Sequence[Entity]) -> Overlap:
        partners = match_mentions(key, list(chain(*ours)), response, list(chain(*theirs)))
        return overlap(ours, theirs, partners)

    smallest = 1 if singletons == "keep" else 2
    shared = compare(
        *([e for e in side.entities if len(e) >= smallest] for side in (key, response))
    )
    non_referring = compare(*([(m,) for m in side.non_referring] for side in (key, response)))
    return [*(counter(shared) for counter in _COUNTERS), metrics.mentions(non_referring)]


def _key_hash(key: Sequence[Document]) -> str:
    """The same for the same annotation, whatever its format, names and order."""

    def annotation(document: Document) -> str:
        groups = (*document.entities, document.non_referring)
        return digest([len(document.tokens), [[m.extent for m in group] for group in groups]])

    return digest(sorted(map(annotation, key)))[:10]
