"""What stands between a document's tokens: as it was typed, or else as it probably was."""

import re
from collections.abc import Collection, Sequence

from corefkit.document import Document

_OPENING = re.compile(r"[(\[{“‘„¿¡$£]|``?|-L[RSC]B-")
_CLOSING = re.compile(r"[.,…)\]}”’،؛؟]+|''|-R[RSC]B-|(?i:n['’]t|['’](?:s|m|d|ll|re|ve))")
_TIGHT_UNLESS_FRENCH = re.compile(r"[!?;:%]+")
_ELIDED = re.compile(r"\w+['’]")  # French qu'
_INVERTED = re.compile(r"-[^\W\d]+(?:-\w+)?")  # French -ce and -t-il
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff65]")  # Chinese and Japanese


def gaps_of(document: Document) -> list[str]:
    """The text before each token, and then after the last."""
    if document.text is not None and len(document.offsets) == len(document.tokens):
        starts = [0, *(end for _, end in document.offsets)]
        ends = [*(start for start, _ in document.offsets), len(document.text)]
        gaps = [document.text[start:end] for start, end in zip(starts, ends, strict=True)]
        return [re.sub("\r\n?", "\n", gap) for gap in gaps]
    turns = {start for start, _ in document.turns}
    sentences = [start for start, _ in document.sentences]
    notes = (*document.carried.misc, *(word.misc for word in document.carried.multiwords))
    if any("SpaceAfter=No" in note for note in notes):
        gaps = _recorded_gaps(document)
    else:
        gaps = guessed_gaps(document.tokens, {*turns, *sentences}, document.language)
        gaps = [gap.replace("\n", " ") for gap in gaps]
    paragraphs = [
        start
        for start, comments in zip(sentences, document.carried.comments, strict=False)
        if any(comment.split()[1:2] == ["newpar"] for comment in comments)
    ]
    for start in {*turns, *(paragraphs or sentences)} - {0}:
        gaps[start] = "\n\n" if start in paragraphs else "\n"
    return gaps


def _recorded_gaps(document: Document) -> list[str]:
    """Read the spacing off CoNLL-U. *du* stays *de le*, since a mention may take only a part."""
    notes = document.carried.misc or ["_"] * len(document.tokens)
    gaps = ["", *("" if "SpaceAfter=No" in note else " " for note in notes)]
    for (start, end), form, misc in document.carried.multiwords:
        if form == "".join(document.tokens[start:end]):
            gaps[start + 1 : end] = [""] * (end - start - 1)
        if "SpaceAfter=No" in misc:
            gaps[end] = ""
    return [*gaps[:-1], ""]


def guessed_gaps(tokens: Sequence[str], lines: Collection[int], language: str | None) -> list[str]:
    """Guess the spacing of tokens that came with no text. `lines` are those that start one."""
    is_french = (language or "").lower().startswith("fr")
    gaps, is_quoting, is_glued = [], False, True
    for number, token in enumerate(tokens):
        opens, closes = bool(_OPENING.fullmatch(token)), bool(_CLOSING.fullmatch(token))
        if token == '"':
            # A sentence's edge settles which it is, so that one stray mark does not turn the rest.
            is_last = number + 1 in lines or number + 1 == len(tokens)
            opens = is_quoting = not is_last and (number in lines or not is_quoting)
            closes = not opens
        elif token == "'":
            closes = number > 0 and tokens[number - 1].endswith(("s", *".,!?"))
            opens = not closes
        elif is_french:
            opens |= bool(_ELIDED.fullmatch(token))
            closes |= bool(_INVERTED.fullmatch(token))
        else:
            closes |= bool(_TIGHT_UNLESS_FRENCH.fullmatch(token))
        is_tight = is_glued or closes or _UNSPACED.match(token)
        gaps.append("\n" if number and number in lines else "" if is_tight else " ")
        is_glued = opens or bool(_UNSPACED.match(token[-1:]))
    return [*gaps, ""]
