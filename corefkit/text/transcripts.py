"""The turns of a transcript, and how one is told from prose that has a few colons."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, takewhile

from corefkit.document import Document, Span
from corefkit.languages.lists import word_set
from corefkit.text.dialogue import Turn

_TIME = r"(?:\d{1,4}[/.-]\d\d?[/.-]\d{1,4},?[ T])?\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AP]M)?"
_STAMP = rf"[\[(]?{_TIME}(?: ?(?:-->|-|–) ?{_TIME})?[\])]?"
_SPACE = r"[^\S\r\n\u2028]*+"
# Up to four words at a line's start, then a colon, a time or both. A time may come first instead.
_LABEL = (
    rf"(?i)(?<![^\r\n\u2028]){_SPACE}(?:(?P<before>{_STAMP})[\s|–-]*+)?"
    r"(?P<name>[^\s:]{1,30}(?: [^\s:]{1,30}){0,3}?)"
    rf"(?:(?:{_SPACE}(?P<after>{_STAMP}))?{_SPACE}:(?:{_SPACE}(?=[\[(]){_STAMP})?(?=\s|$)"
    rf"|(?=\s){_SPACE}(?P<alone>{_STAMP}){_SPACE}(?=[\r\n\u2028]))"
)
_PARTICLES = word_set("de du da di van von der den al el bin la le of the")
# What stands before a colon in prose, forms and logs.
_HEADINGS = word_set(
    "abstract act address agenda algorithm appendix article attendees author background cc chapter "
    "conclusion conclusions cons date day definition description duration edit email error example "
    "fig figure friday from important info ingredients input keywords language location method "
    "methods monday name nb note notes objective option output page part participants phone "
    "problem pros ps result results saturday scene section sent solution source status step "
    "subject summary sunday table thursday time tip title tl;dr to todo topic tuesday update "
    "warning wednesday attention auteur chapitre étape exemple objet remarque résumé titre"
)
_LEAST_HEADED = 0.1  # of a play's sentences
_TALK = r"\?|\b(?:I|[Yy]ou|[Jj]e|[Tt]u|[Vv]ous|[Ii]ch|[Ii]k|[Jj]eg)\b"
_ENDED = r"[.!?…。][\"'”’»)]*"


def is_name(label: str) -> bool:
    """Whether a label could be a speaker's, as `Dr. van Dam` and `Speaker 2` could."""
    words = re.findall(r"[\w;'’-]+", re.sub(r"\(.*\)", "", label))
    return (
        any(map(str.isalpha, label[:1].strip("[") or label[1:2]))
        and bool(words)
        and words[0].lower() not in _HEADINGS
        and all(not word[0].islower() or word in _PARTICLES for word in words)
    )


def headed_speakers(document: Document) -> tuple[str | None, ...]:
    """Give each token's speaker, if it is a play whose speeches begin with a name in capitals."""
    sentences = [document.tokens[start:end] for start, end in document.sentences]
    names = [" ".join(takewhile(lambda w: w.isupper() and w[1:], each)) for each in sentences]
    counts, speakers = Counter(filter(None, names)), list[str | None]([None])
    if sum(count for count in counts.values() if count > 1) <= _LEAST_HEADED * len(names):
        return ()
    for name, sentence in zip(names, sentences, strict=True):
        speakers += [name if counts[name] > 1 else speakers[-1]] * len(sentence)
    return tuple(speakers[1:]) if len(set(speakers) - {None}) > 1 else ()


def labelled_turns(text: str) -> list[Turn]:
    """The turns of what is known to be a transcript. There are none if nobody is named."""
    labels = [each for each in re.finditer(_LABEL, text) if not each["alone"] or is_name(each[2])]
    return _turns(text, labels) if labels else []


def recognised_turns(text: str) -> list[Turn]:
    """The turns of a transcript. There are none for any other text."""
    if text.count(":") < 2:
        return []
    found = list(re.finditer(_LABEL, text))
    counts = Counter(each["name"] for each in found)
    # A figure or a step has its number once, and a speaker more often.
    once = {
        name for name, n in counts.items() if n == 1 and re.match(r"(?i)(?!.?speaker).* \d", name)
    }
    labels = [each for each in found if is_name(each["name"]) and each["name"] not in once]
    users = [each for each in found if re.fullmatch(r"[^\W\d][\w.-]*", each["name"])]
    if 2 * sum(each["name"].islower() for each in users) > len(found):  # as in a chat's log
        labels = [each for each in users if each["name"].lower() not in _HEADINGS]
    turns = _turns(text, labels)
    return turns if len(labels) > 1 and _is_transcript(text, labels, turns) else []


def without_stamps(text: str) -> str:
    """Blank out the times that begin a good share of the lines, so that sentences run over them."""
    stamp = rf"(?im)(?:\r?\n)?^{_SPACE}{_STAMP}(?:{_SPACE}\r?\n|(?=\s))"
    bare, count = re.subn(stamp, lambda found: " " * len(found[0]), text)
    return bare if count > 1 and 3 * count > len(re.findall(r"\S.*", text)) else text


def _turns(text: str, labels: Sequence[re.Match[str]]) -> list[Turn]:
    """The labels stay in the text, so that offsets index it, but they are in no turn."""
    starts = [0, *(label.end() for label in labels)]
    ends = [*(label.start() for label in labels), len(text)]
    speakers = [None, *(label["name"].strip("[]") for label in labels)]
    return list(map(Turn, speakers, map(Span, starts, ends)))


def _is_transcript(text: str, labels: Sequence[re.Match[str]], turns: Sequence[Turn]) -> bool:
    """The labels must run through the text, and what follows them must look like speech."""
    said = [text[start:end].strip() for _, (start, end) in turns[1:]]
    speakers = [speaker for speaker, _ in groupby(label["name"] for label in labels)]
    returns = len(speakers) - len(set(speakers))
    paragraphs = len(re.findall(rf"{_ENDED}{_SPACE}(?:[\r\n\u2028]|$)", text))
    longest = max(end - start for _, (start, end) in turns)
    is_timed = 2 * sum(any(each.group("before", "after", "alone")) for each in labels) > len(labels)
    are_sentences = 2 * sum(bool(re.search(f"{_ENDED}$", each[-9:])) for each in said) > len(said)
    is_talk = 3 * sum(bool(re.search(_TALK, each[:300])) for each in said) >= len(said)
    if 2 * len(labels) < paragraphs:  # long speeches, or a few labels in prose
        is_throughout = 10 * len(labels) > paragraphs and 3 * longest < len(text)
        return is_throughout and is_talk and 2 * returns > max(len(speakers), 4)
    if is_timed:
        return is_talk or are_sentences
    return len(speakers) > 1 and (is_talk or (returns > 0 and are_sentences))
