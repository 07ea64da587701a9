"""What each mention's own words say: a name, a description or a pronoun."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cache
from itertools import pairwise

from corefkit.books.references import Chapter, Name, Reference, Speech
from corefkit.document import Document, Mention, Span
from corefkit.languages import language_of, plain
from corefkit.text.quotations import paragraphs

_NAME_WORD = re.compile(r"\w(?:[\w\u0300-\u036f]|[-'’.](?=\w|$))*")
_LONG = 8  # words of a description or a name


def words_of(tokens: Iterable[str]) -> list[str]:
    return [plain(token).rstrip(".") or token for token in tokens]


@cache
def _name_part(word: str, kind: str, language: str | None = None) -> str:
    """Return the word's usual form if it is a `salutation` or a `generation`, and otherwise ""."""
    from nameparser import Lexicon

    for each in Lexicon.default().readings_of(word) if len(word) > 1 else ():
        if each.kind == kind and (not language or language in each.languages):
            return str(dict(each.properties).get("same_as", word))
    return ""


class Reader:
    """Reads the mentions of one book, whose use of capitals shows which words are names."""

    def __init__(self, documents: Sequence[Document], code: str) -> None:
        self.code, self.language = code, language_of(code)
        self.people = self.language.people
        lower, capital, opening = Counter[str](), Counter[str](), set()
        for document in documents:
            for before, token in pairwise([".", *document.tokens]):
                if token.islower():
                    lower[plain(token)] += 1
                elif before[-1:].isalpha() or before == "," or before[1:].islower():
                    capital[plain(token)] += token.istitle()
                    opening.add(plain(before) if token.istitle() else "")
        self.ambiguous = {word for word, count in lower.items() if count > capital[word]}
        # The book capitalises "Poor" only where any word would be, but not so "Rose".
        self.common = {word for word, count in lower.items() if count > 10 * capital[word]}
        if not self.people.is_full:  # with few lists or none, such words show by this
            words = {plain(token) for each in documents for token in each.tokens if token.istitle()}
            self.common = {w for w in words if capital[w] + (w in opening) <= 10 * lower[w]}

    def chapter(self, document: Document, quotations: Iterable[Span]) -> Chapter:
        spans, starts = list(quotations), [each.start for each in document.offsets]
        if starts:
            edges = [bisect_left(starts, each.start()) for each in paragraphs(document.text or "")]
        else:  # bare tokens have no paragraphs, so any sentence outside a speech may begin one
            inside = {n for start, end in spans for n in range(start + 1, end)}
            edges = [start for start, _ in document.sentences if start not in inside]
        speeches = [Speech(each, bisect_right(edges, each.start)) for each in spans]
        chapter = Chapter(document, words_of(document.tokens), edges, speeches)
        self._add(chapter, document.entities)
        return chapter

    def add_occurrences(
        self, chapter: Chapter, wordings: Set[tuple[str, ...]], *, are_names: bool
    ) -> None:
        """Make a mention of each of these runs of words that the back-end has passed over."""
        words, found = chapter.words, []
        taken = {n for each in chapter.references for n in range(*each.core)}
        spans = {each.mention.hull for each in chapter.references}
        spans.update(each.hull for each in chapter.document.non_referring)
        articles = self.people.articles | self.language.indefinites
        firsts, sizes = {each[0] for each in wordings}, sorted(set(map(len, wordings)))[::-1]
        for start in (n for n, word in enumerate(words) if word in firsts):
            ends = (start + size for size in sizes if start + size <= len(words))
            end = next((n for n in ends if tuple(words[start:n]) in wordings), start)
            if end == start or not taken.isdisjoint(range(start, end)):
                continue
            before = "".join(words[start - 1 : start])
            if are_names and (
                not self._is_proper(chapter, end - 1)
                or any(self._is_proper(chapter, n) for n in (start - 1, end))  # a longer name
                or before in articles  # "an American girl"
                or (words[start] in self.ambiguous and not before.isalpha() and end - start == 1)
            ):
                continue
            taken.update(range(start, end))
            if (start, end) not in spans:
                found.append([Mention.over(start, end)])
        self._add(chapter, found)

    def _add(self, chapter: Chapter, entities: Iterable[Sequence[Mention]]) -> None:
        starts = [each.span.start for each in chapter.speeches]
        for entity in entities:
            references = []
            for mention in entity:
                last = bisect_right(starts, mention.start) - 1
                is_quoted = last >= 0 and mention.start < chapter.speeches[last].span.end
                speech = chapter.speeches[last] if is_quoted else None
                references.append(reference := Reference(mention, len(chapter.entities), speech))
                self._read(reference, chapter)
                if speech:
                    speech.references.append(reference)
            for before, after in pairwise(references):
                before.vote = after.gender if after.kind == "pronoun" else None
            chapter.entities.append(references)
            chapter.references += references
        chapter.references.sort(key=lambda each: (each.mention.start, -each.mention.end))
        for one, other in pairwise(chapter.references):
            if one.noun in self.people.kin and one.mention.start == other.mention.start:
                one.owner = other

    def _title(self, word: str) -> str:
        other = "" if self.people.is_full else _name_part(word, "salutation", self.code)
        return other or self.people.titles.get(word, "")

    def _is_proper(self, chapter: Chapter, n: int) -> bool:
        token = chapter.document.tokens[n] if 0 <= n < len(chapter.words) else ""
        return (
            bool(token[:1].isupper() and _NAME_WORD.fullmatch(token))
            and chapter.words[n] not in self.common
            and chapter.words[n].partition("'")[0] not in self.language.empty_words
        )

    def _read(self, reference: Reference, chapter: Chapter) -> None:
        language, people, document = self.language, self.people, chapter.document
        places = [n for n in reference.mention.indices if document.tokens[n].strip('_*"“”')]
        words = [chapter.words[n] for n in places]
        if len(words) == 1 and language.pronoun_kind(words[0]):
            word = reference.text = words[0].lstrip("-")
            person = language.pronoun_kinds.get(word)
            reference.kind = "I" if person == "I" else "you" if person == "you" else "pronoun"
            is_plural = person == "we" or language.number.get(word) == "plural"
            reference.gender = "plural" if is_plural else language.gender.get(word)
            return
        if not set(words) - language.empty_words - language.quantifiers:  # "one of them"
            reference.kind, reference.text = "pronoun", " ".join(words)
            return
        around = (w for n in (places[0] - 1, places[-1] + 1) for w in chapter.words[n : n + 1])
        is_set_off = not any(word[-1:].isalnum() for word in around)
        is_bare = words[0] not in language.definiteness or words[0] in language.participants
        reference.is_address = bool(reference.speech) and is_set_off and is_bare
        head = language.head(words)
        head -= bool(head and _name_part(words[head], "generation"))
        is_proper = [self._is_proper(chapter, n) for n in places]
        if people.conjunctions & set(words[1 : head + 2]) and any(is_proper[: head + 1]):
            reference.text = text_between(document, places[0], places[-1] + 1)
            reference.gender = "plural"
        elif not self._read_name(reference, chapter, places, head):
            noun = reference.noun = words[head]
            is_bare = head + 1 == len(words) or not words[head + 1][:1].isalpha()
            last = head if is_bare or len(words) > _LONG else -1
            reference.text = text_between(document, places[0], places[last] + 1)
            reference.gender = people.gender.get(people.titles.get(noun, noun))
            is_another = not {"'s", *people.contrasts}.isdisjoint(words[:head])
            reference.is_definite = is_bare and words[0] in people.articles and not is_another

    def _read_name(
        self, reference: Reference, chapter: Chapter, places: Sequence[int], head: int
    ) -> bool:
        """Read the run on both sides of the head: "Comte de Tournay", "Miss Jane Fairfax"."""
        words, people = chapter.words, self.people
        joining, first, last = {".", *people.particles}, places[head], places[head]
        if not (self._is_proper(chapter, first) or self._title(words[first])):
            return False
        is_ranked = self._title(words[first]) and self._is_proper(chapter, first)  # "Duke of Kent"
        for n in places[head + 1 :]:
            if self._is_proper(chapter, n) and not _name_part(words[n], "generation"):
                last = n
            elif words[n] not in joining and not (words[n] in people.seats and is_ranked):
                break
        for n in reversed(places[:head]):
            if self._title(words[n]) or (
                self._is_proper(chapter, n) and not (self._title(words[first]) and first < last)
            ):
                first = n
            elif words[n] not in joining:
                break
        while words[last] in ("st", ".") and self._is_proper(chapter, last + 1):
            last += 1  # a sentence was taken to end within "Armand St. Just"
        # The last word is a name even if it could be a title: "Mr. King", "the King".
        titles = [n for n in range(first, last) if self._title(words[n])]
        rest = (n for n in range(first, last) if n not in titles and words[n] not in joining)
        own = [words[n] for n in rest if self._is_proper(chapter, n)]
        own.append(words[last].removesuffix("'s"))
        has_article = words[places[0]] in people.articles if people.articles else first > places[0]
        is_title = bool(self._title(own[0])) and first == last
        if words[places[0]] in self.language.indefinites or (is_title and not has_article):
            return False
        if not self._is_proper(chapter, last) or (has_article and not (titles or people.articles)):
            return False  # "the captain", or a German noun
        after = last + 1 + (words[last + 1 : last + 2] == [","])
        suffix = _name_part("".join(words[after : after + 1]), "generation")
        suffix *= self._is_proper(chapter, after)
        last = after if suffix else last
        title = self._title(words[titles[0]]) if titles else ""
        reference.kind, reference.name = "name", Name(title, tuple(own), suffix)
        first -= has_article and not titles and first == places[0] + 1
        reference.core = first, last + 1
        reference.text = re.sub("['’]s$", "", text_between(chapter.document, first, last + 1))
        reference.gender = people.gender.get(title or self._title(own[0]) * is_title)
        return True


def text_between(document: Document, start: int, end: int) -> str:
    """Return these tokens as the book has them, on one line and with no marks of italics."""
    if document.text and document.offsets:
        typed = document.text[document.offsets[start].start : document.offsets[end - 1].end]
        return " ".join(typed.replace("_", "").split())
    return " ".join(document.tokens[start:end])
