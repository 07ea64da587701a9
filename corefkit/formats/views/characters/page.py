"""The characters in a page that works offline: who appears where, with whom, and the text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import accumulate, permutations
from typing import NamedTuple

import jinja2

from corefkit.document import Chain, Document
from corefkit.formats.views import viewer
from corefkit.postprocess.characters.cast import IDS, Character

_PLOTTED, _PAIRED = 20, 12  # characters
_SLICES = 80  # of the book, along a plot
_PASSAGE = 100  # tokens, within which two characters are together
_LABELS = 12  # chapters that are numbered along the axis


class _Appearance(NamedTuple):
    id: int
    chapter: int  # from 1
    mention: int  # which of the character's there, from 1
    token: int  # in the chapter

    @property
    def link(self) -> str:
        return f"{viewer.link(self.id, self.chapter)}&mention={self.mention}"


def write(characters: Sequence[Character], chapters: Sequence[Document]) -> Iterator[str]:
    present: list[dict[int, Chain]] = [
        dict(zip(each.fields[IDS], each.entities, strict=True)) for each in chapters
    ]
    appearances = [
        _Appearance(id, chapter, number, mention.start)
        for chapter, entities in enumerate(present, 1)
        for id, entity in entities.items()
        for number, mention in enumerate(entity, 1)
        if id <= _PLOTTED
    ]
    *starts, size = accumulate((len(each.tokens) for each in chapters), initial=0)
    slices: dict[int, dict[int, list[_Appearance]]] = defaultdict(lambda: defaultdict(list))
    for each in appearances:
        slices[each.id][(starts[each.chapter - 1] + each.token) * _SLICES // (size + 1)].append(
            each
        )
    together, meetings = _together(appearances)
    text = viewer.book(
        (
            (chapter, [entities.get(each.id, ()) for each in characters])
            for chapter, entities in zip(chapters, present, strict=True)
        ),
        [each.name for each in characters],
    )
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    body = templates.from_string(_asset("page.html")).render(
        characters=characters,
        chapters=chapters,
        plotted=characters[:_PLOTTED],
        paired=characters[:_PAIRED],
        width=_SLICES,
        slices=slices,
        busiest=max((len(each) for own in slices.values() for each in own.values()), default=1),
        edges=[start / (size + 1) for start in starts],
        label_every=-(-len(chapters) // _LABELS),
        together=together,
        meetings=meetings,
        passage=_PASSAGE,
        link=viewer.link,
        text=text,
    )
    yield viewer.page("Characters", body, _asset("page.css"))


def _together(
    appearances: Sequence[_Appearance],
) -> tuple[Counter[tuple[int, int]], dict[tuple[int, int], _Appearance]]:
    """For two characters, how many passages they share, and the first one's place in the first."""
    passages: dict[tuple[int, int], dict[int, _Appearance]] = defaultdict(dict)
    for each in appearances:
        if each.id <= _PAIRED:
            passages[each.chapter, each.token // _PASSAGE].setdefault(each.id, each)
    counts, firsts = Counter[tuple[int, int]](), dict[tuple[int, int], _Appearance]()
    for _, here in sorted(passages.items()):
        for one, other in permutations(here, 2):
            counts[one, other] += 1
            firsts.setdefault((one, other), here[one])
    return counts, firsts


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
