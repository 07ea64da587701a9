"""Descriptions that serve as names all through a book: "the magician", "Ann's mother"."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from corefkit.books.references import Alias, Chapter, Figure, Reference, majority
from corefkit.languages.people import People

_LEAST_USES = 3
_FEW_PAGES = 1500  # tokens


def anchor_descriptions(chapters: Sequence[Chapter], people: People) -> None:
    """Make each an alias, unless the back-end mostly links it to a name, which then carries it.

    The references must have been linked once, so that it is known whose mother "her mother" is.
    """
    uses: dict[tuple[str | Figure, str], list[Reference]] = defaultdict(list)
    beside_name = set()
    for entity in (entity for chapter in chapters for entity in chapter.entities):
        nouns = [each for each in entity if each.name or each.is_definite or each.owner]
        for place, each in enumerate(nouns):
            if any(other.name for other in nouns[max(place - 1, 0) : place + 2]):
                beside_name.add(each)
            if each.owner and (owner := each.owner.alias):
                if owner.kind != "passing" or owner.is_described:
                    whose = owner.text.lower() if owner.kind == "passing" else owner.figure
                    uses[whose, people.kin[each.noun]].append(each)
            elif each.noun and each.noun not in people.vague_nouns and each.noun not in people.kin:
                uses["", each.noun].append(each)
    named = Counter(e.anchor for chapter in chapters for e in chapter.references if e.anchor)
    for (whose, noun), references in uses.items():
        if len(references) < _LEAST_USES:
            continue
        figure = None if whose else _holder(people.titles.get(noun, noun), named)
        if figure or 2 * len(beside_name.intersection(references)) < len(references):
            [(text, _)] = Counter(each.text for each in references).most_common(1)
            if (first := references[0]).owner and first.owner.alias:
                text = people.kin_of.format(kin=noun, owner=first.owner.alias.text)
            gender = first.gender or majority(each.vote for each in references)
            alias = Alias(text, figure or Figure(gender), "recurring")
            for each in references:
                each.anchor = alias


def join_passing(chapters: Sequence[Chapter]) -> None:
    """Where neither has a name, take "the girl" for the girl of a few pages before."""
    latest: dict[str, tuple[int, Alias]] = {}
    joined: dict[Alias, Alias] = {}
    start = 0
    for chapter in chapters:
        for each in chapter.references:
            if (alias := each.alias) and alias.kind == "passing" and each.noun:
                place = start + each.mention.start
                last_place, last = latest.get(each.noun, (place, alias))
                is_same = each.is_definite and each.gender and place - last_place < _FEW_PAGES
                latest[each.noun] = place, joined.setdefault(alias, last if is_same else alias)
        start += len(chapter.words)
    for chapter in chapters:
        for each in chapter.references:
            each.alias = each.alias and joined.get(each.alias, each.alias)


def _holder(noun: str, named: Counter[Alias]) -> Figure | None:
    """Find the book's one Captain for "the captain", or its Cat for "the cat", if it has one."""
    counts = Counter[Figure]()
    for alias, count in named.items():
        if alias.name and noun in (alias.name.title, " ".join(alias.name.words)):
            counts[alias.figure] += count
    return next((figure for figure, count in counts.items() if count > 0.75 * counts.total()), None)
