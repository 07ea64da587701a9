"""Raw text to tokens and parses, and back to text."""

from collections.abc import Sequence

from corefkit.document import Document
from corefkit.languages.identification import (
    OTHER_LANGUAGE,
    base_language,
    guess_language,
    language_code,
    language_name,
    other_language,
    text_language,
)
from corefkit.text.annotator import (
    ANNOTATORS,
    annotator_tokens,
    check_annotator,
    parsed,
    prepare_annotator,
)
from corefkit.text.dialogue import Turn, spoken
from corefkit.text.tokeniser import sentence_starts, tokenise

__all__ = [
    "ANNOTATORS",
    "OTHER_LANGUAGE",
    "base_language",
    "check_annotator",
    "from_text",
    "guess_language",
    "language_code",
    "language_name",
    "other_language",
    "parsed",
    "prepare_annotator",
    "sentence_starts",
    "tokenise",
]


def from_text(
    text: str,
    language: str | None,
    name: str,
    annotator: str | None,
    turns: Sequence[Turn] | None = None,
) -> Document:
    """Raw text in the annotator's tokens, if there is one, and otherwise in ours."""
    if turns is not None:
        language = language or text_language(text)
        return spoken(text, turns, lambda turn: from_text(turn, language, name, annotator))
    if annotator:
        return annotator_tokens(annotator, text, language, name)
    return tokenise(text, language, name)
