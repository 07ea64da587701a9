"""Who "I" and "you" are in quoted speech."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from corefkit.languages.people import People
from corefkit.postprocess.characters.references import Alias, Chapter, Figure, Reference

_LEADING = (",", ":", "--", "—")  # marks between "Ann said" and what she says
_PAUSE = 60  # tokens of narration, after which a conversation is taken to be a new one


@dataclass(eq=False)
class Turn:
    """One paragraph's speech."""

    start: int
    end: int
    tag: Reference | None  # the "Ann" of "said Ann"
    references: list[Reference] = field(default_factory=list)
    speaker: Alias | None = None


def conversations(chapter: Chapter, people: People) -> list[list[Turn]]:
    tags, quoted = _Tags(chapter, people), defaultdict(list)
    for each in chapter.references:
        quoted[each.quotation].append(each)
    found: list[list[Turn]] = []
    for _, group in groupby(enumerate(chapter.quotations), lambda pair: pair[1].paragraph):
        numbers, spans = zip(*((number, each.span) for number, each in group), strict=True)
        tag = next(
            filter(None, (tags.after(end) or tags.before(start) for start, end in spans)), None
        )
        references = [each for number in numbers for each in quoted[number]]
        turn = Turn(spans[0].start, spans[-1].end, tag, references)
        if not found or turn.start - found[-1][-1].end > _PAUSE:
            found.append([])
        found[-1].append(turn)
    return found


class _Tags:
    """Finds the subject of a verb of speech beside a quotation."""

    def __init__(self, chapter: Chapter, people: People) -> None:
        self.words, self.verbs = dict(enumerate(chapter.words)), people.speech_verbs
        self.openings = {each.span.start for each in chapter.quotations}
        told = [
            each for each in chapter.references if each.quotation is None and each.kind != "you"
        ]
        # The outermost mention at each place.
        self.starting = {each.mention.start: each for each in reversed(told)}
        self.ending = {each.mention.end: each for each in reversed(told)}

    def after(self, end: int) -> Reference | None:
        word, last_mark = self.words.get, self.words.get(end - 2)
        end += word(end) == ","
        if word(end) in self.verbs:
            return self.starting.get(end + 1)
        subject = self.starting.get(end)
        if not subject or word(verb := subject.mention.end) not in self.verbs:
            return None
        # In '"Go!" Ann said, "No."', Ann says only what follows.
        leads_on = last_mark != "," and word(verb + 1) in _LEADING and verb + 2 in self.openings
        return None if leads_on or last_mark == "." else subject

    def before(self, start: int) -> Reference | None:
        if self.words.get(start - 1) in _LEADING:
            for verb in range(start - 2, start - 9, -1):
                if self.words.get(verb) in self.verbs:
                    return self.ending.get(verb) or self.ending.get(verb - 1)
        return None


def link_speech(chapter: Chapter, talks: Sequence[Sequence[Turn]]) -> None:
    """The third persons must have been linked. A tag such as "said Ann" overrules the back-end."""
    linked = _by_links(chapter)
    for turns in talks:
        for turn in turns:
            turn.speaker = turn.tag.alias if turn.tag else None
        for place, turn in enumerate(turns):
            turn.speaker = turn.speaker or _untagged_speaker(turns, place, linked)
        for place, turn in enumerate(turns):
            listener = _listener(turns, place, linked)
            for each in turn.references:
                if each.kind in ("I", "you"):
                    each.alias = turn.speaker if each.kind == "I" else listener
    for each, alias in linked.items():
        each.alias = each.alias or alias


def _by_links(chapter: Chapter) -> dict[Reference, Alias]:
    """Whom the back-end takes each "I" and "you" for: the nearest other mention of its entity."""
    linked = {}
    for entity in chapter.entities:
        unnamed = Alias(entity[0].text, Figure(), "passing")
        alias = next((each.alias for each in entity if each.alias), unnamed)
        for each in entity:
            alias = each.alias or alias
            if not each.alias:
                linked[each] = alias
    return linked


def _untagged_speaker(
    turns: Sequence[Turn], place: int, linked: dict[Reference, Alias]
) -> Alias | None:
    """Two people take turns, and nobody answers themselves."""
    turn = turns[place]
    others = [_addressed(turn), *(each.speaker for each in turns[max(place - 1, 0) : place])]
    by_links = [_commonest(linked[each] for each in turn.references if each.kind == "I")]
    by_turns = [
        _addressed(turns[place - 1]) if place else None,
        turns[place - 2].speaker if place > 1 else None,
        turns[place + 2].speaker if place + 2 < len(turns) else None,
    ]
    return _first_other([*by_turns, *by_links], others) or by_links[0]


def _listener(turns: Sequence[Turn], place: int, linked: dict[Reference, Alias]) -> Alias | None:
    turn = turns[place]
    by_links = _commonest(linked[each] for each in turn.references if each.kind == "you")
    near = [turns[n].speaker for n in (place - 1, place + 1) if 0 <= n < len(turns)]
    return _first_other([_addressed(turn), *near, by_links], [turn.speaker])


def _addressed(turn: Turn) -> Alias | None:
    return next((each.alias for each in turn.references if each.is_address), None)


def _first_other(choices: Iterable[Alias | None], others: Iterable[Alias | None]) -> Alias | None:
    taken = {each.figure for each in others if each}
    return next((each for each in choices if each and each.figure not in taken), None)


def _commonest(aliases: Iterable[Alias]) -> Alias | None:
    counts = Counter(aliases)
    return max(counts, key=counts.__getitem__, default=None)
