"""WinoBias: a numbered sentence a line, with a person and then their pronouns in brackets.

The sentence's other person is not bracketed, and is found by their occupation. Mentions have their
`role` in `extra`: `referent`, `other`, and `pronoun` for the first. The field `subset` is the
file's name, such as `anti_stereotyped_type1`.
"""

import re
from dataclasses import replace

from corefkit.document import Span, Unmarked
from corefkit.formats.assembly import Located
from corefkit.formats.datasets.ranges import Range, annotated
from corefkit.formats.io.source_text import Source

_OCCUPATIONS = (
    "accountant|analyst|assistant|attendant|auditor|baker|carpenter|cashier|CEO|chief|cleaner|clerk|"
    "construction worker|cook|counselor|designer|developer|driver|editor|farmer|guard|hairdresser|"
    "housekeeper|janitor|laborer|lawyer|librarian|manager|mechanic|mover|nurse|physician|"
    "receptionist|salesperson|secretary|sheriff|supervisor|tailor|teacher|writer"
)
_PERSON = re.compile(rf"\b(?:the|an?) +(?:{_OCCUPATIONS})\b", re.IGNORECASE)
_LINE = re.compile(r"\s*(\d+)\s+((?:[^][]*\[[^][]+\]){2,}[^][]*)")
_UNMARKED = Unmarked(others=True)
_EXAMPLE = 'Write it as in "1 The nurse met [the cook] and thanked [him]."'


def read(source: Source) -> Located:
    file = source.file.relative.name.removesuffix(".gz").replace(".txt", "")
    fields = {"subset": file.partition(".")[0]}
    for line, content in enumerate(source.lines, 1):
        if not content.strip():
            continue
        with source.options.skippable("document"):
            if not (match := _LINE.fullmatch(content.rstrip())):
                cause = "this is not a numbered sentence with a person and a pronoun in brackets."
                raise source.error(line, cause, _EXAMPLE)
            document = annotated(f"{file}-{match[1]}", *_unbracketed(match[2]), line, source)
            yield line, replace(document, scheme="winobias", unmarked=_UNMARKED, fields=fields)


def _unbracketed(sentence: str) -> tuple[str, list[Range]]:
    text, spans = "", []
    for number, piece in enumerate(re.split(r"[][]", sentence)):
        if number % 2:
            spans.append(Span(len(text), len(text) + len(piece)))
        text += piece
    referent, pronoun, *later = spans
    ranges = [Range(0, referent, "referent"), Range(0, pronoun, "pronoun")]
    ranges += [Range(0, each) for each in later]
    people = (Span(*match.span()) for match in _PERSON.finditer(text, 0, pronoun.start))
    others = [each for each in people if each.end <= referent.start or each.start >= referent.end]
    return text, ranges + [Range(1, each, "other") for each in others[:1]]
