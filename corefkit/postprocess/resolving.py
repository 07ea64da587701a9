"""A text with its third-person pronouns replaced by the names of their entities.

Only a pronoun changes, with any word that is fused to it: the *'re* of *they're*, the *qu'* of
*qu'il*. One that cannot be replaced where it stands is left.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from corefkit.document import Document, Mention, Span
from corefkit.errors import CorefkitError
from corefkit.languages import (
    Edit,
    Language,
    Name,
    Place,
    base_language,
    best_name,
    guess_language,
    language_of,
    plain,
)
from corefkit.text.quotations import marks_before
from corefkit.text.standoff import with_text

MIN_PROBABILITY = 0.7  # the highest that still replaces half of the pronouns in GAP's dev split

_LONGEST_NAME = 12  # words, beyond which a pronoun stands for a clause or a list
_DEEPEST = 3  # names within names, as in "Ann's brother's wife"
_TAG, _SPACE = re.compile(r"<(?!br\b)[^>]*>|\]\([^)]*\)"), re.compile(r"\s|&nbsp;|<br")
_CODE = re.compile(r"`[^`]+`|<code>[^<]+</code>")
_MARKUP = re.compile(r"[<>*`\[\]\\|~$]|(?<![^\W_])_|_(?![^\W_])")
_JOINERS = frozenset("/\\=@#_")  # as in he/she, or a path


class Substitution(NamedTuple):
    """A name for the characters from `start` up to `end` of the original text."""

    start: int
    end: int
    replacement: str
    probability: float | None  # that the name is right. None if the entities came with none


class Edits(list[Substitution]):
    """A document's, in text order. None overlaps another."""


def resolve(document: Document, min_probability: float = MIN_PROBABILITY) -> str:
    """The document's text, with third-person pronouns replaced by their entities' names.

    A document with no raw text is first laid out a sentence a line. Only English and French change.
    """
    document = with_text(document)
    return edited(document, edits(document, min_probability))


def edited(document: Document, substitutions: Iterable[Substitution]) -> str:
    text = with_text(document).text or ""
    changes = ((Span(start, end), new) for start, end, new, _ in substitutions)
    return _changed(text, Span(0, len(text)), changes)


def edits(document: Document, min_probability: float = MIN_PROBABILITY) -> Edits:
    document = with_text(document)
    language = language_of(base_language(document.language or guess_language(document.tokens)))
    text, offsets, found = document.text or "", document.offsets, Edits()
    resolver = _Resolver(_prose(document), language, checked_probability(min_probability))
    for (first, end), replacement, probability in resolver.edits(0, len(text), set()):
        gaps = (text[offsets[n - 1].end : offsets[n].start] for n in range(first + 1, end))
        start = offsets[first].start
        # Markup between its tokens would go with the pronoun.
        if not any(map(str.strip, gaps)) and not (found and start < found[-1].end):
            found.append(Substitution(start, offsets[end - 1].end, replacement, probability))
    return found


def checked_probability(probability: float) -> float:
    if not 0 <= probability <= 1:
        raise CorefkitError(
            f"the least probability cannot be {probability}.\nGive one from 0 to 1."
        )
    return probability


def _changed(text: str, part: Span, changes: Iterable[tuple[Span, str]]) -> str:
    pieces, done = [], part.start
    for (start, end), replacement in changes:
        if done <= start and end <= part.end:
            pieces += [text[done:start], replacement]
            done = end
    return "".join([*pieces, text[done : part.end]])


def _prose(document: Document) -> Document:
    """With nothing but white space between its tokens, so that no name takes in any markup."""
    text, offsets = document.text or "", document.offsets
    gaps = [text[a.end : b.start] for a, b in pairwise([Span(0, 0), *offsets])]
    if not any(map(str.strip, gaps)):
        return document
    spaces = (" " * bool(_SPACE.search(_TAG.sub("", gap))) for gap in gaps)
    pieces = [space + token for space, token in zip(spaces, document.tokens, strict=True)]
    ends = zip(accumulate(map(len, pieces)), document.tokens, strict=True)
    placed = tuple(Span(end - len(token), end) for end, token in ends)
    return replace(document, text="".join(pieces), offsets=placed)


class _Resolver:
    def __init__(self, document: Document, language: Language, least: float) -> None:
        self.document, self.text, self.language = document, document.text or "", language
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
        self.quotes_before = marks_before(document.tokens)
        self.apostrophe = "’" if self.text.count("’") > self.text.count("'") else "'"

    def edits(
        self, start: int, end: int, within: set[int]
    ) -> Iterator[tuple[Span, str, float | None]]:
        """Tokens and their replacements, in characters that lie in the names of those `within`."""
        offsets = self.document.offsets
        low, high = (
            bisect_left(self.pronouns, at, key=lambda n: offsets[n].start) for at in (start, end)
        )
        for index in self.pronouns[low:high] if len(within) < _DEEPEST else ():
            if self.entity_at[index] not in within and (edit := self._edit(index, within)):
                first, last = index - edit.before, index + edit.after
                text = _cased_as(self.document.tokens[first], edit.text)
                yield Span(first, last + 1), text, self.probabilities[index]

    def _edit(self, index: int, within: set[int]) -> Edit | None:
        number = self.entity_at[index]
        named = [number] if self.names[number] else self.parts.get(number, [])
        names = [self._name(each, index, within | {number, each}) for each in named]
        if not names or None in names or self._is_joined(index):
            return None
        first = self._sentence(index).start
        place = Place(
            before=self.words[max(first, index - 4) : index],
            word=self.words[index],
            after=self.words[index + 1 : min(index + 4, self._sentence(index).end)],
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
        """The entity's, as it would stand in that pronoun's place."""
        if (name := self.names[entity]) is None:
            return None
        source, pronoun = self.document.entities[entity][name.mention], self.words[index]
        if not self._suits(name, source, index):
            return None
        text = self._spelled(name, source, within)
        if _MARKUP.search(_CODE.sub("", text)):
            return None
        if self._is_common(text, entity, pronoun):
            text = text[0].lower() + text[1:]
        if self._owns_its_ending(name, source, pronoun):
            text += self.text[_end(name, source) : source.end_char]
        return text

    def _is_joined(self, index: int) -> bool:
        offsets, tokens = self.document.offsets, self.document.tokens
        return any(
            offsets[n].end == offsets[n + 1].start and not _JOINERS.isdisjoint(tokens[n : n + 2])
            for n in range(max(0, index - 1), min(index + 1, len(tokens) - 1))
        )

    def _owns_its_ending(self, name: Name, source: Mention, pronoun: str) -> bool:
        """As *McDonald's* does, where no longer phrase begins with it."""
        ending = plain(self.text[_end(name, source) : source.end_char])
        if ending != "'s" or pronoun in self.language.personal or not name.text[0].isupper():
            return False
        following = "".join(self.words[source.end : source.end + 1])
        begins_no_noun = following in self.language.shared_words | self.language.own_words
        return source.start not in self._owners and (
            self._has_singletons or begins_no_noun or not following.isalnum()
        )

    @cached_property
    def _owners(self) -> set[int]:
        """Where a mention begins that goes on after an *'s*."""
        markables = self.document.markables
        return {m.start for m in markables if "'s" in self.words[m.start : m.end - 1]}

    @cached_property
    def _has_singletons(self) -> bool:
        return any(len(entity) == 1 for entity in self.document.entities)

    def _suits(self, name: Name, source: Mention, index: int) -> bool:
        is_clause = name.text[-1] in "!?" or len(name.text.split()) > _LONGEST_NAME
        is_inside = source.start <= index and self.document.offsets[index].start < _end(
            name, source
        )
        # In "It was a great day" the name is what is said of the pronoun.
        is_predicate = 1 < source.start - index < 6 and self.language.copulas >= set(
            self.words[index + 1 : source.start]
        )
        if is_clause or is_inside or is_predicate:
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
        """With its own pronouns resolved."""
        start, end = (source.start_char or 0) + name.start, _end(name, source)
        offsets, edits = self.document.offsets, self.edits(start, end, within)
        changes = ((Span(offsets[a].start, offsets[b - 1].end), new) for (a, b), new, _ in edits)
        text = _changed(self.text, Span(start, end), changes if len(source.spans) == 1 else ())
        return name.text if text == self.text[start:end] else " ".join(text.split())

    def _is_common(self, name: str, entity: int, pronoun: str) -> bool:
        """Whether it owes its capital only to standing first in a sentence."""
        word = re.split(r"\W", name, maxsplit=1)[0]
        if word == "I" or word[1:] != word[1:].lower():
            return False
        if word != name and word.lower() in self.language.determiners:
            rest = name.removeprefix(word)
            is_like_le_pen = word.lower() in self.language.name_articles and rest.istitle()
            if is_like_le_pen and word.lower() + rest not in self.text:
                return False
            return (entity, name) not in self._capitalised
        if word == name and pronoun in self.language.personal:
            return False
        return word.lower() in self._lower_case and word not in self._names

    @cached_property
    def _capitalised(self) -> set[tuple[int, str]]:
        """Each entity's mentions that begin with a capital within a sentence."""
        return {
            (number, " ".join(mention.text.split()))
            for number, entity in enumerate(self.document.entities)
            for mention in entity
            if self._has_own_capital(mention.start)
        }

    @cached_property
    def _lower_case(self) -> set[str]:
        return {token for token in self.document.tokens if token.islower()}

    @cached_property
    def _names(self) -> set[str]:
        """The words that have a capital of their own: within a sentence, or before another."""
        tokens = self.document.tokens
        return {
            token
            for start, end in self.document.sentences
            for n, token in enumerate(tokens[start:end], start)
            if self._has_own_capital(n)
            or (token[0].isupper() and n + 1 < end and tokens[n + 1].istitle())
        }

    def _has_own_capital(self, index: int) -> bool:
        tokens = self.document.tokens
        if not tokens[index][0].isupper() or index == self._sentence(index).start:
            return False
        return tokens[index - 1][-1].isalnum() or tokens[index - 1] == ","

    def _sentence(self, index: int) -> Span:
        sentences = self.document.sentences
        return sentences[bisect_left(sentences, index + 1, key=lambda each: each.end)]


def _end(name: Name, source: Mention) -> int:
    return (source.start_char or 0) + name.end


def _cased_as(replaced: str, text: str) -> str:
    if replaced.isupper() and sum(map(str.isalpha, replaced)) > 1:
        return text.upper()
    is_like_iphone = text[0].islower() and text[1:2].isupper()
    return text[0].upper() + text[1:] if replaced[0].isupper() and not is_like_iphone else text
