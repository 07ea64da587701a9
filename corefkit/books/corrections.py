"""The characters as a user's table of aliases has them."""

from collections.abc import Sequence
from typing import NamedTuple

from corefkit._util import note
from corefkit.books.cast import Role
from corefkit.books.references import Alias, Chapter, Figure, spelling
from corefkit.books.speakers import follow_speakers
from corefkit.books.wording import Reader, words_of
from corefkit.errors import CorefkitError, counted, some, suggestion
from corefkit.text.tokeniser import tokenise


class Row(NamedTuple):
    name: str
    aliases: list[str]
    place: str  # its file and line
    is_dated: bool  # written before tables counted quotations, when other aliases were found


def corrected(
    found: Sequence[Role], chapters: Sequence[Chapter], rows: Sequence[Row], reader: Reader
) -> list[Role]:
    """Take the table for the whole cast. An alias that it lists brings its pronouns along."""
    roles, listed = _roles(rows)
    offered = {spelling(alias): alias for role in found for alias in role.aliases}
    for role in found if rows and rows[0].is_dated else ():  # "the Rabbit" hid "the White Rabbit"
        nouns = [each for each in role.aliases if each.split()[0].lower() in reader.people.articles]
        if home := next(filter(None, map(listed.get, map(spelling, nouns))), None):
            home.aliases.extend(a for a in role.aliases if spelling(a) not in listed)
            listed = dict.fromkeys(map(spelling, role.aliases), home) | listed
    typed = [text for row in rows for text in row.aliases if spelling(text) not in offered]
    own = {key: Alias(key, Figure(), "name") for key in listed if key not in offered}
    wordings = {tuple(words_of(tokenise(text, reader.code).tokens)) for text in typed} - {()}
    used = set()
    for chapter in chapters:
        reader.add_occurrences(chapter, wordings, are_names=False)
        # An alias of the user's own holds for the pronouns that follow it in its entity.
        latest: dict[tuple[int, Alias | None], Alias | None] = {}
        for each in chapter.references:
            if each.kind in ("name", "description"):
                whole = spelling("".join(chapter.document.words(each.mention)))
                latest[each.entity, each.alias] = own.get(whole) or own.get(spelling(each.text))
            each.alias = latest.get((each.entity, each.alias)) or each.alias
        if own.keys() & {each.alias.text for each in chapter.references if each.alias}:
            follow_speakers(chapter)
        for each in chapter.references:
            if each.alias and (key := spelling(each.alias.text)) in listed:
                listed[key].references.append(each)
                used.add(key)
    for row in rows:
        for alias in (each for each in row.aliases if spelling(each) not in used | offered.keys()):
            cause = f'{row.place}: no mention goes by "{alias}".'
            if not row.is_dated:
                texts = (each.text for chapter in chapters for each in chapter.references)
                nearest = suggestion(alias, {*offered.values(), *texts})
                fix = "Type it as the book has it, with semicolons between aliases, or delete it."
                raise CorefkitError(f"{cause}\n{nearest}{fix}")
            note(f"{cause} It is left out.")
    for role in roles:
        role.aliases[:] = [alias for alias in role.aliases if spelling(alias) in used]
    if left := [alias for key, alias in offered.items() if key not in listed]:
        note(f"The table lacks {counted(len(left), 'alias', 'aliases')}, left out: {some(left)}.")
    return [role for role in roles if role.references]


def _roles(rows: Sequence[Row]) -> tuple[list[Role], dict[str, Role]]:
    """Make an empty role for each name in the rows, and an index of them by name and alias."""
    by_name: dict[str, Role] = {}
    by_alias: dict[str, Role] = {}
    for row in rows:
        role = by_name.setdefault(spelling(row.name), Role(row.name, [], []))
        for alias in row.aliases:
            if (key := spelling(alias)) not in by_alias:
                by_alias[key] = role
                role.aliases.append(alias)
            elif by_alias[key] is not role:
                raise CorefkitError(
                    f'{row.place}: "{alias}" is already an alias of "{by_alias[key].name}".\n'
                    "Take it out of one row. To join two characters, give them the same name."
                )
    return list(by_name.values()), by_name | by_alias
