"""Descriptions that serve as names all through a book: "the magician", "Ann's mother"."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from corefkit.languages.people import People
from corefkit.postprocess.characters.references import (
    Alias,
    Chapter,
    Figure,
    Name,
    Reference,
    agree,
    gender_votes,
    voted_gender,
)

_LEAST_USES = 3
_FEW_PAGES = 1500  # tokens


def anchor_descriptions(chapters: Sequence[Chapter], people: People) -> None:
    """Each becomes an alias: of the named figure that it is linked to, or else of its own.

    The references must have been linked once, so that it is known whose mother "her mother" is.
    """
    votes, beside = gender_votes(chapters), _names_beside(chapters)
    named = Counter(e.anchor for chapter in chapters for e in chapter.references if e.anchor)
    for references in _recurring(chapters):
        first = references[0]
        gender = first.gender or voted_gender(references, votes)
        owner = first.owner.figure if first.owner else None
        links = Counter(f for each in references for f in dict.fromkeys(beside[each]))
        linked = [figure for figure, count in links.most_common() if 2 * count >= len(references)]
        likely = (
            _relatives(owner, first.noun, named, people)
            if owner
            else _holders(first.noun, named, people)
        )
        apposed = [
            each.apposed.figure for each in references if each.apposed and each.apposed.figure
        ]
        possible = (
            f for f in [*likely, *linked, *apposed] if f is not owner and agree(gender, f.gender)
        )
        figure = next(possible, None)
        alias = Alias(_text(references, people), figure or Figure(gender), "recurring")
        for each in references:
            # Between two uses of another's name, "the doctor" is that other.
            near = beside[each]
            if figure in near or len(near) < 2 or near[0] is not near[-1]:
                each.anchor = alias


def join_passing(chapters: Sequence[Chapter]) -> None:
    """Where neither has a name, "the girl" is the girl of a few pages before."""
    latest: dict[str, tuple[int, Alias]] = {}
    joined: dict[Alias, Alias] = {}
    start = 0
    for chapter in chapters:
        for each in chapter.references:
            if (alias := each.alias) and alias.kind == "passing" and each.head:
                place = start + each.mention.start
                last_place, last = latest.get(each.head, (place, alias))
                is_same = each.is_vague and each.gender and place - last_place < _FEW_PAGES
                latest[each.head] = place, joined.setdefault(alias, last if is_same else alias)
        start += len(chapter.words)
    for chapter in chapters:
        for each in chapter.references:
            each.alias = each.alias and joined.get(each.alias, each.alias)


def _holders(noun: str, named: Counter[Alias], people: People) -> list[Figure]:
    """As a rule, "the captain" is the book's one Captain, and "the brave Tom" its Tom."""
    counts = Counter[Figure]()
    for alias, count in named.items():
        name = alias.name
        if name and people.titles.get(noun, noun) in (name.title, " ".join(name.words)):
            counts[alias.figure] += count
    return [figure for figure, count in counts.items() if count > 0.75 * counts.total()]


def _relatives(owner: Figure, kin: str, named: Counter[Alias], people: People) -> list[Figure]:
    """Emma Woodhouse's father is Mr. Woodhouse."""
    names = {alias.name: alias.figure for alias in named if alias.name}
    own = [name for name, figure in names.items() if figure is owner]
    # A married woman has her husband's surname, and not her parents'.
    is_married = any(name.title in people.married for name in own)
    if owner.gender != "masculine" and is_married != (kin in people.spouses):
        return []
    wanted = (Name(people.kin_titles.get(kin, kin), name.words[-1:]) for name in own)
    return [names[name] for name in wanted if name in names]


def _recurring(chapters: Sequence[Chapter]) -> list[list[Reference]]:
    uses: dict[tuple[str | Figure | None, str], list[Reference]] = defaultdict(list)
    for chapter in chapters:
        for each in chapter.references:
            if not each.noun:
                continue
            if not each.owner:
                if not each.is_kin:
                    uses[None, each.noun].append(each)
            elif (owner := each.owner.alias) and (owner.kind != "passing" or owner.is_described):
                whose = owner.text.lower() if owner.kind == "passing" else owner.figure
                uses[whose, each.noun].append(each)
    # "The Rabbit" is "the White Rabbit", if there is no other.
    longer = defaultdict(list)
    for key in uses:
        if " " in key[1]:
            longer[key[1].rpartition(" ")[2]].append(key)
    for head, [key, *others] in longer.items():
        if not others:
            uses[key] += uses.pop((None, head), [])
    return [each for each in uses.values() if len(each) >= _LEAST_USES]


def _names_beside(chapters: Sequence[Chapter]) -> dict[Reference, list[Figure]]:
    """For a description, who is named just before or after it in its entity, pronouns aside."""
    beside = {}
    for chapter in chapters:
        for entity in chapter.entities:
            nouns = [each for each in entity if each.name or each.noun]
            for place, each in enumerate(nouns):
                near = nouns[max(place - 1, 0) : place + 2]
                beside[each] = [n.anchor.figure for n in near if n.anchor]
    return beside


def _text(references: Sequence[Reference], people: People) -> str:
    """The commonest wording, and for kin one that says whose."""
    first = references[0]
    if first.owner and first.owner.alias:
        return people.kin_of.format(kin=first.noun, owner=first.owner.alias.text)
    return Counter(each.text for each in references).most_common(1)[0][0]
