"""French."""

from dataclasses import replace

from corefkit.languages.fr import rewriting, tokens, words

FRENCH = replace(words.WORDS, replaced=rewriting.replaced, tokens=tokens.split)
