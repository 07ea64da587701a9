"""A book's characters, from any back-end's entities in its chapters."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from corefkit.document import Document
from corefkit.languages import base_language, guess_language, language_of
from corefkit.postprocess.characters import cast
from corefkit.postprocess.characters.cast import Character
from corefkit.postprocess.characters.corrections import Row, corrected
from corefkit.postprocess.characters.descriptions import anchor_descriptions, join_passing
from corefkit.postprocess.characters.dialogue import conversations, link_speech
from corefkit.postprocess.characters.linking import link_third_persons
from corefkit.postprocess.characters.names import anchor_names
from corefkit.postprocess.characters.narrator import anchor_narrators
from corefkit.postprocess.characters.references import read_chapters


def find_characters(
    documents: Sequence[Document], table: Sequence[Row] | None = None, *, everything: bool = False
) -> tuple[list[Character], list[Document]]:
    """The characters, and the documents with those as their entities."""
    language = language_of(book_language(documents))
    people, chapters = language.people, read_chapters(documents, language)
    talks = [conversations(chapter, people) for chapter in chapters]

    def link() -> None:
        for chapter, own in zip(chapters, talks, strict=True):
            link_third_persons(chapter)
            link_speech(chapter, own)

    anchor_names(chapters, people)
    anchor_narrators(chapters, talks, people)
    link()  # which shows who the descriptions are
    anchor_descriptions(chapters, people)
    link()
    join_passing(chapters)
    speakers = {turn.tag for own in talks for turns in own for turn in turns if turn.tag}
    roles = [
        role
        for role in cast.found_roles(chapters)
        if cast.is_character(role, speakers, language) or (everything and len(role.references) > 1)
    ]
    if table is not None:
        roles = corrected(roles, chapters, table)
    return cast.counted(roles, chapters, language)


def book_language(documents: Sequence[Document]) -> str:
    """The code of the language that most are in."""
    stated = Counter(each.language for each in documents if each.language)
    words = islice(chain.from_iterable(each.tokens for each in documents), 10_000)
    return base_language(stated.most_common(1)[0][0]) if stated else guess_language(words)
