"""All that depends on the language: its words, heads, names, token rules and rewriting."""

from corefkit.languages.identification import (
    DEFAULT_LANGUAGE,
    OTHER_LANGUAGE,
    READY_LANGUAGES,
    base_language,
    guess_language,
    language_code,
    language_name,
    other_language,
    text_language,
)
from corefkit.languages.language import PRONOUN_KINDS, Language
from corefkit.languages.lists import plain
from corefkit.languages.naming import Name, best_name
from corefkit.languages.place import Edit, Place
from corefkit.languages.registry import LANGUAGES, language_of
