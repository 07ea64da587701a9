"""Rule-based tokens and sentences, each token exactly `text[start:end]`.

The rules are spaCy's, which need no model.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise, starmap

from corefkit.document import Document, Span, cut_at
from corefkit.languages import LANGUAGES, OTHER_LANGUAGE, base_language, language_of, text_language
from corefkit.text.token_rules import token_rules

_COLOUR_CODE = r"\x1b\[[0-9;]*[mK]"  # as in a terminal's log; it parts words, like a space
# spaCy's affix rules take quadratic time in the length of an unbroken run, so runs are capped.
_RUN = re.compile(_COLOUR_CODE + r"|([^\s\x00-\x1f\x7f-\x9f\ufeff\u200b]{1,500})")
_ATTACHED = ("Mn", "Mc", "Me", "Cf")  # combining marks, and the likes of a soft hyphen
_BLANK_LINE = re.compile(r"\n\s*\n|\r[^\S\n]*\r|\u2029")
# Other scripts' stops. spaCy leaves them inside a run, where no space follows.
_STOPS = "。｡！？।॥؟۔"  # noqa: RUF001 - not their ASCII twins
_AT_STOPS = re.compile(f"([{_STOPS}])")
# Scripts with no spaces between words: Thai, kana and Chinese characters.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
# spaCy's tokenisers for these need another package, or for Norwegian another code.
_STAND_INS = {**dict.fromkeys(["ja", "ko", "th", "vi"], OTHER_LANGUAGE), "no": "nb"}
_LATIN_END = re.compile(r"[.!?…]+")
_SENTENCE_END = re.compile(f"[.!?…{_STOPS}]+")
_CLOSING = frozenset("\"')]}”’»」』）》】")  # noqa: RUF001


def tokenise(
    text: str, language: str | None = None, name: str = "text", breaks: Iterable[int] = ()
) -> Document:
    """A document with the text's tokens, sentences and offsets. With no language, it is guessed.

    No token runs across any of the positions in `breaks`.
    """
    language = language or text_language(text)
    offsets = list(_offsets(text, base_language(language)))
    if cuts := sorted(set(breaks)):
        offsets = list(_broken(offsets, cuts))
    tokens = tokens_at(text, offsets)
    sentences = tuple(cut_at(sentence_starts(text, offsets, base_language(language)), len(tokens)))
    return Document(name, tokens, sentences, language=language, text=text, offsets=tuple(offsets))


def tokens_at(text: str, offsets: Iterable[Span]) -> tuple[str, ...]:
    """The tokens at these offsets. A word that recurs is one string, which saves memory."""
    met: dict[str, str] = {}
    return tuple(met.setdefault(token := text[start:end], token) for start, end in offsets)


def _offsets(text: str, language: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        start = run.start()
        for length in _token_lengths(run[1], language) if run[1] else ():
            yield Span(start, start := start + length)


@lru_cache(maxsize=50_000)
def _token_lengths(run: str, language: str) -> tuple[int, ...]:
    if run.isascii():
        return tuple(map(len, _split(run, language)))
    # The rules see each letter as one character, however its accents are stored.
    starts = [n for n, c in enumerate(run) if not n or unicodedata.category(c) not in _ATTACHED]
    letters = (run[a:b] for a, b in pairwise([*starts, len(run)]))
    composed = "".join(unicodedata.normalize("NFC", letter)[0] for letter in letters)
    ends = [[*starts, len(run)][end] for end in accumulate(map(len, _split(composed, language)))]
    return tuple(b - a for a, b in pairwise([0, *ends]))


def _broken(offsets: Iterable[Span], breaks: list[int]) -> Iterator[Span]:
    for start, end in offsets:
        inside = breaks[bisect_right(breaks, start) : bisect_left(breaks, end)]
        yield from starmap(Span, pairwise([start, *inside, end]))


def _split(run: str, language: str) -> Iterable[str]:
    """The tokens of a run of characters without white space."""
    rules = token_rules(_STAND_INS.get(language, language))
    run = run.encode(errors="replace").decode()  # spaCy refuses a lone surrogate
    pieces = [run] if language in LANGUAGES else _AT_STOPS.split(run)
    if language in ("ja", "th"):  # a token for each letter, as spaCy gives for Chinese
        pieces = [letter for piece in pieces for letter in _UNSPACED.split(piece)]
    for piece in filter(None, pieces):
        yield from language_of(language).tokens(piece, rules)


def sentence_starts(text: str, offsets: list[Span], language: str = "") -> Iterable[int]:
    """Yield each token after a blank line, or after final punctuation and its closing marks.

    In a language with word lists, another script's stop is in something quoted, and ends nothing.
    """
    final = _LATIN_END if language in LANGUAGES else _SENTENCE_END
    ended, pronouns = False, {each.title() for each in language_of(language).replaceable}
    for index, (before, (start, end)) in enumerate(pairwise(offsets), 1):
        token, gap = text[start:end], text[before.end : start]
        ended = ended or bool(final.fullmatch(text, *before))
        # In "Acme Inc. It" the stop is the sentence's too. "Mr. He" is a name.
        ended |= token in pronouns and text[before.end - 1] == "." and before.end - before.start > 3
        trailing = token in _CLOSING and (not gap or token == "»")
        if _BLANK_LINE.search(gap):
            ended = False
            yield index
        elif ended and not trailing and not final.fullmatch(token):
            ended = False
            # '"Why?" she asked' goes on; text typed without capitals still ends at a full stop.
            if token not in ",;:" and (not token[0].islower() or text[slice(*before)] == "."):
                yield index
