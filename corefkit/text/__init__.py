"""Raw text to tokens, and tokens to parses."""

from corefkit.document import Document
from corefkit.text.annotator import (
    ANNOTATORS,
    annotator_tokens,
    check_annotator,
    parsed,
    prepare_annotator,
)
from corefkit.text.language import base_language, guess_language, language_code
from corefkit.text.tokeniser import tokenise

__all__ = [
    "ANNOTATORS",
    "base_language",
    "check_annotator",
    "from_text",
    "guess_language",
    "language_code",
    "parsed",
    "prepare_annotator",
    "tokenise",
]


def from_text(text: str, language: str | None, name: str, annotator: str | None) -> Document:
    """Raw text in the annotator's tokens, if there is one, and otherwise in ours."""
    if annotator:
        return annotator_tokens(annotator, text, language, name)
    return tokenise(text, language, name)
