"""From the figures of a book to its characters, as found or as a user's table has them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from corefkit.document import Document, Entity
from corefkit.languages import Language
from corefkit.postprocess.characters.references import GENDERS, Alias, Chapter, Figure, Reference

IDS, NAMES = "character_ids", "character_names"  # fields, with an item for each entity
_LEAST_MENTIONS = 3  # of someone who has no name


@dataclass(frozen=True)
class Character:
    """Someone in a book. Ids count from 1, starting with the most mentioned."""

    id: int
    name: str
    aliases: tuple[str, ...]  # the most used first
    pronouns: Mapping[str, int]  # third-person ones, each with its count
    mentions: int
    by_chapter: tuple[int, ...]  # mentions


class Role(NamedTuple):
    """A character before it is counted."""

    name: str
    aliases: list[str]
    references: list[Reference]


def found_roles(chapters: Sequence[Chapter]) -> list[Role]:
    """Every figure, the largest first. Aliases that read the same are numbered."""
    grouped: dict[Figure, list[Reference]] = defaultdict(list)
    for chapter in chapters:
        for each in chapter.references:
            if each.figure:
                grouped[each.figure].append(each)
    roles, taken = [], Counter[str]()
    for references in sorted(grouped.values(), key=len, reverse=True):
        counts = Counter(each.alias for each in references if each.alias)
        aliases = [alias for alias, _ in counts.most_common()]
        for alias in aliases:
            text = alias.text = alias.text.replace(";", ",") or "∅"  # ";" parts them in a table
            while spelling(alias.text) in taken:
                taken[spelling(text)] += 1
                alias.text = f"{text} ({taken[spelling(text)]})"
            taken[spelling(alias.text)] = 1
        roles.append(Role(_best(aliases).text, [a.text for a in aliases], references))
    return roles


def spelling(alias: str) -> str:
    """What two ways of typing one alias have in common."""
    return "".join(filter(str.isalnum, alias.casefold())) or alias.strip()


def _best(aliases: Sequence[Alias]) -> Alias:
    """Of the most used first: a full name whose given name is used too, or else any name."""
    given = Counter(alias.name.words[0] for alias in aliases if alias.name)

    def merit(alias: Alias) -> tuple[bool, ...]:
        if not (name := alias.name):
            return False, alias.kind == "narrator"
        is_full = len(name.words) > 1 and (given[name.words[0]] > 1 or len(given) == 1)
        return True, is_full, is_full and not name.title

    return max(aliases, key=merit)


def is_character(role: Role, speakers: Set[Reference], language: Language) -> bool:
    """Whether it has a title, speaks, or is mostly "he" or "she". Places and groups are not."""
    references = role.references
    aliases = {each.alias for each in references if each.alias}
    names = [alias.name for alias in aliases if alias.name]
    if any(alias.kind == "narrator" for alias in aliases) or any(name.title for name in names):
        return True
    if not language.pronoun_kinds:
        return bool(names)
    kinds = Counter(each.kind for each in references)
    if not names and (len(references) < _LEAST_MENTIONS or not kinds["description"]):
        return False
    genders = Counter(each.gender for each in references if each.kind == "pronoun" or each.is_kin)
    speeches = sum(each in speakers for each in references)
    # Without a neuter, a table is "elle" too, so it takes a name or a noun for a person.
    is_described = any(each.kind == "description" and each.gender in GENDERS for each in references)
    if "neuter" not in language.gender.values() and not (names or speeches or is_described):
        return False
    personal = sum(genders[gender] for gender in GENDERS) + 2 * speeches
    impersonal = genders["plural"] + genders["neuter"] / (3 if speeches else 1)
    return personal > impersonal and personal >= 0.15 * (kinds["name"] + kinds["description"])


def counted(
    roles: Iterable[Role], chapters: Sequence[Chapter], language: Language
) -> tuple[list[Character], list[Document]]:
    """The characters, and each chapter with them as its entities."""
    place = {each: n for n, chapter in enumerate(chapters) for each in chapter.references}
    characters: list[Character] = []
    present: list[dict[int, list[Reference]]] = [defaultdict(list) for _ in chapters]
    for id, role in enumerate(sorted(roles, key=lambda role: -len(role.references)), 1):
        for each in role.references:
            present[place[each]][id].append(each)
        said = (each.text for each in role.references if each.kind == "pronoun")
        pronouns = Counter(word for word in said if word in language.replaceable)
        by_chapter = tuple(len(chapter.get(id, ())) for chapter in present)
        characters.append(
            Character(
                id,
                role.name,
                tuple(role.aliases),
                dict(pronouns.most_common()),
                sum(by_chapter),
                by_chapter,
            )
        )
    pairs = zip(chapters, present, strict=True)
    return characters, [_with_characters(c.document, here, characters) for c, here in pairs]


def _with_characters(
    document: Document, present: Mapping[int, Sequence[Reference]], characters: Sequence[Character]
) -> Document:
    ids = {each.mention.extent: id for id, references in present.items() for each in references}
    # What a back-end said of a link, or a file of an entity, is not true of the character.
    entities = [
        Entity(
            replace(
                each.mention,
                antecedent=None,
                score=None,
                reasons=(),
                probability=None,
                name_probability=None,
                attention=None,
                extra={},
            )
            for each in references
        )
        for references in present.values()
    ]
    document = replace(document, entities=tuple(entities))
    listed = [ids[entity[0].extent] for entity in document.entities]
    names = [characters[id - 1].name for id in listed]
    return replace(document, fields={**document.fields, IDS: listed, NAMES: names})
