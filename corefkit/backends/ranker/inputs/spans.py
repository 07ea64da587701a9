"""Which spans are worth ranking."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Ints
from corefkit.backends.nesting import uncrossed
from corefkit.backends.ranker.inputs.passages import Passage
from corefkit.backends.ranker.inputs.relations import FACTS, KEYS, KINDS
from corefkit.backends.ranker.inputs.zeros import Zero, new_node
from corefkit.document import EmptyNode, Mention, Span
from corefkit.languages import Language, language_of

# Mentions are under 0.4 a token over a page, but a short text may be full of them.
_LEAST_LENGTH = 100


class Spans:
    """The kept spans of a passage, in text order. A zero's span is the word that it depends on."""

    def __init__(
        self, passage: Passage, starts: Ints, ends: Ints, zeros: Mapping[int, Zero] | None = None
    ) -> None:
        """`zeros` are by their places among the spans."""
        self.passage, self.starts, self.ends, self.zeros = passage, starts, ends, zeros or {}
        self.facts = facts = np.empty(len(starts), dtype=FACTS)
        facts["sentence"], facts["speaker"] = passage.sentences[starts], passage.speakers[starts]
        facts["turn"], facts["quotation"] = passage.turns[starts], passage.quotations[starts]
        facts["end"] = ends + passage.offset
        strings = [passage.words[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        for place, zero in self.zeros.items():
            strings[place] = (f"<{zero.relation}>",)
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

    def with_zeros(self, zeros: Sequence[Zero]) -> tuple["Spans", Ints]:
        """And where each of the new spans is, among these and then the zeros."""
        words = np.array([zero.word for zero in zeros], dtype=np.int64) - self.passage.offset
        starts, ends = np.concatenate([self.starts, words]), np.concatenate([self.ends, words + 1])
        order = np.argsort(starts, kind="stable")
        placed = {
            place: zeros[n - len(self)] for place, n in enumerate(order.tolist()) if n >= len(self)
        }
        return Spans(self.passage, starts[order], ends[order], placed), order

    def new_nodes(self) -> dict[int, EmptyNode]:
        """For the zeros, unless they were given."""
        passage, nodes = self.passage, dict[int, EmptyNode]()
        for place, zero in self.zeros.items() if passage.zeros is None else ():
            token = self.starts[place]
            sentence = int(passage.sentences[token]), int(passage.sentence_starts[token])
            nodes[place] = new_node(zero, *sentence, rank=len(nodes) + 1)
        return nodes

    def mentions(self) -> list[Mention]:
        """With their places in the whole document."""
        passage, new = self.passage, self.new_nodes()
        if passage.given is not None:
            mentions = list(passage.given)
        else:
            hulls = np.delete([self.starts, self.ends], list(self.zeros), axis=1) + passage.offset
            mentions = list(map(Mention.over, *hulls.tolist()))
        for place, zero in self.zeros.items():
            node = passage.zeros[zero] if passage.zeros else new[place].id
            mentions.insert(place, Mention((), (node,)))
        return mentions

    def identities(self) -> list[tuple[Span, ...] | Zero]:
        """What gold labels know each by."""
        return [self.zeros.get(n) or mention.spans for n, mention in enumerate(self.mentions())]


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
