"""Which mentions may be followed by a name: *the company (Arvo Systems)*, or *I (Ann Lee)*."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from corefkit.document import Entity, Extent, Mention
from corefkit.languages import best_name
from corefkit.rewriting.pronouns import Resolver

_FARTHEST = 400  # tokens from a thing's name, beyond which "the country" is often another


class NamedEntity(NamedTuple):
    name: str
    type: str | None  # None if the model predicts no types


class Named(NamedTuple):
    """A mention of something that has a proper name."""

    mention: Mention
    entity: NamedEntity
    has_name: bool  # in its own words
    takes_name: bool  # after it, if the name is not near


def named_mentions(resolver: Resolver, people: Mapping[Extent, str]) -> list[Named]:
    """List the mentions of named things in text order. `people` says who *I* and *you* are."""
    # A label such as "user" or "S1" is no name.
    speakers = {k: v for k, v in people.items() if v[0].isupper() and re.fullmatch(r"\D{2,}", v)}
    found: list[Named] = []
    for number, entity in enumerate(resolver.document.entities):
        found += (
            Named(m, NamedEntity(speakers[m.extent], entity.type), False, True)
            for m in entity
            if m.extent in speakers
        )
        if name := resolver.proper_name(number):
            own = _of_entity(resolver, entity, NamedEntity(name, entity.type))
            found += (each for each in own if each.mention.extent not in speakers)
    return sorted(found, key=lambda each: (each.mention.start, -each.mention.end))


def _of_entity(resolver: Resolver, entity: Entity, named: NamedEntity) -> Iterator[Named]:
    """Yield an entity's mentions. A description is as sure as the mentions that lead up to it."""
    language, words = resolver.language, {*re.findall(r"\w+", named.name.lower())}
    words -= {*language.people.titles, *language.frequent_words}
    owners, last_name, is_trusted = {*language.possessives, *language.participants}, 0, False
    for mention in (each for each in entity if not each.is_zero):
        name, first = best_name([mention.text]), resolver.words[mention.start]
        is_whole = named.name in mention.text
        has_name = is_whole or bool(name and name.is_proper)
        is_definite = language.definiteness.get(first) in ("definite", "demonstrative")
        is_description = bool(name) and is_definite and first not in owners
        is_sure = is_trusted and mention.start - last_name < _FARTHEST
        is_alike = is_whole or not words.isdisjoint(re.findall(r"\w+", mention.text.lower()))
        # Under another name, the entity may have drifted to someone else.
        own = named._replace(name=name.text) if name and has_name and not is_alike else named
        yield Named(mention, own, has_name, is_sure and is_description)
        if has_name:
            last_name, is_trusted = mention.start, is_alike
        elif mention.name_probability is not None:
            is_trusted = is_trusted and mention.name_probability >= resolver.least
