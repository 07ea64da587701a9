"""From the figures of a book to its characters and their quotations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from corefkit.books.references import GENDERS, Alias, Chapter, Figure, Reference, spelling
from corefkit.books.wording import text_between
from corefkit.document import Document, Entity, Mention
from corefkit.languages import Language

IDS, NAMES = "character_ids", "character_names"  # fields, with an item for each entity
_FEW = 3  # mentions of someone who has no name, or uses of a full name
_SPEAKING = 20  # a thing is a character if it speaks once in so many mentions


@dataclass(frozen=True)
class Character:
    """Someone in a book. Ids count from 1, starting with the most mentioned."""

    id: int
    name: str
    aliases: tuple[str, ...]  # the most used first
    pronouns: Mapping[str, int]  # third-person ones, each with its count
    mentions: int
    by_chapter: tuple[int, ...]  # mentions


class Quotation(NamedTuple):
    """A quotation with its marks. Its speaker is None if that is none of the characters."""

    chapter: int  # from 1
    start: int  # in the chapter's tokens
    end: int  # the token after it
    speaker_id: int | None
    speaker: str | None
    words: int
    text: str


Counted = tuple[tuple[Character, ...], tuple[Document, ...], tuple[Quotation, ...]]


class Role(NamedTuple):
    """A character before it is counted."""

    name: str
    aliases: list[str]
    references: list[Reference]


def found_roles(
    chapters: Sequence[Chapter], language: Language, *, everything: bool = False
) -> list[Role]:
    """Return the characters, the largest first. Aliases that read the same are numbered."""
    grouped: dict[Figure | None, list[Reference]] = defaultdict(list)
    for each in (each for chapter in chapters for each in chapter.references):
        grouped[each.figure].append(each)
    tags = {speech.tag for chapter in chapters for speech in chapter.speeches}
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
        if _is_character(references, tags, language) or (everything and len(references) > 1):
            roles.append(
                Role(_best(references, aliases).text, [a.text for a in aliases], references)
            )
    return roles


def _best(references: Sequence[Reference], aliases: Sequence[Alias]) -> Alias:
    """Choose the most used name, in full if the book has it so a few times."""
    uses = Counter(each.anchor for each in references if each.anchor and each.name)
    names = [(alias, alias.name, count) for alias, count in uses.most_common() if alias.name]
    if not names:
        return max(aliases, key=lambda alias: alias.kind == "narrator")
    usual, short, most = names[0]
    fuller = (
        alias
        for alias, name, count in sorted(names, key=lambda each: bool(each[1].title))
        if count >= min(_FEW, most)
        and ({*short.words} < {*name.words} or short.words == (name.title,))
    )
    return next(fuller, usual)


def _is_character(
    references: Sequence[Reference], tags: Set[Reference | None], language: Language
) -> bool:
    """Judge a figure by its type, or else by its titles, its speeches and its "he" or "she"."""
    names = [each.name for each in references if each.name]
    kinds = Counter(each.kind for each in references)
    speeches = sum(each in tags for each in references)
    genders = Counter(each.gender for each in references if each.kind == "pronoun" or each.owner)
    if any(each.anchor and each.anchor.kind == "narrator" for each in references):
        return True
    if not names and not (kinds["description"] and len(references) >= _FEW):
        return False
    if any(each.type for each in references):
        # Its names decide. One that the back-end mostly passed over, as "American", has no type.
        named = [each for each in references if each.name]
        [(kind, _)] = Counter(each.type for each in named or references).most_common(1)
        is_being = kind == "person" or (kind == "animal" and any(names))
        is_one = 2 * genders["plural"] <= genders.total()
        return is_one and (is_being or _SPEAKING * speeches >= len(references))
    if any(name.title for name in names) or not language.people.is_full:
        return bool(names)
    # Without a neuter, a table is "elle" too, so it takes a name or a noun for a person.
    is_described = any(each.kind == "description" and each.gender in GENDERS for each in references)
    if "neuter" not in language.gender.values() and not (names or speeches or is_described):
        return False
    personal = sum(genders[gender] for gender in GENDERS) + 2 * speeches
    impersonal = genders["plural"] + genders["neuter"] / (3 if speeches else 1)
    return personal > impersonal and personal >= 0.15 * (kinds["name"] + kinds["description"])


def counted(roles: Iterable[Role], chapters: Sequence[Chapter], language: Language) -> Counted:
    """Return the characters, each chapter with them as its entities, and the quotations."""
    place = {each: n for n, chapter in enumerate(chapters) for each in chapter.references}
    characters, who = [], dict[Reference | None, Character]()
    for id, (name, aliases, own) in enumerate(sorted(roles, key=lambda r: -len(r.references)), 1):
        said = Counter(each.text for each in own if each.kind == "pronoun")
        pronouns = {word: n for word, n in said.most_common() if word in language.replaceable}
        counts = Counter(map(place.get, own))
        by_chapter = tuple(counts[n] for n in range(len(chapters)))
        characters.append(Character(id, name, tuple(aliases), pronouns, len(own), by_chapter))
        who |= dict.fromkeys(own, characters[-1])
    quotations = [list(_quotations(n, chapter, who)) for n, chapter in enumerate(chapters, 1)]
    marked = (_marked(*pair, who) for pair in zip(chapters, quotations, strict=True))
    return tuple(characters), tuple(marked), tuple(each for own in quotations for each in own)


def _quotations(
    number: int, chapter: Chapter, who: Mapping[Reference | None, Character]
) -> Iterator[Quotation]:
    for speech in chapter.speeches:
        speaker, text = who.get(speech.speaker), text_between(chapter.document, *speech.span)
        id, name = (speaker.id, speaker.name) if speaker else (None, None)
        words = sum(any(map(str.isalnum, word)) for word in text.split())
        yield Quotation(number, *speech.span, id, name, words, text)


def _marked(
    chapter: Chapter, quotations: Sequence[Quotation], who: Mapping[Reference | None, Character]
) -> Document:
    present: dict[tuple[int, str], list[Mention]] = defaultdict(list)
    for each in chapter.references:
        if character := who.get(each):
            # What a back-end said of a link, or a file of an entity, is not true of the character.
            m = each.mention
            bare = Mention(m.spans, m.empty_nodes, m.head, m.minimal, attributes=m.attributes)
            present[character.id, character.name].append(bare)
    owners = {mention.extent: key for key, mentions in present.items() for mention in mentions}
    document = replace(chapter.document, entities=tuple(map(Entity, present.values())))
    keys = [owners[entity[0].extent] for entity in document.entities]
    said = {"character_quotations": [each._asdict() for each in quotations]}
    fields = {IDS: [id for id, _ in keys], NAMES: [name for _, name in keys], **said}
    return replace(document, fields={**document.fields, **fields})
