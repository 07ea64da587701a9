"""What is known of each token without a network, as a table of integers.

The columns are such that anything about a span, like its head or a hash of its words, takes one
look-up at its first token and one at its last. So it can be worked out on any device.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Ints, numbered
from corefkit.backends.ranker.arrays import Array
from corefkit.document import Document
from corefkit.languages import language_of, plain
from corefkit.text.quotations import quotations

# What a pronoun or title says of its referent. Two different kinds clash.
KINDS = ("none", "masculine", "feminine", "neuter", "plural", "speaker or hearer", "we")

_BASE = 0x5851F42D4C957F2D  # of the hashes. It is odd, so it has an inverse modulo 2**64
_INVERSE = np.uint64(pow(_BASE, -1, 2**64)).astype(np.int64)


class Setting(NamedTuple):
    """How a document is to be read."""

    language: str
    genre: int  # a row in the model's labels
    scheme: int  # likewise


class Tokens(NamedTuple):
    """The table's columns. Each is (tokens,)."""

    position: Array  # in the document
    sentence: Array
    speaker: Array
    turn: Array
    quotation: Array  # from 1, and 0 outside them
    boundary: Array  # 0 within a sentence, 1 where one begins, 2 where a turn does
    genre: Array
    scheme: Array
    word: Array  # equal for equal words, whatever their case
    is_name: Array  # whether it has a capital that no sentence or quotation accounts for
    kind: Array  # its place in KINDS, as a mention of one word
    title_kind: Array  # and as the first word of a longer one
    voice: Array  # n for the unquoted "I" of known speaker n, -n for their "you", or else 0
    to_head: Array  # the distance to the head of a span that starts here and runs on past it
    heads_pair: Array  # whether it heads a span that ends with the next word, as in "Ann 's"
    to_content: Array  # the distance to the first word from here that is no determiner
    to_conjunction: Array  # and to the first conjunction
    hash_before: Array  # a rolling hash of the document's words before it
    hash_through: Array  # and of those and itself. A span's hash is a difference of two
    hash_shift: Array  # multiplies that difference, so that the span's place does not matter


def token_table(document: Document, setting: Setting) -> NDArray[np.int32]:
    """Describe a document that has tokens. The result is (columns of Tokens, tokens)."""
    tokens, count = document.tokens, len(document.tokens)
    words, head = list(map(plain, tokens)), language_of(setting.language).head
    lengths = [end - start for start, end in document.sentences]
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    speaker = numbered(document.speakers) if document.speakers else np.zeros(count, np.int64)
    begins_turn = _changes(speaker)
    boundary = np.where(begins_turn, 2, _changes(sentence))
    boundary[0] = 1
    quotation = quotations(tokens, boundary > 0)
    traits = np.array([_traits(word, setting.language) for word in words]).T
    kind, title_kind, person, is_determiner, is_conjunction = traits
    is_participant = kind >= KINDS.index("speaker or hearer")
    is_known = np.array(list(map(bool, document.speakers))) if document.speakers else False
    # Every language's rule picks the first word that fits, judging by that word and the next.
    pairs = list(zip(words, [*words[1:], ""], strict=True))
    word = numbered(words)
    terms = (word + 1) * np.full(count, _BASE).cumprod()
    hashes = terms.cumsum()
    columns = Tokens(
        position=np.arange(count),
        sentence=sentence,
        speaker=speaker,
        turn=begins_turn.cumsum(),
        quotation=quotation,
        boundary=boundary,
        genre=setting.genre,
        scheme=setting.scheme,
        word=word,
        is_name=_has_own_capital(tokens) & (boundary == 0),
        kind=np.where(is_participant & (quotation > 0), 0, kind),  # a quoted "I" may be a "she"
        title_kind=title_kind,
        voice=person * (speaker + 1) * (is_known & (quotation == 0)),
        to_head=_distance_to(np.array([head((*pair, "")) == 0 for pair in pairs])),
        heads_pair=[head(pair) == 0 for pair in pairs],
        to_content=_distance_to(is_determiner == 0),
        to_conjunction=_distance_to(is_conjunction == 1),
        hash_before=hashes - terms,
        hash_through=hashes,
        hash_shift=np.full(count, _INVERSE).cumprod() * _BASE,
    )
    table = np.empty((len(columns), count), np.int32)  # which leaves the hashes modulo 2**32
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return table


@lru_cache(2**16)
def _traits(word: str, language_code: str) -> tuple[int, ...]:
    """Look up a word's kind, title kind, person, and whether it is a determiner or conjunction."""
    language = language_of(language_code)
    pronoun, gender = language.pronoun_kinds.get(word), language.gender.get(word, "none")
    kind = {"I": "speaker or hearer", "you": "speaker or hearer", "we": "we"}.get(pronoun or "")
    if pronoun in ("third", "possessive", "reflexive"):
        kind = "plural" if language.number.get(word) == "plural" else gender
    return (
        KINDS.index(kind or "none"),
        KINDS.index(gender if word.rstrip(".") in language.people.titles else "none"),
        (pronoun == "I") - (pronoun == "you"),
        word in language.definiteness,
        word in language.people.conjunctions,
    )


def _has_own_capital(tokens: Sequence[str]) -> Flags:
    pairs = zip(["", *tokens], tokens, strict=False)
    return np.array(
        [t[1:] != "" and t[0].isupper() and (b[:1].isalnum() or b == ",") for b, t in pairs]
    )


def _changes(values: Ints) -> Flags:
    return np.concatenate([[False], values[1:] != values[:-1]])


def _distance_to(flags: Flags) -> Ints:
    """Count the tokens from each one to the next that is flagged, or to the end."""
    positions = np.arange(len(flags))
    return np.minimum.accumulate(np.where(flags, positions, len(flags))[::-1])[::-1] - positions
