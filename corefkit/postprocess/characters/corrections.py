"""The characters as a user's table of aliases has them."""

from collections.abc import Sequence
from typing import NamedTuple

from corefkit._util import note
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.postprocess.characters.cast import Role, spelling
from corefkit.postprocess.characters.references import Alias, Chapter


class Row(NamedTuple):
    name: str
    aliases: list[str]
    place: str  # its file and line


def corrected(
    found: Sequence[Role], chapters: Sequence[Chapter], rows: Sequence[Row]
) -> list[Role]:
    """The table is the whole cast. An alias that it lists brings its pronouns along."""
    roles, listed = _roles(rows)
    offered = {spelling(alias): alias for role in found for alias in role.aliases}
    used = set()
    for chapter in chapters:
        # An alias of the user's own is looked for in the mentions' words, and holds for the
        # pronouns that follow in their entities.
        typed: dict[tuple[int, Alias | None], str] = {}
        for each in chapter.references:
            if each.kind in ("name", "description"):
                key = spelling(each.text)
                typed[each.entity, each.alias] = key if key in listed and key not in offered else ""
            own = spelling(each.alias.text) if each.alias else ""
            if (key := typed.get((each.entity, each.alias)) or own) in listed:
                listed[key].references.append(each)
                used.add(key)
    for row in rows:
        if absent := [f'"{alias}"' for alias in row.aliases if spelling(alias) not in used]:
            advice = " Put semicolons between aliases." * ("," in "".join(absent))
            warn(f"{row.place}: no mention goes by {some(absent)}.{advice}")
    if left := [alias for key, alias in offered.items() if key not in listed]:
        note(f"The table lacks {counted(len(left), 'alias', 'aliases')}, left out: {some(left)}.")
    return [role for role in roles if role.references]


def _roles(rows: Sequence[Row]) -> tuple[list[Role], dict[str, Role]]:
    """Rows of one name are one role. Each comes with no mentions, and also under its aliases."""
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
