"""A response's scores against a key, with a signature that says what they may be compared with."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np

from corefkit._util import digest
from corefkit._version import __version__
from corefkit.document import Chain, Document, Unmarked
from corefkit.errors import CorefkitError, counted, unknown, warn
from corefkit.postprocess.heads import lacks_heads, with_heads
from corefkit.scoring import metrics
from corefkit.scoring.alignment import overlap, pair_documents
from corefkit.scoring.matching import Match, Side, fits, marked_head, match_mentions
from corefkit.scoring.metrics import Counts, Score
from corefkit.scoring.pronouns import (
    PRONOUN_SCORES,
    in_place_of_conll,
    pronoun_figures,
    pronoun_tallies,
)
from corefkit.scoring.significance import CONLL, Measure, Tallies
from corefkit.scoring.split_antecedents import SplitComparison, entity_pairs
from corefkit.scoring.unmarked import without_unmarked

Singletons = Literal["keep", "drop"]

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
    *metrics.CONLL_METRICS,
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

    _counts: Tallies  # (documents, counted, 4)
    _type_counts: Mapping[str, Counts]
    signature: str
    _pronoun_counts: Mapping[str, Tallies] = field(default_factory=dict)  # by benchmark
    _split_counts: Mapping[str, Counts] = field(default_factory=dict)

    @cached_property
    def _totals(self) -> dict[str, Counts]:
        totals = self._counts.sum(axis=0).tolist()
        return {name: Counts(*total) for name, total in zip(_COUNTED, totals, strict=True)}

    @cached_property
    def metrics(self) -> Mapping[str, Score]:
        return _scored(self._totals, METRIC_TITLES)

    @property
    def non_referring_by_type(self) -> Mapping[str, Score]:
        """The score of each non-referring type in the key. Empty unless both sides give types."""
        return {kind: counts.score() for kind, counts in self._type_counts.items()}

    @property
    def split_antecedents(self) -> Mapping[str, Score]:
        """Each metric, `strict` and `lenient`, on split antecedents alone, if both have some."""
        names = ("muc", "bcub", "ceafe", "ceafm", "blanc", "lea", "strict", "lenient")
        return _scored(self._split_counts, names) if self._split_counts else {}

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

    @property
    def pronouns(self) -> Mapping[str, float]:
        """The figures of GAP, WinoBias or GICoref, over the key's documents from each."""
        return pronoun_figures(self._pronoun_counts)

    def to_dict(self) -> dict[str, Any]:
        splits = {name: score._asdict() for name, score in self.split_antecedents.items()}
        return {
            "metrics": {name: score._asdict() for name, score in self.metrics.items()},
            "non_referring_by_type": {
                k: s._asdict() for k, s in self.non_referring_by_type.items()
            },
            "conll": self.conll,
            "weighted": self.weighted,
            **({"pronouns": self.pronouns} if self._pronoun_counts else {}),
            **({"split_antecedents": splits} if splits else {}),
            "signature": self.signature,
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scores) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        measure, counts = ranking(self)
        value = float(measure.of(counts.sum(axis=0)))
        return f"<Scores: {measure.title} {100 * value:.2f}, {self.signature}>"


def _scored(counts: Mapping[str, Counts], names: Iterable[str]) -> dict[str, Score]:
    blanc = metrics.blanc(counts["coreference_links"], counts["non_coreference_links"])
    return {name: blanc if name == "blanc" else counts[name].score() for name in names}


def totals(scores: Scores) -> dict[str, list[float]]:
    """Sum each metric's counts over the documents, as JSON for `pooled`."""
    return {name: list(counts) for name, counts in scores._totals.items()}


def tallies(scores: Scores) -> Tallies:
    """Return each document's counts for the three metrics that make CoNLL F1."""
    return scores._counts[:, :3].reshape(-1, 12)


def pronoun_counts(scores: Scores) -> dict[str, list[list[float]]]:
    """Return the documents' counts for each pronoun benchmark in the key, as JSON."""
    return {name: counts.tolist() for name, counts in scores._pronoun_counts.items()}


def ranking(scores: Scores) -> tuple[Measure, Tallies]:
    """Choose the figure that ranks systems on this key, with each document's counts for it."""
    if name := in_place_of_conll(scores._pronoun_counts, len(scores._counts)):
        return PRONOUN_SCORES[name].measure, scores._pronoun_counts[name]
    return CONLL, tallies(scores)


def pooled(parts: Iterable[Mapping[str, Sequence[float]]]) -> Scores:
    """Score several sets of documents as one, from the `totals` of each."""
    return Scores(np.array([[part[name] for name in _COUNTED] for part in parts]), {}, "")


def score(
    key: Sequence[Document],
    response: Sequence[Document],
    singletons: Singletons = "keep",
    match: Match = "exact",
    *,
    split_antecedents: bool = False,
) -> Scores:
    """Score a response against its key. With `split_antecedents`, those count in every metric."""
    if split_antecedents and singletons == "drop":
        raise CorefkitError(
            "split antecedents are often singletons, so they cannot count without those.\n"
            "Use --singletons keep, or leave out --split-antecedents."
        )
    if singletons not in get_args(Singletons):
        raise unknown("setting for singletons", str(singletons), get_args(Singletons))
    if match not in get_args(Match):
        raise unknown("match", match, get_args(Match))
    whole = pair_documents(key, response)
    _check_heads(key, match)
    if match == "head":
        whole = [_headed(*pair) for pair in whole]
    pairs = [(gold, without_unmarked(gold, answer, match)) for gold, answer in whole]
    counts = [
        [
            *_entity_counts(gold, answer, singletons, match, with_splits=split_antecedents),
            _non_referring(gold, answer, match),
        ]
        for gold, answer in pairs
    ]
    splits = "split_antecedents:keep|" if split_antecedents else ""
    key_hash = _key_hash(key, with_splits=split_antecedents)
    return Scores(
        np.array(counts, dtype=float),
        _by_type(pairs, match),
        f"corefkit:{__version__}|match:{match}|singletons:{singletons}|{splits}key:{key_hash}",
        pronoun_tallies(whole),
        _split_counts(pairs, match),
    )


def _check_heads(key: Sequence[Document], match: Match) -> None:
    """Refuse a key that lacks what `match` needs. Only under `head` can a rule stand in."""
    if match == "head" and (bare := sum(map(lacks_heads, key))):
        warn(f"the key lacks heads in {counted(bare, 'document')}, so they are found by rule.")
    if match in ("min", "partial"):
        mentions = [mention for document in key for mention in document.mentions]
        is_marked = any(m.head is not None or m.minimal for m in mentions)
        if not is_marked and any(marked_head(m) is None for m in mentions):
            raise CorefkitError(
                f"--match {match} needs each mention's head or minimal span, and the key has no "
                "heads.\nAdd them (a MIN column, or udapi's corefud.MoveHead), or use another "
                "--match."
            )


def _headed(key: Document, response: Document) -> tuple[Document, Document]:
    """Give both sides heads by one language's rule, though only one side may name it."""
    language = key.language or response.language
    ours, theirs = (with_heads(replace(side, language=language)) for side in (key, response))
    return ours, theirs


def scored_entities(document: Document, singletons: Singletons) -> list[Chain]:
    return [each for each in document.entities if len(each) > 1 or singletons == "keep"]


def _entity_counts(
    key: Document, response: Document, singletons: Singletons, match: Match, *, with_splits: bool
) -> list[Counts]:
    if with_splits and (key.split_antecedents or response.split_antecedents):
        return list(map(SplitComparison(key, response, match).together, _COUNTERS))
    ours, theirs = scored_entities(key, singletons), scored_entities(response, singletons)
    sides = Side(key, list(chain(*ours))), Side(response, list(chain(*theirs)))
    shared = overlap(ours, theirs, match_mentions(*sides, match))
    return [counter(shared) for counter in _COUNTERS]


def _split_counts(pairs: Sequence[tuple[Document, Document]], match: Match) -> dict[str, Counts]:
    if not all(any(d.split_antecedents for d in side) for side in zip(*pairs, strict=True)):
        return {}
    compared = [SplitComparison(*p, match) for p in pairs if any(d.split_antecedents for d in p)]
    counts = {counter.__name__: [each.alone(counter) for each in compared] for counter in _COUNTERS}
    strict, lenient = zip(*(each.by_anaphors() for each in compared), strict=True)
    counts |= {"strict": [*strict], "lenient": [*lenient]}
    return {name: Counts(*np.sum(each, axis=0).tolist()) for name, each in counts.items()}


def _non_referring(
    key: Document, response: Document, match: Match, kind: str | None = None
) -> Counts:
    ours, theirs = (
        Side(side, [m for m in side.non_referring if kind in (None, m.non_referring_type)])
        for side in (key, response)
    )
    if not ours.mentions or not theirs.mentions:
        return Counts(0, len(ours.mentions), 0, len(theirs.mentions))
    partners = match_mentions(ours, theirs, "exact" if match == "min" else match)
    found, right = set(partners.values()), set(partners)
    if match == "min":  # CRAC 2018's rule: a markable counts if any on the other side fits
        for row, column, _ in fits(ours, theirs, match):
            found.add(ours.mentions[row].extent)
            right.add(theirs.mentions[column].extent)
    wrong = len(theirs.mentions) - len(right)
    return Counts(len(found), len(ours.mentions), len(found), len(found) + wrong)


def _by_type(pairs: Sequence[tuple[Document, Document]], match: Match) -> dict[str, Counts]:
    key_types, response_types = (
        {str(m.non_referring_type) for document in side for m in document.non_referring}
        for side in zip(*pairs, strict=True)
    )
    if key_types <= {"unknown"} or response_types <= {"unknown"}:
        return {}
    counts = {kind: [_non_referring(*pair, match, kind) for pair in pairs] for kind in key_types}
    return {kind: Counts(*np.sum(counts[kind], axis=0).tolist()) for kind in sorted(counts)}


def _key_hash(key: Sequence[Document], *, with_splits: bool = False) -> str:
    """Hash the key's annotation, whatever its format, names and order."""

    def annotation(document: Document) -> str:
        groups = (*document.entities, document.non_referring)
        extents = [[m.extent for m in group] for group in groups]
        partial = [document.unmarked] if document.unmarked != Unmarked() else []
        splits = sorted(entity_pairs(document)) if with_splits else []
        nodes = [node.id for node in document.empty_nodes]
        return digest([len(document.tokens), extents, *partial, *splits, *nodes])

    return digest(sorted(map(annotation, key)))[:10]
