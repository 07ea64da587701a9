"""A text with its third-person pronouns replaced by the names of their entities.

Only a pronoun changes, with any word that is fused to it: the *'re* of *they're*, the *qu'* of
*qu'il*. One that cannot be replaced where it stands is left.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from corefkit.document import Document, Span, language_in
from corefkit.errors import CorefkitError
from corefkit.languages import LANGUAGES, language_name, language_of
from corefkit.rewriting.pronouns import Resolver, changed
from corefkit.text.standoff import with_text

MIN_PROBABILITY = 0.65  # the lowest at which nine names in ten are right in GUM's dev split

_TAG, _SPACE = re.compile(r"<(?!br\b)[^>]*>|\]\([^)]*\)"), re.compile(r"\s|&nbsp;|<br")


class Substitution(NamedTuple):
    """A name for the characters from `start` up to `end` of the original text."""

    start: int
    end: int
    replacement: str
    probability: float | None  # that the name is right. None if the entities came with none


class Edits(list[Substitution]):
    """A document's substitutions, in text order. No two overlap."""


def resolve(document: Document, min_probability: float | None = None) -> str:
    """Give the text, with third-person pronouns replaced by their entities' names.

    A document with no raw text is first laid out a sentence a line.
    """
    document = with_text(document)
    return edited(document, edits(document, min_probability))


def edited(document: Document, substitutions: Iterable[Substitution]) -> str:
    text = with_text(document).text or ""
    changes = ((Span(start, end), new) for start, end, new, _ in substitutions)
    return changed(text, Span(0, len(text)), changes)


def edits(document: Document, min_probability: float | None = None) -> Edits:
    document = with_text(document)
    return edits_by(resolver_of(document, min_probability), document)


def resolver_of(document: Document, min_probability: float | None) -> Resolver:
    """Make the resolver for a document that has its text."""
    least = MIN_PROBABILITY if min_probability is None else checked_probability(min_probability)
    resolver = Resolver(_prose(document), language_of(checked_language(document)), least)
    if min_probability and resolver.is_uncalibrated():
        raise CorefkitError(
            f'the entities of "{document.name}" have no probabilities: they are gold, or from a '
            "model that is not calibrated.\nLeave --min-probability out, or use a ready model."
        )
    return resolver


def edits_by(resolver: Resolver, document: Document) -> Edits:
    text, offsets, found = document.text or "", document.offsets, Edits()
    for (first, end), replacement, probability in resolver.edits(0, len(text), set()):
        gaps = (text[offsets[n - 1].end : offsets[n].start] for n in range(first + 1, end))
        start = offsets[first].start
        # Markup between its tokens would go with the pronoun.
        if not any(map(str.strip, gaps)) and not (found and start < found[-1].end):
            found.append(Substitution(start, offsets[end - 1].end, replacement, probability))
    return found


def checked_language(document: Document) -> str:
    """Give the code of the document's language, or refuse one that has no rules for rewriting."""
    code = language_in(document)
    known = [code for code, each in LANGUAGES.items() if each.replaceable]
    if document.tokens and code not in known:
        raise CorefkitError(
            f'"{document.name}" is in {language_name(code)}, and only '
            f"{' and '.join(map(language_name, known))} can be rewritten.\n"
            "Ask for its entities instead, as jsonl or csv."
        )
    return code


def checked_probability(least: float) -> float:
    if not 0 <= least <= 1:
        raise CorefkitError(f"the least probability cannot be {least}.\nGive one from 0 to 1.")
    return least


def _prose(document: Document) -> Document:
    """Remove all but white space from between the tokens, so that no name takes in markup."""
    text, offsets = document.text or "", document.offsets
    gaps = [text[a.end : b.start] for a, b in pairwise([Span(0, 0), *offsets])]
    if not any(map(str.strip, gaps)):
        return document
    spaces = (" " * bool(_SPACE.search(_TAG.sub("", gap))) for gap in gaps)
    pieces = [space + token for space, token in zip(spaces, document.tokens, strict=True)]
    ends = zip(accumulate(map(len, pieces)), document.tokens, strict=True)
    placed = tuple(Span(end - len(token), end) for end, token in ends)
    return replace(document, text="".join(pieces), offsets=placed)
