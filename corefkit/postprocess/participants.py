"""Who *I* and *you* are, where it is known who speaks and to whom."""

from bisect import bisect_right
from dataclasses import replace

from corefkit.document import Document, Entity, Extent, Mention
from corefkit.languages import base_language, language_of, plain
from corefkit.text.quotations import quote_levels


def entity_names(document: Document) -> list[str]:
    """Each entity's name. One that is only ever *I* or *you* takes its person's."""
    people = people_of(document)
    persons = ({people.get(mention.extent) for mention in entity} for entity in document.entities)
    return [
        (len(own) == 1 and own.pop()) or entity.name
        for entity, own in zip(document.entities, persons, strict=True)
    ]


def with_participants(document: Document) -> Document:
    """Make each person one entity, where the turns say whom they are `to`, as a mail's do."""
    if not any(_addressees(document)[1]):
        return document
    people = people_of(document)
    groups: dict[str, list[Mention]] = {person: [] for person in people.values()}
    names = {person: person for person in groups}
    firsts = [person.split()[0] for person in groups]
    names |= {n: person for n, person in zip(firsts, groups, strict=True) if firsts.count(n) == 1}
    others = []
    for entity in document.entities:
        rest: list[Mention] = []
        for mention in entity:
            (groups[people[mention.extent]] if mention.extent in people else rest).append(mention)
        if rest and (person := names.get(Entity(rest).name)):
            groups[person] += rest
        else:
            others.append(rest)
    return replace(document, entities=tuple(map(Entity, [*groups.values(), *others])))


def people_of(document: Document) -> dict[Extent, str]:
    """The person of each *I* and *you* that is outside quotation marks, where that is known."""
    if not (document.speakers and document.entities):
        return {}
    kinds = language_of(base_language(document.language or "en")).pronoun_kinds
    levels = quote_levels(document.tokens)
    (starts, addressees), people = _addressees(document), {}
    for mention in document.mentions:
        if mention.end == mention.start + 1 and not levels[mention.start] % 2:
            to = addressees[bisect_right(starts, mention.start_char or 0)]
            speaker = document.speakers[mention.start]
            persons = {"I": speaker, "you": None if to == speaker else to}
            if person := persons.get(kinds.get(plain(mention.text), "")):
                people[mention.extent] = person
    return people


def _addressees(document: Document) -> tuple[list[int], list[str | None]]:
    """List the character at which each turn starts, and whom each is to, after a leading None."""
    starts, addressees = list[int](), list[str | None]([None])
    match document.fields:
        case {"turns": [*turns], "turn_offsets": [*offsets]}:
            for pair in zip(turns, offsets, strict=False):
                match pair:
                    case turn, [int(start), _]:
                        to = turn.get("to") if isinstance(turn, dict) else None
                        starts.append(start)
                        addressees.append(to.strip() or None if isinstance(to, str) else None)
    return starts, addressees
