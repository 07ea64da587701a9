"""Features beyond CROC's: heads, words and context, speakers' persons, learned scores, syntax.

A model names the features that it was trained on, so one may be added here but never changed.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from corefkit._util.arrays import Floats, Ints, numbered
from corefkit.backends.pairwise.features.columns import (
    COUNT,
    FLAG,
    ODDS,
    RATE,
    Column,
    Columns,
    Kind,
    of_both,
)
from corefkit.backends.pairwise.features.croc import MentionTable
from corefkit.backends.pairwise.features.sets import Sets
from corefkit.backends.pairwise.mentions.attributes import AGAIN, NON_REFERRING, Described
from corefkit.backends.pairwise.mentions.outline import Outline, stem
from corefkit.document import Document
from corefkit.languages import PRONOUN_KINDS, plain
from corefkit.text.quotations import quote_levels

_UPOS = ("other", "NOUN", "PROPN", "PRON", "DET", "NUM", "ADJ", "ADV", "VERB")
_RELATIONS = (
    "other", "nsubj", "obj", "iobj", "obl", "nmod", "nmod:poss", "appos", "conj", "compound",
    "root", "expl", "vocative", "ccomp", "xcomp", "advcl", "det",
)  # fmt: skip

RARE = "(rare)"
_VOCABULARY_SIZE = 250  # LightGBM keeps 255 values of a category apart
_FUNCTION_WORDS = 80  # the most frequent, which say little when two mentions share them
_I, _YOU = PRONOUN_KINDS.index("I"), PRONOUN_KINDS.index("you")
_PARTICIPANTS = Kind("category", ("unknown", "no", "yes"))
_TIES = Kind("category", ("none", "m1 governs", "m2 governs", "siblings", "m1's governor above"))


def vocabulary(documents: Iterable[Document]) -> list[str]:
    """List the words that features tell apart, most frequent first."""
    counts = Counter(plain(token) for document in documents for token in document.tokens)
    return [RARE, *(word for word, _ in counts.most_common(_VOCABULARY_SIZE))]


class ExtendedTable:
    def __init__(
        self,
        document: Document,
        described: Described,
        table: MentionTable,
        outline: Outline,
        words: Sequence[str],
    ) -> None:
        self.table, self.outline, self.probabilities = table, outline, described.probabilities
        starts, ends, heads = outline.starts, outline.ends, outline.heads
        bounds = np.array(document.sentences, dtype=np.int64).reshape(-1, 2)
        self.sentences = np.searchsorted(bounds[:, 1], starts, side="right")
        quotes = quote_levels(document.tokens)
        self.quotes = quotes[starts]

        common = set(words[:_FUNCTION_WORDS])
        texts = [outline.words[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        head_words = [outline.words[head] for head in heads.tolist()]
        # Each mention's content words, then each one's head, then each one's speaker's name.
        speakers = [document.speakers[n] if document.speakers else None for n in starts.tolist()]
        self.content = Sets(
            [
                *([stem(word) for word in text if word not in common] for text in texts),
                *([stem(word)] for word in head_words),
                *(map(stem, plain(name or "").replace("_", " ").split()) for name in speakers),
            ]
        )
        self.head_letters = Sets(
            [word[n : n + 4] for n in range(len(word) - 3)] for word in head_words
        )
        self.contexts = numbered(tuple(outline.words[end : end + 2]) for end in ends.tolist())

        # How many mentions up to each one agree with each combination of gender and number.
        gender, number = (table.attributes[name].values for name in ("gender", "number"))
        self.classes = gender * 3 + number
        agrees = _compatible(gender, np.arange(12) // 3) & _compatible(number, np.arange(12) % 3)
        rivals = ~np.isin(outline.pronouns, (_I, _YOU))
        self.agreeing = np.cumsum(agrees & rivals[:, None], axis=0)
        self.rivals = np.cumsum(rivals)

        code_of = {word: code for code, word in enumerate(words)}
        codes = np.array([*(code_of.get(word, 0) for word in outline.words), 0, 0], dtype=np.int16)
        places = {"first": starts, "head": heads, "before": starts - 1, "after": ends}
        own = np.arange(len(starts))
        self.columns: Columns = {
            **{
                f"{name}_word": Column(codes[at], Kind("word", words))
                for name, at in places.items()
            },
            "pronoun": Column(outline.pronouns, Kind("category", PRONOUN_KINDS)),
            "capital": Column(
                np.array([document.tokens[h][:1].isupper() for h in heads], bool), FLAG
            ),
            "quoted": Column(self.quotes % 2 == 1, FLAG),
            "words": Column(ends - starts, COUNT),
            "depth": Column(outline.depths, COUNT),
            "rank_in_sentence": Column(
                own - np.searchsorted(self.sentences, self.sentences), COUNT
            ),
            "words_to_end": Column(np.maximum(bounds[self.sentences, 1] - ends, 0), COUNT),
            "head_last_seen": Column(outline.head_recurrence.back, COUNT),
            "head_earlier": Column(outline.head_recurrence.earlier, COUNT),
            "head_later": Column(outline.head_recurrence.later, COUNT),
            "form_last_seen": Column(outline.form_recurrence.back, COUNT),
            "confidence": Column(described.confidence, ODDS),
            **{
                f"{target}_odds": Column(_log_odds(self.probabilities[target]), ODDS)
                for target in ("new", AGAIN, NON_REFERRING)
                if target in self.probabilities
            },
        }
        self._add_syntax(document, heads)

    def _add_syntax(self, document: Document, heads: Ints) -> None:
        """Add each head's tag, role and governors. Without a parse they are unknown."""
        tree, parsed = self.outline.tree, document.syntax
        for name, labels in ("upos", _UPOS), ("deprel", _RELATIONS):
            codes = [_coded(getattr(parsed[h], name), labels) if tree else 0 for h in heads]
            self.columns[name] = Column(np.array(codes, np.int8), Kind("category", labels))
        self.governors = tree.parents[heads] if tree else heads
        self.grand_governors = tree.parents[self.governors] if tree else heads
        self.governor_words = numbered(self.outline.words[n] for n in self.governors.tolist())


SYNTACTIC = (
    "m1_upos", "m2_upos", "m1_deprel", "m2_deprel", "tie", "id_deprel", "id_governor_word",
)  # fmt: skip


def extended_features(extended: ExtendedTable, m1: Ints, m2: Ints) -> Columns:
    outline, count = extended.outline, len(extended.outline.starts)
    same_head = outline.head_keys[m1] == outline.head_keys[m2]
    same_speaker = extended.table.speakers[m1] == extended.table.speakers[m2]
    of_smaller, of_union = extended.content.rates(m1, m2)
    classes, earlier = extended.classes[m2], outline.head_recurrence.earlier
    ahead, form_ahead = outline.head_recurrence.ahead[m1], outline.form_recurrence.ahead[m1]
    deprels = extended.columns["deprel"].values

    def holds(mention: Ints, word_sets: Ints) -> Column:
        return Column(extended.content.rates(mention, word_sets)[0] > 0, FLAG)

    def same(values: Ints) -> Column:
        return Column(values[m1] == values[m2], FLAG)

    return of_both(extended.columns, m1, m2) | {
        "id_head": Column(same_head, FLAG),
        "m1_has_head": holds(m1, m2 + count),
        "m2_has_head": holds(m2, m1 + count),
        "m1_names_speaker": holds(m1, m2 + 2 * count),
        "m2_names_speaker": holds(m2, m1 + 2 * count),
        "content_incl_rate": Column(of_smaller, RATE),
        "content_com_rate": Column(of_union, RATE),
        "head_likeness": Column(extended.head_letters.rates(m1, m2)[0], RATE),
        "id_context": same(extended.contexts),
        "id_outermost": same(outline.outermost),
        "id_end": same(outline.ends),
        "id_participant": Column(_same_participant(extended, m1, m2, same_speaker), _PARTICIPANTS),
        "distance_sentence": Column(extended.sentences[m2] - extended.sentences[m1], COUNT),
        "distance_quote": Column(extended.quotes[m2] - extended.quotes[m1], COUNT),
        "distance_head": Column(np.abs(outline.heads[m2] - outline.heads[m1]), COUNT),
        "rivals_between": Column(extended.rivals[m2 - 1] - extended.rivals[m1], COUNT),
        "agreeing_between": Column(
            extended.agreeing[m2 - 1, classes] - extended.agreeing[m1, classes], COUNT
        ),
        "heads_between": Column(same_head * (earlier[m2] - earlier[m1]), COUNT),
        "m1_head_recurs": Column((ahead > 0) & (m1 + ahead < m2), FLAG),
        "m1_form_recurs": Column((form_ahead > 0) & (m1 + form_ahead < m2), FLAG),
        **{
            f"likely_id_{target}": Column(np.einsum("pv,pv->p", each[m1], each[m2]), RATE)
            for target, each in extended.probabilities.items()
            if target in ("gender", "number", "entity_type")
        },
        "tie": Column(_tie(extended, m1, m2), _TIES),
        "id_deprel": same(deprels),
        "id_governor_word": same(extended.governor_words),
    }


def _same_participant(extended: ExtendedTable, m1: Ints, m2: Ints, same_speaker: Ints) -> Ints:
    """One speaker's *I* is the other's *you*. Neighbouring quotations count as two speakers'."""
    first, second = extended.outline.pronouns[m1], extended.outline.pronouns[m2]
    both = ((first == _I) | (first == _YOU)) & ((second == _I) | (second == _YOU))
    same_voice = same_speaker & ((extended.quotes[m2] - extended.quotes[m1]) % 4 == 0)
    return np.where(both, 1 + ((first == second) == same_voice), 0)


def _tie(extended: ExtendedTable, m1: Ints, m2: Ints) -> Ints:
    heads, governors = extended.outline.heads, extended.governors
    ties = [
        governors[m2] == heads[m1],
        governors[m1] == heads[m2],
        governors[m1] == governors[m2],
        governors[m1] == extended.grand_governors[m2],
    ]
    return np.select(ties, range(1, len(ties) + 1))


def _coded(label: str, labels: tuple[str, ...]) -> int:
    """Find a label's place among `labels`, with or without its subtype, or else 0."""
    return next((labels.index(e) for e in (label, label.partition(":")[0]) if e in labels), 0)


def _compatible(codes: Ints, others: Ints) -> Ints:
    """Mark in a table (codes, others) where the two are the same, or either is unknown."""
    return np.asarray((codes[:, None] == others) | (codes[:, None] * others == 0))


def _log_odds(probabilities: Floats) -> Floats:
    """Compute each row's log-odds of having any value but the first."""
    first = probabilities[:, 0].clip(1e-4, 1 - 1e-4)
    return np.asarray(np.log((1 - first) / first))
