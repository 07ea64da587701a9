"""SACR: plain text with nested braces, `{ida:gender="f" Ida} parked {van {ida her} van}`.

The text is the file less its markup and its `#` lines, exactly. SACR has no standard for these,
so they are ours: `#speaker:NAME` covers the next paragraph; `nonref="expletive"` gives a
non-referring type; and a backslash makes a brace, or a `#` that starts a line, plain text.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from corefkit.document import Document, Mention, Span
from corefkit.formats.assembly import (
    MAX_NESTING,
    Located,
    Markable,
    assemble,
    known_speaker,
    too_deep,
)
from corefkit.formats.attributes import TYPED, sort_out, spell_out
from corefkit.formats.flattening import flattened, labelled
from corefkit.formats.io.source_text import Source
from corefkit.text import standoff

_PROPERTY = r"""([\w.-]+)=(?:["“”«]([^"“”»\n]*)["“”»]|'([^'\n]*)'|([^\s,{}"“”]*))"""
_OPENING = re.compile(
    rf"\{{([^\s:{{}}\"]+)(?::((?:{_PROPERTY}(?:, *(?=[\w.-]+=)|,)?)*+))?(?:\r\n|\s)"
)
_LABELLED = re.compile(r"(?<!\w)\{[\w-]+[\s:]")
_PIECE = re.compile(
    r"(?P<comment>(?<![^\r\n\ufeff])#[^\r\n]*(?:\r\n|\r|\n)?)|\\(?P<escaped>[{}#\\])|(?P<brace>[{}])"
)
_TO_ESCAPE = re.compile(r"[{}\\]|(?<![^\r\n\ufeff])#")
_SPEAKER = re.compile(r"#\s*speaker\s*:(.*)", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"\S[^\S\r\n]*(?:\r\n|\r(?!\n)|\n)\s*[\r\n]")


class _Marked(NamedTuple):
    entity: str
    properties: str
    position: int  # in the file
    characters: Span  # in the text


def recognise(head: str) -> bool:
    if re.search(r"^#(TOKENIZATION-TYPE|COLOR|speaker):", head, re.MULTILINE):
        return True
    # Prose, templates and TeX have braces too, but seldom a label that recurs or has properties.
    openings = [each for each in _OPENING.finditer(head) if _LABELLED.match(head, each.start())]
    labels = {opening[1] for opening in openings if not opening[2]}
    return len(openings) > max(1, len(labels), 0.8 * head.count("{"))


def read(source: Source) -> Located:
    text, found, speakers = _parse(source)
    document = standoff.tokenised(
        text, (each.characters for each in found), source.text_language(), source.name
    )
    line_starts = [match.end() for match in re.finditer(r"\r\n?|\n", source.text)]
    markables = []
    for entity, properties, position, characters in sorted(found, key=lambda each: each.position):
        line = bisect_right(line_starts, position) + 1
        if (span := standoff.covering(document.offsets, characters)).start == span.end:
            fix = f"Write its words after the name and a space: {{{entity} the words}}."
            raise source.error(line, f"this mention of {entity} has no words.", fix)
        values = {key: unquote("".join(value)) for key, *value in re.findall(_PROPERTY, properties)}
        kind = values.pop("nonref", None) or None
        attributes, extra = sort_out(values, TYPED)
        mention = Mention(
            (span,), non_referring_type=kind, attributes=attributes, extra=extra | {"eid": entity}
        )
        markables.append(Markable(entity, mention, line))
    entities, non_referring = assemble(markables, source)
    yield (
        1,
        replace(
            document,
            entities=entities,
            non_referring=non_referring,
            speakers=_speakers(document, speakers),
        ),
    )


def _parse(source: Source) -> tuple[str, list[_Marked], dict[int, str]]:
    """The text, its mentions, and the speaker named at each place in it."""
    pieces: list[str] = []
    found: list[_Marked] = []
    opened: list[_Marked] = []
    speakers: dict[int, str] = {}
    position = length = 0
    while piece := _PIECE.search(source.text, position):
        pieces.append(source.text[position : piece.start()] + (piece["escaped"] or ""))
        position, length = piece.end(), length + len(pieces[-1])
        if speaker := _SPEAKER.match(piece["comment"] or ""):
            speakers[length] = speaker[1].strip()
        elif piece["brace"] == "}":
            if not opened:
                fix = "Remove it, or write \\} for a brace in the text."
                raise source.error(source.line_at(piece.start()), "this } closes no mention.", fix)
            last = opened.pop()
            found.append(last._replace(characters=Span(last.characters.start, length)))
        elif piece["brace"]:
            if not (opening := _OPENING.match(source.text, piece.start())):
                raise source.error(
                    source.line_at(piece.start()),
                    "this { is not followed by an entity's name and a space.",
                    'Write {name words} or {name:key="value" words}, or \\{ for a plain brace.',
                )
            if len(opened) == MAX_NESTING:
                raise too_deep(source, source.line_at(piece.start()))
            opened.append(
                _Marked(opening[1], opening[2] or "", piece.start(), Span(length, length))
            )
            position = opening.end()
    if opened:
        cause = f"the mention of {opened[0].entity} opened here is never closed."
        raise source.error(
            source.line_at(opened[0].position), cause, 'Add "}" after its last word.'
        )
    return "".join(pieces) + source.text[position:], found, speakers


def _speakers(document: Document, named: dict[int, str]) -> tuple[str | None, ...]:
    text = document.text or ""
    speakers: list[str | None] = [None] * len(document.tokens)
    for (start, name), limit in zip(named.items(), [*list(named)[1:], len(text)], strict=False):
        ending = _PARAGRAPH_END.search(text, start, limit)
        first, last = standoff.covering(
            document.offsets, Span(start, ending.end() if ending else limit)
        )
        speakers[first:last] = [known_speaker(name)] * (last - first)
    return tuple(speakers)


def write(document: Document) -> dict[str, str]:
    document = standoff.with_text(flattened(document, gaps=False))
    text = document.text or ""
    markup = defaultdict(str, _speaker_lines(document))
    closings: dict[int, int] = defaultdict(int)
    ends: list[int] = []  # of the mentions that are open
    names = _names(document)
    for entity, mention in labelled(document):
        [(start, end)] = standoff.characters(document, mention)
        while ends and ends[-1] <= start:
            ends.pop()
        if not ends or end <= ends[-1]:  # braces cannot cross
            ends.append(end)
            markup[start] += f"{{{names[entity - 1]}{_properties(mention)} "
            closings[end] += 1
    escapes = {match.start() for match in _TO_ESCAPE.finditer(text)}
    pieces, done = [f"#title:{' '.join(document.name.split())}\n"], 0
    for position in sorted({*markup, *closings, *escapes}):
        pieces += [
            text[done:position],
            "}" * closings[position],
            markup[position],
            "\\" * (position in escapes),
        ]
        done = position
    return {".sacr": "".join(pieces) + text[done:]}


def _speaker_lines(document: Document) -> dict[int, str]:
    """A line before each line of the text that starts a paragraph or a new speaker's turn."""
    text, lines, previous_end, current = document.text or "", {}, 0, None
    for (start, end), speaker in zip(document.offsets, document.speakers, strict=False):
        line_start = (
            max(text.rfind("\n", previous_end, start), text.rfind("\r", previous_end, start)) + 1
        )
        if _PARAGRAPH_END.search(text, max(previous_end - 1, 0), start):
            current = None
        if speaker != current and (line_start or not previous_end):
            lines[line_start], current = f"#speaker:{' '.join((speaker or '-').split())}\n", speaker
        previous_end = end
    return lines


def _names(document: Document) -> list[str]:
    """The entities' own names, if they all have one that will do."""
    groups = (*document.entities, *((mention,) for mention in document.non_referring))
    own = [group[0].extra.get("eid", "") for group in groups]
    usable = len(set(own)) == len(own) and all(re.fullmatch(r"\w+", name) for name in own)
    return own if usable else [f"e{number}" for number in range(1, len(groups) + 1)]


def _properties(mention: Mention) -> str:
    values = {
        k: v
        for k, v in mention.extra.items()
        if k not in ("eid", "nonref") and re.fullmatch(r"[\w.-]+", k)
    }
    values |= spell_out(mention.attributes)
    if mention.non_referring_type:
        values["nonref"] = mention.non_referring_type
    safe = {
        key: re.sub(r'["“”»%{}\r\n]', lambda m: quote(m[0]), value) for key, value in values.items()
    }
    return ":" + ",".join(f'{key}="{value}"' for key, value in safe.items()) if safe else ""
