"""From the aliases that some references have by their own words, to those of all the others.

A back-end's links are good from one mention to the next, and drift over a page. So a mention goes
with the nearest before it in its entity that it agrees with, and each name starts afresh.
"""

from collections.abc import Sequence
from itertools import chain

from corefkit.books.references import GENDERS, Alias, Chapter, Figure, agree


def link(chapters: Sequence[Chapter]) -> None:
    """Give every reference an alias. Those of "I" and "you" hold until the speakers are known."""
    for entity in (entity for chapter in chapters for entity in chapter.entities):
        anchors, earlier = [each.anchor for each in entity if each.anchor], list[Alias]()
        for each in entity:
            each.alias = each.anchor
            if each.kind in ("I", "you"):
                continue
            near = chain(reversed(earlier), anchors)
            fitting = (other for other in near if agree(each.gender, other.figure.gender))
            alias = each.anchor or next(fitting, None) or Alias(each.text, Figure(), "passing")
            if alias.kind == "passing":
                if each.gender != "neuter":
                    alias.figure.gender = alias.figure.gender or each.gender
                if each.kind == "description" and not alias.is_described:
                    alias.text, alias.is_described = each.text, True
            each.alias = alias
            earlier += [] if each.is_address else [alias]
        known = (each.alias for each in entity if each.alias)
        alias = next(known, None) or Alias(entity[0].text, Figure(), "passing")
        for each in entity:
            alias = each.alias = each.alias or alias


def adopt_pronouns(chapters: Sequence[Chapter]) -> None:
    """Take a person who is only ever "he" or "she" for the latest figure of that gender."""
    latest: dict[str | None, Alias] = {}
    adopted: dict[Alias, Alias] = {}
    for each in chain.from_iterable(chapter.references for chapter in chapters):
        if not (alias := each.alias) or each.kind in ("I", "you") or each.is_address:
            continue
        is_bare = alias.kind == "passing" and not alias.is_described
        if is_bare and each.gender in GENDERS and each.type == "person":
            each.alias = alias = adopted.setdefault(alias, latest.get(each.gender, alias))
        latest[alias.figure.gender] = alias
