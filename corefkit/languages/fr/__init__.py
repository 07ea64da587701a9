"""French."""

from dataclasses import replace

from corefkit.languages.fr import people, rewriting, tokens, words

FRENCH = replace(
    words.WORDS, people=people.PEOPLE, replaced=rewriting.replaced, tokens=tokens.split
)
