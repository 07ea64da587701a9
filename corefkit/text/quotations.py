"""Which tokens are quoted speech. In fiction that is what tells one *I* from another.

Saved weights depend on the exact results of `quotations` (the ranker's) and `quote_levels` (the
pair models'), so neither may change without a migration of the back-end's state.
"""

from collections.abc import Sequence

import numpy as np

from corefkit._util.arrays import Flags, Ints

_CLOSER_OF = {"“": "”", "«": "»", "‘": "’", "``": "''", "`": "'", '"': '"', "'": "'"}
_APOSTROPHES = ("'", "’")
_LONGEST = 400  # tokens, after which a quotation's closing mark is taken to be missing


def quotations(tokens: Sequence[str], begins_sentence: Flags) -> Ints:
    """For each token, its quotation's number from 1, or 0. One within another is not counted."""
    numbers = np.zeros(len(tokens), dtype=np.int64)
    count, opened, closer = 0, 0, None
    for index, token in enumerate(tokens):
        after_word = index > 0 and tokens[index - 1][-1:].isalnum()
        is_possessive = token in _APOSTROPHES and after_word
        if closer and index - opened > _LONGEST:
            closer = None
        if closer:
            numbers[index] = count
            # A speech of several paragraphs opens each of them, and closes only the last.
            if _CLOSER_OF.get(token) == closer and begins_sentence[index]:
                opened = index
            elif token == closer and not is_possessive:
                closer = None
        elif token in _CLOSER_OF and not is_possessive and _may_open(begins_sentence, index):
            count, opened, closer = count + 1, index, _CLOSER_OF[token]
            numbers[index] = count
    return numbers


def _may_open(begins_sentence: Flags, index: int) -> bool:
    return index + 1 < len(begins_sentence) and not begins_sentence[index + 1]


def quote_levels(tokens: Sequence[str]) -> Ints:
    """For each token, a number that is odd inside quotation marks and grows at each of them."""
    numbers, number = [], 0
    for token in tokens:
        number += token == '"' or token in (("”", "»", "''") if number % 2 else ("“", "«", "``"))
        numbers.append(number)
    return np.array(numbers, dtype=np.int64)


def marks_before(tokens: Sequence[str]) -> Ints:
    """How many double marks come before each token. Tokens with equal counts are in one voice."""
    return np.cumsum([0, *(token in ('"', "“", "”", "«", "»") for token in tokens)])
