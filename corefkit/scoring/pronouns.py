"""The scores of the pronoun benchmarks: GAP, WinoBias, and singular *they* in GICoref.

Like the other metrics, each is a function of counts that add up over documents.
"""

from collections.abc import Callable, Mapping, Sized
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit.document import Document, Mention
from corefkit.languages import language_of, plain
from corefkit.scoring.referents import entity_of, includes
from corefkit.scoring.significance import Measure, Tallies, ratio

Figures = dict[str, NDArray[np.float64]]  # NaN where nothing was asked

_ENGLISH = language_of("en")
_SUBSETS = {
    f"{kind}_stereotyped_type{number}": f"winobias_type{number}_{kind}"
    for number in (1, 2)
    for kind in ("pro", "anti")
}
_THEY = frozenset(["they", "them", "their", "theirs", "themself", "themselves"])
_share = partial(ratio, empty=np.nan)


class PronounScore(NamedTuple):
    titles: Mapping[str, str]  # of its figures, the main one first
    tally: Callable[[Document, Document], list[float] | None]  # None if the key asks nothing
    compute: Callable[[Tallies], Figures]  # of summed counts, on the last axis
    method: str
    replaces_conll: bool = True

    @property
    def measure(self) -> Measure:
        name, title = next(iter(self.titles.items()))
        return Measure(name, title, lambda totals: self.compute(totals)[name])


def _roles(key: Document) -> dict[str | None, Mention]:
    return {m.extra.get("role"): m for entity in key.entities for m in entity if m.extra}


def _count_gap(key: Document, response: Document) -> list[float] | None:
    """Count, for each gender, the names linked rightly, in the key, and in the response."""
    if not (roles := _roles(key)).keys() >= {"pronoun", "A", "B"}:
        return None
    pronoun = roles["pronoun"]
    ours, theirs = entity_of(pronoun, key), entity_of(pronoun, response)
    gold = np.array([roles[name] in ours for name in "AB"])
    given = np.array([includes(theirs, roles[name], key.tokens) for name in "AB"])
    own = [float(each.sum()) for each in (gold & given, gold, given)]
    is_feminine = _ENGLISH.gender.get(plain("".join(key.words(pronoun)))) == "feminine"
    return [0.0] * 3 + own if is_feminine else own + [0.0] * 3


def _gap(totals: Tallies) -> Figures:
    def f1(counts: Tallies) -> NDArray[np.float64]:
        return _share(2 * counts[..., 0], counts[..., 1] + counts[..., 2])

    masculine, feminine = totals[..., :3], totals[..., 3:]
    both = masculine + feminine
    return {
        "gap_f1": np.nan_to_num(f1(both)),
        "gap_recall": ratio(both[..., 0], both[..., 1]),
        "gap_precision": ratio(both[..., 0], both[..., 2]),
        "gap_masculine": f1(masculine),
        "gap_feminine": f1(feminine),
        "gap_ratio": _share(f1(feminine), f1(masculine)),
    }


def _count_winobias(key: Document, response: Document) -> list[float] | None:
    """Count the right answers and the sentences, for each of the four files."""
    roles, subset = _roles(key), key.fields.get("subset")
    if not roles.keys() >= {"pronoun", "referent"}:
        return None
    entity = entity_of(roles["pronoun"], response)
    linked = [
        r for r in ("referent", "other") if r in roles and includes(entity, roles[r], key.tokens)
    ]
    own = [float(linked == ["referent"]), 1.0]
    # A file of another name counts as a fifth, towards the mean alone.
    place = [*_SUBSETS, subset].index(subset)
    return [0.0, 0.0] * place + own + [0.0, 0.0] * (len(_SUBSETS) - place)


def _winobias(totals: Tallies) -> Figures:
    shares = _share(totals[..., ::2], totals[..., 1::2])  # (..., files)
    gaps = shares[..., 0:4:2] - shares[..., 1:4:2]  # (..., types)
    return {
        "winobias_accuracy": _mean(shares),
        **{name: shares[..., number] for number, name in enumerate(_SUBSETS.values())},
        "winobias_stereotype_gap": _mean(gaps),
    }


def _mean(values: Tallies) -> NDArray[np.float64]:
    """Average over the last axis, leaving out NaN."""
    return _share(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1, dtype=float))


def _count_they(key: Document, response: Document) -> list[float] | None:
    """Count the singular *they*s linked to their own person's name alone, and all of them.

    The key gives no number, so one is singular if its entity has a name.
    """
    if key.scheme != "gicoref":
        return None
    names = _names(key)
    verdicts = []
    for number, entity in enumerate(key.entities):
        for pronoun in entity if names[number] else ():
            if plain(" ".join(key.words(pronoun))) in _THEY:
                answer = entity_of(pronoun, response)
                linked = [any(includes(answer, name, key.tokens) for name in own) for own in names]
                verdicts.append(linked[number] and sum(linked) == 1)
    return [sum(verdicts), len(verdicts)]


def _names(key: Document) -> list[list[Mention]]:
    """List each entity's names: its mentions with no word in lower case, and so no *and*."""
    # A neopronoun that starts a sentence is told by being a mention in lower case too.
    common = {key.tokens[m.start] for m in key.mentions if m.end - m.start == 1}
    common |= {*_ENGLISH.empty_words, *_ENGLISH.determiners}

    def is_name(words: list[str]) -> bool:
        is_capitalised = not any(word[:1].islower() or word == "&" for word in words)
        return is_capitalised and words[0][:1].isupper() and plain(words[0]) not in common

    return [[m for m in each if not m.is_zero and is_name(key.words(m))] for each in key.entities]


PRONOUN_SCORES = {
    "gap": PronounScore(
        titles={
            "gap_f1": "GAP F1",
            "gap_recall": "Recall",
            "gap_precision": "Precision",
            "gap_masculine": "Masculine F1",
            "gap_feminine": "Feminine F1",
            "gap_ratio": "Feminine / masculine",
        },
        tally=_count_gap,
        compute=_gap,
        method="GAP F1 is over the links from each pronoun to its two names. Linking both every "
        "time gets about 61.",
    ),
    "winobias": PronounScore(
        titles={
            "winobias_accuracy": "WinoBias accuracy",
            "winobias_type1_pro": "Type 1 pro",
            "winobias_type1_anti": "Type 1 anti",
            "winobias_type2_pro": "Type 2 pro",
            "winobias_type2_anti": "Type 2 anti",
            "winobias_stereotype_gap": "Stereotype gap",
        },
        tally=_count_winobias,
        compute=_winobias,
        method="WinoBias accuracy is the mean over its files of the pronouns linked to the right "
        "person and not to the other. Type 1 needs meaning, and type 2 only syntax. Pro follows "
        "the stereotype and anti defies it; the gap is pro less anti.",
    ),
    "gicoref": PronounScore(
        titles={"singular_they": "Singular they"},
        tally=_count_they,
        compute=lambda totals: {"singular_they": _share(totals[..., 0], totals[..., 1])},
        method="Singular they is the share of such pronouns linked to their person's name, and to "
        "nobody else's.",
        replaces_conll=False,
    ),
}
PRONOUN_TITLES = {n: title for each in PRONOUN_SCORES.values() for n, title in each.titles.items()}


def pronoun_tallies(pairs: list[tuple[Document, Document]]) -> dict[str, Tallies]:
    """Count each benchmark's own documents, for the benchmarks that the key has."""
    counted = {
        name: [counts for pair in pairs if (counts := each.tally(*pair))]
        for name, each in PRONOUN_SCORES.items()
    }
    return {name: np.array(rows, dtype=float) for name, rows in counted.items() if rows}


def pronoun_figures(tallies: Mapping[str, Tallies]) -> dict[str, float]:
    """Compute each benchmark's figures. One that the documents say nothing of is left out."""
    parts = (PRONOUN_SCORES[name].compute(counts.sum(axis=0)) for name, counts in tallies.items())
    return {name: float(v) for part in parts for name, v in part.items() if np.isfinite(v)}


def in_place_of_conll(tallies: Mapping[str, Sized], documents: int) -> str | None:
    """Name the benchmark that all the documents are of, if CoNLL F1 means little on it."""
    whole = (name for name, counts in tallies.items() if len(counts) == documents)
    return next((name for name in whole if PRONOUN_SCORES[name].replaces_conll), None)


def figure_text(name: str, value: float, decimals: int) -> str:
    """Format a figure in percent, unless it is GAP's ratio."""
    return f"{value:.2f}" if name == "gap_ratio" else f"{100 * value:.{decimals}f}"
