"""SACR: plain text with nested braces, `{ida:gender="f" Ida} parked {van {ida her} van}`.

The text is the file less its markup, its `#` lines and its rules of asterisks. SACR has no standard
for these, so they are ours: `#speaker:NAME` covers the next paragraph; `nonref="expletive"` gives a
non-referring type; and `\\u007b`, or `\\{` as people type it, makes a character plain text.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from corefkit.document import Document, Mention, Span
from corefkit.errors import CorefkitError
from corefkit.formats.assembly import MAX_NESTING, Located, known_speaker, too_deep
from corefkit.formats.attributes import TYPED, sort_out, spell_out
from corefkit.formats.characters import Mark, with_marks
from corefkit.formats.flattening import flattened, labelled
from corefkit.formats.io.source_text import Source
from corefkit.text import standoff

_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"
_LINE_START = r"(?<![^\r\n\ufeff])"
_SPACES = r"[^\S\r\n\u2028\u2029]*+"
_BLANK_LINE = re.compile(rf"{_SPACES}{_LINE_END}")
_PARAGRAPH_BREAK = re.compile(rf"{_LINE_END}(?:{_BLANK_LINE.pattern})+")

_PROPERTY = (
    r"""([\w.-]+)=(?:"((?:\\"|[^"\n])*)"(?=[,;\s])|["“”«]([^"“”»\n]*)["“”»]|'([^'\n]*)'"""
    r"""|((?:[^\s,;{}"“”]|;(?![\w.-]+=|\s))*))"""
)
_OPENING = re.compile(
    rf"\{{([^\s:{{}}\"]+)(?::((?:{_PROPERTY}(?:[,;] *(?=[\w.-]+=)|[,;])?)*+))?(?:\r\n|\s)"
)
_LABELLED = re.compile(r"(?<!\w)\{[\w-]+[\s:]")
_PIECE = re.compile(
    rf"{_LINE_START}(?P<comment>#[^\r\n]*{_LINE_END}?)"
    rf"|{_LINE_START}(?P<rule>\*++{_SPACES}(?:{_LINE_END}(?={_BLANK_LINE.pattern}|#|\Z)|\Z))"
    rf"|\\(?P<escape>[{{}}#\\]|u(?!d[89a-f])[0-9a-f]{{4}}|n{_LINE_END}?)"
    rf"|(?P<brace>[{{}}])|(?:(?<=\n)|(?<=\r)(?!\n))(?P<blank>{_BLANK_LINE.pattern})"
)
_SPEAKER = re.compile(r"#\s*speaker\s*:(.*)", re.IGNORECASE)

# What SACR would take for markup, and two separators on which its parser never returns.
_TO_ESCAPE = re.compile(
    rf"([{{}}\\\u2028\u2029])|{_LINE_START}{_SPACES}(#|\*(?=\**+{_SPACES}(?![^\r\n])))"
)
# SACR moves a mention's edge to the nearest of its tokens, which are made of these characters.
_WORD_CHARACTERS = "a-zA-Z0-9À-ÖØ-öø-ÿŒœα-ω"
_IN_A_WORD = re.compile(f"[{_WORD_CHARACTERS}]")
_MORE_TOKENS = rf"#additionnaltoken:\\u[0-9a-f]{{4}}|[\ud800-\udbff].|[^\s{{}}\\{_WORD_CHARACTERS}]"


def recognise(head: str) -> bool:
    if re.search(r"^#(TOKENIZATION-TYPE|COLOR|additionnaltoken|speaker):", head, re.MULTILINE):
        return True
    # Prose, templates and TeX have braces too, but seldom a label that recurs or has properties.
    openings = [each for each in _OPENING.finditer(head) if _LABELLED.match(head, each.start())]
    labels = {opening[1] for opening in openings if not opening[2]}
    return len(openings) > max(1, len(labels), 0.8 * head.count("{"))


def read(source: Source) -> Located:
    text, marks, speakers = _parse(source)
    ranges = (mark.ranges[0] for mark in marks)
    document = standoff.tokenised(text, ranges, source.text_language(), source.name)
    for mark in marks:
        if not range(*standoff.covering(document.offsets, mark.ranges[0])):
            fix = f"Write its words after the name and a space: {{{mark.entity} the words}}."
            raise source.error(mark.line, f"this mention of {mark.entity} has no words.", fix)
    yield 1, with_marks(replace(document, speakers=_speakers(document, speakers)), marks, source)


def _details(entity: str, properties: str) -> Mention:
    """All that an opening brace says of a mention."""
    values = {
        key: unquote(re.sub(r'\\"|&quot;', '"', "".join(value)))
        for key, *value in re.findall(_PROPERTY, properties + " ")
    }
    kind = values.pop("nonref", None) or None
    attributes, extra = sort_out(values, TYPED)
    extra["eid"] = entity
    return Mention((Span(0, 1),), non_referring_type=kind, attributes=attributes, extra=extra)


def _parse(source: Source) -> tuple[str, list[Mark], dict[int, str]]:
    """The text, its mentions, and who speaks from each place in it."""
    pieces: list[str] = []
    found: list[Mark] = []
    opened: list[tuple[int, int]] = []  # each one's index in `found`, and its start in the text
    speakers: dict[int, str] = {}
    position = length = 0
    is_between = True  # paragraphs
    has_spoken = False  # there is text since a speaker was last named
    while piece := _PIECE.search(source.text, position):
        text = source.text[position : piece.start()] + _plain(piece)
        line = source.line_at(piece.start())
        if text.strip() or piece["brace"] or piece["escape"]:
            is_between, has_spoken = False, True
        position = piece.end()
        if piece["rule"] and not is_between:
            text, position = text + "*", piece.start() + 1
        pieces.append(text)
        length += len(text)
        if piece["blank"]:
            is_between = True
            if has_spoken:
                speakers[length] = ""
        elif piece["comment"] or piece["rule"]:
            if speaker := _SPEAKER.match(piece[0]):
                speakers[length], has_spoken = speaker[1].strip(), False
            if is_between and (blank := _BLANK_LINE.match(source.text, position)):
                position = blank.end()  # it is a paragraph of its own, and goes with its break
        elif piece["brace"] == "}":
            if not opened:
                fix = "Remove it, or write \\} for a brace in the text."
                raise source.error(line, "this } closes no mention.", fix)
            index, start = opened.pop()
            found[index] = found[index]._replace(ranges=[Span(start, length)])
        elif piece["brace"]:
            if not (opening := _OPENING.match(source.text, piece.start())):
                cause = "this { is not followed by an entity's name and a space."
                fix = 'Write {name words} or {name:key="value" words}, or \\{ for a plain brace.'
                raise source.error(line, cause, fix)
            if len(opened) == MAX_NESTING:
                raise too_deep(source, line)
            opened.append((len(found), length))
            found.append(Mark(opening[1], [], line, details=_details(opening[1], opening[2] or "")))
            position = opening.end()
    if unclosed := next((mark for mark in found if not mark.ranges), None):
        cause = f"the mention of {unclosed.entity} opened here is never closed."
        raise source.error(unclosed.line, cause, 'Add "}" after its last word.')
    return "".join(pieces) + source.text[position:], found, speakers


def _plain(piece: re.Match[str]) -> str:
    """The text that a piece of markup stands for."""
    escape = piece["escape"] or ""
    if escape.startswith("u"):
        return chr(int(escape[1:], 16))
    if escape.startswith("n"):  # SACR's own line break, after which it ends the line
        return escape[1:] or "\n"
    return escape or piece["blank"] or ""


def _speakers(document: Document, named: dict[int, str]) -> tuple[str | None, ...]:
    places, names = [0, *named], [None, *map(known_speaker, named.values())]
    return tuple(names[bisect_right(places, start) - 1] for start, _ in document.offsets)


def write(document: Document) -> dict[str, str]:
    document = standoff.with_text(flattened(document, gaps=False))
    text = document.text or ""
    nested = list(_nested(document))
    ranges = [characters for _, characters, _ in nested]
    outermost = [characters for _, characters, depth in nested if depth == 1]
    markup = defaultdict(str, _speaker_lines(document, outermost))
    closings: dict[int, int] = defaultdict(int)
    for opening, (start, end), _ in nested:
        markup[start] += opening
        closings[end] += 1
    for start, end in outermost:  # a mention cannot run on into the next paragraph
        for gap in _PARAGRAPH_BREAK.finditer(text, start, end):
            for line_end in re.compile(_LINE_END).finditer(text, *gap.span()):
                markup[line_end.start()] += "\\n"
    escapes = {match.end() - 1 for match in _TO_ESCAPE.finditer(text)}
    pieces, done = [f"#title:{' '.join(document.name.split())}\n\n"], 0
    if not all(_IN_A_WORD.match(text, edge) for start, end in ranges for edge in (start, end - 1)):
        pieces.append(f"{_MORE_TOKENS}\n\n")
    for position in sorted({*markup, *closings, *escapes}):
        pieces += [text[done:position], "}" * closings[position], markup[position]]
        done = position
        if position in escapes:
            pieces.append(f"\\u{ord(text[position]):04x}")
            done += 1
    return {".sacr": "".join(pieces) + text[done:]}


def _nested(document: Document) -> Iterator[tuple[str, Span, int]]:
    """Each mention's opening brace, characters and depth. One that would cross is left out."""
    names = _names(document)
    ends: list[int] = []  # of the mentions that are open
    for entity, mention in labelled(document):
        [characters] = standoff.characters(document, mention)
        while ends and ends[-1] <= characters.start:
            ends.pop()
        if not ends or characters.end <= ends[-1]:
            ends.append(characters.end)
            yield f"{{{names[entity - 1]}{_properties(mention)} ", characters, len(ends)
        if len(ends) > MAX_NESTING:
            cause = f"more than {MAX_NESTING} mentions are nested, which is the limit for sacr."
            raise CorefkitError(f'document "{document.name}": {cause}\nWrite jsonl instead.')


def _speaker_lines(document: Document, mentions: Sequence[Span]) -> dict[int, str]:
    """A line before each line that starts a paragraph or a turn, unless it is within a mention."""
    text, lines, previous_end, current = document.text or "", {}, 0, None
    for (start, end), speaker in zip(document.offsets, document.speakers, strict=False):
        gap, previous_end = Span(previous_end, start), end
        first, last = standoff.covering(mentions, gap)
        if first < last:
            continue
        line_start = max(text.rfind("\n", *gap), text.rfind("\r", *gap)) + 1
        if _PARAGRAPH_BREAK.search(text, *gap):
            current = None
        if speaker != current and (line_start or not gap.start):
            lines[line_start], current = f"#speaker:{' '.join((speaker or '-').split())}\n", speaker
            # After another # line, SACR takes all up to a blank line for the comment.
            above = "\n\n" * (not gap.start) + text[gap.start : line_start]
            if any(found.end() == len(above) for found in _PARAGRAPH_BREAK.finditer(above)):
                lines[line_start] += "\n"
    return lines


def _names(document: Document) -> list[str]:
    """The entities' own names, if they all have one that will do."""
    groups = (*document.entities, *((mention,) for mention in document.non_referring))
    own = [group[0].extra.get("eid", "") for group in groups]
    usable = len(set(own)) == len(own) and all(re.fullmatch(r"(?a)\w+", name) for name in own)
    return own if usable else [f"e{number}" for number in range(1, len(groups) + 1)]


def _properties(mention: Mention) -> str:
    """SACR's keys have only ASCII letters, digits and underscores."""
    values = {re.sub(r"(?a)\W", "_", key) or "_": value for key, value in mention.extra.items()}
    values = {key: value for key, value in values.items() if key not in ("eid", "nonref")}
    values |= spell_out(mention.attributes)
    if mention.non_referring_type:
        values["nonref"] = mention.non_referring_type
    unsafe = re.compile(r'["“”»%{}\\\r\n\u2028\u2029]|&(?=quot;)')
    pairs = [f'{key}="{unsafe.sub(lambda m: quote(m[0]), value)}"' for key, value in values.items()]
    return ":" + ",".join(pairs) if pairs else ""
