"""Raw text to tokens."""

from corefkit.text.language import base_language, guess_language, language_code
from corefkit.text.tokeniser import tokenise

__all__ = ["base_language", "guess_language", "language_code", "tokenise"]
