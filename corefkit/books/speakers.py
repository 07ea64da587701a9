"""Who says each quotation, and so who "I" and "you" are in it.

A linear model ranks the figures that are mentioned nearby. `pipelines.speakers` trains it.
"""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from itertools import chain, groupby
from math import fsum, inf

from corefkit.books.references import GENDERS, Chapter, Figure, Reference, Speech
from corefkit.languages.people import People

Choices = dict[Reference, set[str]]  # a reference to each possible speaker, with their features
Evidence = Iterator[tuple[Reference | None, str]]
_LEADING = (",", ":", "--", "—")  # marks between "Ann said" and what she says
_PAUSE = 60  # tokens of narration, after which a conversation is taken to be a new one


@cache
def trained_weights() -> Mapping[str, float]:
    return dict(json.loads(files(__package__).joinpath("speakers.json").read_bytes()))


def find_tags(chapter: Chapter, people: People) -> None:
    """Give each speech the subject of the clause that reports it, if there is one."""
    verbs, conjunctions, tokens = people.speech_verbs, people.conjunctions, chapter.document.tokens
    told = [each for each in reversed(chapter.references) if not each.speech and each.kind != "you"]
    starting = {each.mention.start: each for each in told}  # the outermost at each place
    ending = {each.mention.end: each for each in told}
    word, openings = dict(enumerate(chapter.words)).get, {s.span.start for s in chapter.speeches}
    for speech in chapter.speeches:
        (start, end), mark = speech.span, word(speech.span.end - 2) or ""
        is_dashed = word(end) in ("—", "―") and end not in openings  # "—Ven —dijo Ana"
        end += word(end) == "," or is_dashed
        runs_on = is_dashed or (not mark.isalnum() and "".join(tokens[end : end + 1]).islower())
        if word(end) in verbs or (runs_on and end not in starting):
            speech.tag = starting.get(end + 1) if word(end) not in conjunctions else None
        elif subject := starting.get(end):
            # In '"Go!" Ann said, "No."', Ann says only what follows.
            verb = subject.mention.end
            leads_on = word(verb + 1) in _LEADING and verb + 2 in openings
            leads_on |= word(verb + 1) == "that"
            if runs_on or mark == "," or (word(verb) in verbs and mark != "." and not leads_on):
                speech.tag = subject
        if not speech.tag and word(start - 1) in _LEADING:
            verb = next((n for n in range(start - 2, start - 9, -1) if word(n) in verbs), 0)
            speech.tag = ending.get(verb) or ending.get(verb - 1)


def likeliest(found: Choices, weights: Mapping[str, float]) -> Reference | None:
    return max(found, key=lambda each: fsum(weights.get(f, 0) for f in found[each]), default=None)


def choices(chapter: Chapter) -> Iterator[tuple[Speech, Choices]]:
    """Yield each speech with who may say it. Set its speaker before asking for the next."""
    scene, words = _Scene(chapter), chapter.words
    tagged = {each.tag.figure for each in chapter.speeches if each.tag}
    told = {each.figure for each in scene.told}
    for place, speech in enumerate(chapter.speeches):
        start, end = speech.span
        if not speech.tag and start and words[start - 1].isalpha() and words[end - 2].isalpha():
            continue  # a title or a phrase in marks, which nobody says
        firsts: dict[Figure | None, Reference] = {}
        found: Choices = defaultdict(set)
        tag = speech.tag
        for each, feature in chain(scene.speeches(place), scene.narration(place)):
            if each and each.alias:
                gender = each.alias.figure.gender
                own = found[firsts.setdefault(each.figure, each)]
                own |= {feature, f"{feature}, tag {tag and tag.kind}", f"is {each.alias.kind}"}
                own.add(f"is {'personal' if gender in GENDERS else gender}")
                own.add(f"is tagged {each.figure in tagged}, told of {each.figure in told}")
                if tag and tag.gender in GENDERS:
                    own.add(f"has the tag's gender {gender and gender == tag.gender}")
        yield speech, found


class _Scene:
    """Lists the references around each speech of a chapter, each with a feature for the model."""

    def __init__(self, chapter: Chapter) -> None:
        self.chapter, self.all = chapter, chapter.speeches
        self.told = [each for each in chapter.references if not each.speech and each.kind != "you"]
        self.starts = [each.mention.start for each in self.told]
        self.sentences = [each.start for each in chapter.document.sentences]
        self.layout = "paragraph" if chapter.document.offsets else "sentence"

    def gap(self, place: int) -> str:
        """Say what parts a speech from the one before."""
        if not 0 < place < len(self.all):
            return "edge"
        one, other = self.all[place - 1], self.all[place]
        if one.paragraph == other.paragraph:
            return f"same {self.layout} {self.chapter.words[other.span.start - 1] == '.'}"
        first, last = (bisect_left(self.sentences, n) for n in (one.span.end, other.span.start))
        size = "none" if one.span.end == other.span.start else min((last - first + 1) // 2, 2)
        return f"new {self.layout} {size}"

    def speeches(self, place: int) -> Evidence:
        speech, before = self.all[place], self.all[max(place - 12, 0) : place]
        yield speech.tag, "tag"
        latest = {each.speaker.figure: each.speaker for each in before[::-1] if each.speaker}
        for rank, speaker in zip("012222", latest.values(), strict=False):
            yield speaker, f"spoke {rank}"
            yield speaker, f"spoke {rank} {self.gap(place)}"
            yield speaker, f"spoke {rank} {self.gap(place)} tagged {bool(speech.tag)}"
            is_asked = self.chapter.words[before[-1].span.end - 2] == "?"
            yield speaker, f"spoke {rank} asked {is_asked}"
        changes = 0
        for n in range(max(place - 2, 0), min(place + 6, len(self.all))):
            other = self.all[n]
            if n > place:
                changes += not self.gap(n).startswith("same")
                yield other.tag, f"tag {min(changes, 4)} turns on"
                yield other.tag, f"tag {min(n - place, 3)} on {self.gap(n)}"
            step = 0 if other.paragraph == speech.paragraph else changes or n - place
            for each in other.references if abs(step) < 3 else ():
                if each.is_address or each.kind in ("I", "you") or not step:
                    yield each, f"{'address' if each.is_address else each.kind} in turn {step}"
                    if each.is_address:
                        yield each, f"address {each.kind} in turn {step}"

    def narration(self, place: int) -> Evidence:
        speech, told, edges = self.all[place], self.told, self.chapter.paragraphs
        first, after = (bisect_left(self.starts, edge) for edge in speech.span)
        opening = self.all[place - 1].span.end if place else 0
        closing = next((each.span.start for each in self.all[place + 1 : place + 2]), inf)
        near = range(max(first - 25, 0), min(after + 8, len(told)))
        for n in sorted(near, key=lambda n: abs(n - first)):
            each, start = told[n], self.starts[n]
            side, rank = ("before", first - n - 1) if n < first else ("after", n - after)
            yield each, f"{side} {rank.bit_length()}"
            if opening <= start < closing:
                sentence = bisect_right(self.sentences, start)
                edge = speech.span.start if n < first else speech.span.end - 1
                away = min(abs(sentence - bisect_right(self.sentences, edge)), 2)
                begins = max(self.sentences[sentence - 1], opening if n < first else edge)
                role = "first" if not n or self.starts[n - 1] < begins else "later"
                is_own = bisect_right(edges, start) == speech.paragraph
                yield each, f"{side} {role} {away} sentences off"
                yield each, f"{side} {role} in own {self.layout} {is_own}"
                if n < first and self.chapter.words[edge - 1] in _LEADING:
                    yield each, f"leads {role} {away}"


def follow_speakers(chapter: Chapter) -> None:
    """Give "I" to the speaker, and "you" to whoever is addressed or speaks next to them."""
    turns = [list(turn) for _, turn in groupby(chapter.speeches, lambda each: each.paragraph)]
    for place, turn in enumerate(turns):
        others = [
            each for speech in turn for each in speech.references if each.is_address and each.name
        ]
        if place and turn[0].span.start - (last := turns[place - 1][-1]).span.end <= _PAUSE:
            others += filter(None, [last.speaker])
        for following, *_ in turns[place + 1 : place + 2]:
            if following.speaker and following.span.start - turn[-1].span.end <= _PAUSE:
                others.append(following.speaker)
        for speech in turn:
            if speaker := speech.speaker:
                listener = next((e for e in others if e.figure is not speaker.figure), None)
                for each in speech.references:
                    if who := {"I": speaker, "you": listener}.get(each.kind):
                        each.alias = who.alias
