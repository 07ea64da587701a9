"""English."""

from dataclasses import replace

from corefkit.languages.en import people, rewriting, tokens, words

ENGLISH = replace(
    words.WORDS, people=people.PEOPLE, replaced=rewriting.replaced, tokens=tokens.split
)
