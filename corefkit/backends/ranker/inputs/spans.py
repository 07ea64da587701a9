"""Which spans are worth ranking."""

import math

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Ints
from corefkit.backends.nesting import uncrossed
from corefkit.backends.ranker.inputs.passages import Passage
from corefkit.backends.ranker.inputs.relations import FACTS, KEYS, KINDS
from corefkit.document import Mention
from corefkit.languages import Language, language_of

# Mentions are under 0.4 a token over a page, but a short text may be full of them.
_LEAST_LENGTH = 100


class Spans:
    """The kept spans of a passage, in text order."""

    def __init__(self, passage: Passage, starts: Ints, ends: Ints) -> None:
        self.passage, self.starts, self.ends = passage, starts, ends
        self.facts = facts = np.empty(len(starts), dtype=FACTS)
        facts["sentence"], facts["speaker"] = passage.sentences[starts], passage.speakers[starts]
        facts["turn"], facts["quotation"] = passage.turns[starts], passage.quotations[starts]
        facts["end"] = ends + passage.offset
        strings = [passage.words[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        language = language_of(passage.language)
        self.keys = [_keys(words, language) for words in strings]
        for column, key in enumerate(KEYS):
            facts[key] = [keys[column] for keys in self.keys]
        quoted = zip(strings, (facts["quotation"] > 0).tolist(), strict=True)
        facts["kind"] = [KINDS.index(_kind(*each, language)) for each in quoted]

    def __len__(self) -> int:
        return len(self.starts)

    @classmethod
    def given(cls, passage: Passage, mentions: list[Mention]) -> "Spans":
        hulls = np.array([mention.hull for mention in mentions], dtype=np.int64).reshape(-1, 2)
        return cls(passage, *(hulls - passage.offset).clip(max=len(passage)).T)

    @classmethod
    def pruned(
        cls, passage: Passage, scores: NDArray[np.float32], per_token: float, least: float
    ) -> "Spans":
        """The best by their log-odds (tokens, widths), skipping any that crosses a better one."""
        starts, widths = np.nonzero(scores > math.log(least / (1 - least)))
        order = np.argsort(-scores[starts, widths], kind="stable")
        ranked = np.stack([starts, starts + widths + 1], axis=1)[order].tolist()
        limit = max(1, int(per_token * max(len(passage), _LEAST_LENGTH)))
        kept = uncrossed(ranked, len(passage), limit)
        return cls(passage, *np.array(kept, dtype=np.int64).reshape(-1, 2).T)

    def mentions(self) -> list[Mention]:
        """With their places in the whole document."""
        if self.passage.given is not None:
            return self.passage.given
        offset = self.passage.offset
        return list(
            map(Mention.over, (self.starts + offset).tolist(), (self.ends + offset).tolist())
        )


def _keys(words: tuple[str, ...], language: Language) -> tuple[int, ...]:
    """In the order of KEYS. No two kinds of key have a hash in common."""
    strings = words, words[language.head(words)], words[-1], language.first_content(words)
    return tuple(map(hash, enumerate(strings)))


def _kind(words: tuple[str, ...], is_quoted: bool, language: Language) -> str:
    """One of KINDS. A quoted "I" has none, since it may be the "she" of the story."""
    first = words[0]
    if len(words) > 1:
        is_titled = first.rstrip(".") in language.people.titles
        is_one = is_titled and language.people.conjunctions.isdisjoint(words)
        return language.gender.get(first, "none") if is_one else "none"
    person = language.pronoun_kinds.get(first)
    if person in ("I", "you", "we"):
        return "none" if is_quoted else "we" if person == "we" else "speaker or hearer"
    if person not in ("third", "possessive", "reflexive"):
        return "none"
    return (
        "plural" if language.number.get(first) == "plural" else language.gender.get(first, "none")
    )


def within_sentences(passage: Passage, max_span: int) -> NDArray[np.bool_]:
    """Which of the spans (tokens, widths) end in the sentence where they start."""
    padded = np.pad(passage.sentences, (0, max_span - 1), constant_values=-1)
    lasts = np.lib.stride_tricks.sliding_window_view(padded, max_span)
    return np.asarray(lasts == passage.sentences[:, None])
