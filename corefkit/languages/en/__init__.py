"""English."""

from dataclasses import replace

from corefkit.languages.en import rewriting, words

ENGLISH = replace(words.WORDS, replaced=rewriting.replaced)
