"""Raw text to tokens."""

from corefkit.text.language import guess_language, language_code
from corefkit.text.tokeniser import tokenise

__all__ = ["guess_language", "language_code", "tokenise"]
