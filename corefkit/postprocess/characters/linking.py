"""From the aliases that some references have by their own words, to those of all the others.

A back-end's links are good from one mention to the next, and drift over a page. So a mention goes
with the nearest before it in its entity that it agrees with, and each name starts afresh.
"""

from collections.abc import Iterable
from itertools import chain

from corefkit.postprocess.characters.references import (
    GENDERS,
    Alias,
    Chapter,
    Figure,
    Reference,
    agree,
)

_REACH = 200  # tokens back to someone whom a stray "he" or "she" may mean


def link_third_persons(chapter: Chapter) -> None:
    for reference in chapter.references:
        reference.alias = reference.anchor
    earlier: list[list[Reference]] = [[] for _ in chapter.entities]
    latest: dict[str | None, Reference] = {}  # by gender, in the narration
    for reference in chapter.references:
        if reference.kind in ("I", "you"):
            continue
        before = earlier[reference.entity]
        alias = reference.alias = (
            reference.anchor
            or _first_fitting(reference, (e for e in reversed(before) if not e.is_address))
            or _without_antecedent(reference, chapter, latest.get(reference.gender))
        )
        if alias.kind == "passing":
            if reference.gender != "neuter":
                alias.figure.gender = alias.figure.gender or reference.gender
            if reference.kind == "description" and not alias.is_described:
                alias.text, alias.is_described = reference.text, True
        before.append(reference)
        if reference.quotation is None:
            latest[alias.figure.gender] = reference


def _without_antecedent(reference: Reference, chapter: Chapter, latest: Reference | None) -> Alias:
    """A stray "she" or "the girl" means the last woman mentioned. Others wait for a name."""
    is_near = latest and reference.mention.start - latest.mention.end < _REACH
    recent = latest.alias if latest and is_near and reference.gender in GENDERS else None
    if recent and reference.kind == "pronoun":
        return recent
    anchored = [each for each in chapter.entities[reference.entity] if each.anchor]
    later = (each for each in anchored if each.mention.start >= reference.mention.start)
    return (
        _first_fitting(reference, chain(later, reversed(anchored)))
        or (recent if reference.is_vague else None)
        or Alias(reference.text, Figure(), "passing")
    )


def _first_fitting(reference: Reference, others: Iterable[Reference]) -> Alias | None:
    aliases = (each.alias for each in others if each.alias)
    return next((each for each in aliases if agree(reference.gender, each.figure.gender)), None)
