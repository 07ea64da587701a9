"""Which pronouns can take their entity's name, and how it is spelled in their place."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from corefkit.document import Document, Mention, Span
from corefkit.languages import Edit, Language, Name, Place, best_name, plain
from corefkit.languages.naming import is_pronoun
from corefkit.rewriting.capitals import Capitals
from corefkit.text.quotations import marks_before

_LONGEST_NAME = 12  # words, beyond which a pronoun stands for a clause or a list
_DEEPEST = 3  # names within names, as in "Ann's brother's wife"
_CODE = re.compile(r"`[^`]+`|<code>[^<]+</code>")
_MARKUP = re.compile(r"[<>*`\[\]\\|~$]|(?<![^\W_])_|_(?![^\W_])")
_JOINERS = frozenset("/\\=@#_")  # as in he/she, or a path


class Resolver:
    """Finds the edits to a document that has only white space between its tokens."""

    def __init__(self, document: Document, language: Language, least: float) -> None:
        self.document, self.text, self.language = document, document.text or "", language
        self.least = least
        self.words = [plain(html.unescape(token)) for token in document.tokens]
        self.names = [best_name([m.text for m in entity]) for entity in document.entities]
        pronouns = [
            (mention, number)
            for number, entity in enumerate(document.entities)
            for mention in entity
            if mention.end - mention.start == 1
            and self.words[mention.start] in self.language.replaceable
            and (mention.name_probability is None or mention.name_probability >= least)
        ]
        self.entity_at = {mention.start: number for mention, number in pronouns}
        self.probabilities = {mention.start: mention.name_probability for mention, _ in pronouns}
        self.pronouns = sorted(self.entity_at)
        self.spans = {m.hull: n for n, entity in enumerate(document.entities) for m in entity}
        self.parts = {
            self.spans[anaphor.hull]: [self.spans[m.hull] for m in parts]
            for anaphor, parts in document.split_antecedents
            if len(parts) > 1 and all(m.hull in self.spans for m in (anaphor, *parts))
        }
        self.starts = [[mention.start for mention in entity] for entity in document.entities]
        self.phrase_starts = {m.start for m in document.markables if m.end - m.start > 1}
        self.mention_starts = {m.start for m in document.markables}
        self._has_singletons = any(len(entity) == 1 for entity in document.entities)
        self.quotes_before = marks_before(document.tokens)
        self.capitals = Capitals(document, language)
        self.apostrophe = "’" if self.text.count("’") > self.text.count("'") else "'"

    def is_uncalibrated(self) -> bool:
        """Tell whether it would replace pronouns, and no mention has a probability."""
        mentions = chain(*self.document.entities)
        return all(m.name_probability is None for m in mentions) and any(
            self.edits(0, len(self.text), set())
        )

    def edits(
        self, start: int, end: int, within: set[int]
    ) -> Iterator[tuple[Span, str, float | None]]:
        """Yield the tokens to replace between two characters, with their text and probability.

        `within` has the entities whose names are being spelled, whose pronouns must stay.
        """
        offsets = self.document.offsets
        low, high = (
            bisect_left(self.pronouns, at, key=lambda n: offsets[n].start) for at in (start, end)
        )
        for index in self.pronouns[low:high] if len(within) < _DEEPEST else ():
            if self.entity_at[index] not in within and (edit := self._edit(index, within)):
                first, last = index - edit.before, index + edit.after
                text = _cased_as(self.document.tokens[first], edit.text)
                yield Span(first, last + 1), text, self.probabilities[index]

    def proper_name(self, entity: int) -> str | None:
        """Give the entity's name if that is a proper one, and can stand anywhere."""
        if not (name := self.names[entity]) or not name.is_proper:
            return None
        mentions = self.document.entities[entity]
        source, first = mentions[name.mention], name.text.split()[0]
        is_person = any(plain(mention.text) in self.language.personal for mention in mentions)
        # One word at the head of a sentence shows nothing by its capital.
        if first == name.text and not (is_person or first in self.capitals.names):
            return None
        if self._is_quantified(source) or _MARKUP.search(name.text) or name.text[-1] in "!?":
            return None
        text = name.text.removesuffix("." * (self.words[source.end - 1] == "."))
        is_common = first != text and self.capitals.is_common(text, entity, "")
        return text[0].lower() + text[1:] if is_common else text

    def _edit(self, index: int, within: set[int]) -> Edit | None:
        number = self.entity_at[index]
        named = [number] if self.names[number] else self.parts.get(number, [])
        names = [self._name(each, index, within | {number, each}) for each in named]
        if not names or None in names or self._is_joined(index) or self._is_bound(index):
            return None
        sentences = self.document.sentences
        first, end = sentences[bisect_left(sentences, index + 1, key=lambda each: each.end)]
        place = Place(
            before=self.words[max(first, index - 4) : index],
            word=self.words[index],
            after=self.words[index + 1 : min(index + 4, end)],
            begins_phrase=index in self.phrase_starts,
            precedes_mention=index + 1 in self.mention_starts,
            is_repeat=bisect_left(starts := self.starts[number], first)
            < bisect_left(starts, index),
            apostrophe=self.apostrophe,
        )
        # In "Paul, il dort" the name is there already.
        if place.previous == "," and self.spans.get(Span(first, index - 1)) == number:
            return None
        *others, last = filter(None, names)
        text = f"{', '.join(others)} {self.language.conjunction} {last}" if others else last
        return self.language.replaced(place, text.removesuffix("." * (place.next == ".")))

    def _name(self, entity: int, index: int, within: set[int]) -> str | None:
        """Give the entity's name as it would stand for the pronoun at `index`, if it can."""
        if (name := self.names[entity]) is None:
            return None
        source, pronoun = self.document.entities[entity][name.mention], self.words[index]
        if not self._suits(name, source, index):
            return None
        text = self._spelled(name, source, within)
        if self.words[source.end - 1] == "." and _end(name, source) == source.end_char:
            text = text.removesuffix(".")  # the sentence's, since an abbreviation keeps its own
        if _MARKUP.search(_CODE.sub("", text)):
            return None
        if self.capitals.is_common(text, entity, pronoun):
            text = text[0].lower() + text[1:]
        if self._owns_its_ending(name, source, pronoun):
            text += self.text[_end(name, source) : source.end_char]
        return text

    def _is_bound(self, index: int) -> bool:
        """Tell whether the pronoun ranges with a quantifier, as in *nobody brought their hat*."""
        entity = self.document.entities[number := self.entity_at[index]]
        earlier = range(bisect_left(self.starts[number], index) - 1, -1, -1)
        phrases = (entity[n] for n in earlier if not is_pronoun(entity[n].text))
        return any(map(self._is_quantified, islice(phrases, 1)))

    def _is_quantified(self, mention: Mention) -> bool:
        first = self.words[mention.start : min(mention.start + 2, mention.end)]
        return not self.language.quantifiers.isdisjoint([*first[:1], " ".join(first)])

    def _is_joined(self, index: int) -> bool:
        offsets, tokens = self.document.offsets, self.document.tokens
        return any(
            offsets[n].end == offsets[n + 1].start and not _JOINERS.isdisjoint(tokens[n : n + 2])
            for n in range(max(0, index - 1), min(index + 1, len(tokens) - 1))
        )

    def _owns_its_ending(self, name: Name, source: Mention, pronoun: str) -> bool:
        """Tell whether a final *'s* is part of the name, as in *McDonald's*."""
        ending = plain(self.text[_end(name, source) : source.end_char])
        if ending != "'s" or pronoun in self.language.personal or not name.text[0].isupper():
            return False
        following = "".join(self.words[source.end : source.end + 1])
        begins_no_noun = following in self.language.frequent_words
        return source.start not in self._owners and (
            self._has_singletons or begins_no_noun or not following.isalnum()
        )

    @cached_property
    def _owners(self) -> set[int]:
        """The first token of each mention that goes on after an *'s*, as *Ann's van* does."""
        markables = self.document.markables
        return {m.start for m in markables if "'s" in self.words[m.start : m.end - 1]}

    def _suits(self, name: Name, source: Mention, index: int) -> bool:
        is_clause = name.text[-1] in "!?" or len(name.text.split()) > _LONGEST_NAME
        character = self.document.offsets[index].start
        is_inside = source.start <= index and character < _end(name, source)
        # In "It was a great day" the name is what is said of the pronoun.
        is_predicate = 1 < source.start - index < 6 and self.language.copulas >= set(
            self.words[index + 1 : source.start]
        )
        if is_clause or is_inside or is_predicate or self._is_quantified(source):
            return False
        # "My brother" is someone else in another's mouth.
        speakers, quotes = self.document.speakers, self.quotes_before
        same_voice = quotes[index] == quotes[source.start] and (
            not speakers or speakers[index] == speakers[source.start]
        )
        return same_voice or self.language.participants.isdisjoint(
            re.findall(r"\w+", name.text.lower())
        )

    def _spelled(self, name: Name, source: Mention, within: set[int]) -> str:
        """Spell a name with its own pronouns resolved: *Ann's van* for *her van*."""
        start, end = (source.start_char or 0) + name.start, _end(name, source)
        offsets, edits = self.document.offsets, self.edits(start, end, within)
        changes = ((Span(offsets[a].start, offsets[b - 1].end), new) for (a, b), new, _ in edits)
        text = changed(self.text, Span(start, end), changes if len(source.spans) == 1 else ())
        return name.text if text == self.text[start:end] else " ".join(text.split())


def _end(name: Name, source: Mention) -> int:
    return (source.start_char or 0) + name.end


def _cased_as(replaced: str, text: str) -> str:
    if replaced.isupper() and sum(map(str.isalpha, replaced)) > 1:
        return text.upper()
    is_like_iphone = text[0].islower() and text[1:2].isupper()
    return text[0].upper() + text[1:] if replaced[0].isupper() and not is_like_iphone else text


def changed(text: str, part: Span, changes: Iterable[tuple[Span, str]]) -> str:
    pieces, done = [], part.start
    for (start, end), replacement in changes:
        if done <= start and end <= part.end:
            pieces += [text[done:start], replacement]
            done = end
    return "".join([*pieces, text[done : part.end]])
