"""The steps from any back-end's entities in a book's chapters to who is who."""

from collections.abc import Mapping, Sequence

from corefkit.books import cast, descriptions, names, narrator, speakers
from corefkit.books.corrections import Row, corrected
from corefkit.books.linking import adopt_pronouns, link
from corefkit.books.references import Chapter
from corefkit.books.wording import Reader
from corefkit.document import Document
from corefkit.text.quotations import find_quotations


def find_cast(
    documents: Sequence[Document], code: str, rows: Sequence[Row] | None, *, everything: bool
) -> cast.Counted:
    reader = Reader(documents, code)
    chapters = [reader.chapter(each, find_quotations(each)) for each in documents]
    identify(chapters, reader, speakers.trained_weights())
    roles = cast.found_roles(chapters, reader.language, everything=everything)
    roles = roles if rows is None else corrected(roles, chapters, rows, reader)
    return cast.counted(roles, chapters, reader.language)


def identify(chapters: Sequence[Chapter], reader: Reader, weights: Mapping[str, float]) -> None:
    """Give each reference its alias, and each speech its speaker."""
    wordings = {tuple(c.words[slice(*e.core)]) for c in chapters for e in c.references if e.name}
    for chapter in chapters:
        reader.add_occurrences(chapter, wordings, are_names=True)
        speakers.find_tags(chapter, reader.people)
    names.anchor_names(chapters, reader.people)
    narrator.anchor_narrators(chapters, reader.people)
    link(chapters)  # which shows whose father "her father" is
    descriptions.anchor_descriptions(chapters, reader.people)
    link(chapters)
    descriptions.join_passing(chapters)
    adopt_pronouns(chapters)
    for chapter in chapters:
        for speech, found in speakers.choices(chapter):
            speech.speaker = speakers.likeliest(found, weights)
        speakers.follow_speakers(chapter)
