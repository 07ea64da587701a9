"""The CRAC 2018 shared task's columns: one document a file, without sentences or speakers.

`@` stacks markables, in parallel across the columns. As for the task's scorer, a markable runs from
`B-` to its last `I-`, so gaps are filled.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from corefkit.document import Attributes, Document, Mention, Span
from corefkit.formats.assembly import Located, Markable, assemble, cell
from corefkit.formats.flattening import flattened, labelled, minimal_hull
from corefkit.formats.io.source_text import Source

_HEADER = re.compile(r"\s*TOKEN[ \t]+MARKABLE\b")
_BETWEEN_CELLS = re.compile(r" *\t| +(?=[BI]-\S+=|[-_](?:\s|$))")  # a token may hold a space
_MARK = re.compile(r"([BI])-([^=]+)=(.+)")
_MIN = re.compile(r"word_(\d{1,9})(?:\S*word_(\d{1,9}))?")
_NEW = {"new": True, "old": False}
_NON_REFERRING = "non_referring"
_EXAMPLE = 'Write "B-markable_1=set_1" where one begins, and "I-markable_1=set_1" after that.'
# The scorer splits a row at any space, so one in a token is written ␣, and a rarer kind ␣U+00A0.
_SPACE_IN_TOKEN = re.compile(r"␣(?:U\+([0-3][0-9A-F]{3}))?")


def recognise(head: str) -> bool:
    return bool(_HEADER.match(head) or re.search(r"[\t ]B-markable_\w+=", head))


def read(source: Source) -> Located:
    tokens: list[str] = []
    found: dict[str, Markable] = {}  # by name, each with its first token alone
    ends: dict[str, int] = {}
    for line, text in enumerate(source.table_lines, 1):
        if not (text := text.strip(" \t")) or _HEADER.match(text):
            continue
        token, *cells = _BETWEEN_CELLS.split(text, maxsplit=1)
        cells = cells[0].split() if cells else []
        if cells and cells[0] not in ("-", "_"):
            for name in _read_marks(cells, len(tokens), line, found, source):
                ends[name] = len(tokens) + 1
        tokens.append(_SPACE_IN_TOKEN.sub(lambda space: chr(int(space[1] or "20", 16)), token))
    markables = (
        Markable(entity, replace(first, spans=(Span(first.start, ends[name]),)), line)
        for name, (entity, first, line) in found.items()
    )
    entities, non_referring = assemble(markables, source)
    yield 1, Document(source.name, tuple(tokens), entities=entities, non_referring=non_referring)


def _read_marks(
    cells: list[str], token: int, line: int, found: dict[str, Markable], source: Source
) -> Iterator[str]:
    """Yield the names of a row's markables, and add to `found` those that begin there."""
    marks, *others = (cell.strip().split("@") for cell in cells)
    if any(len(column) != len(marks) for column in others):
        cause = "the columns of this row have different numbers of markables."
        raise source.error(line, cause, 'Give each markable a value in each, separated by "@".')
    for text, *values in zip(marks, *others, strict=True):
        if not (mark := _MARK.fullmatch(text)):
            raise source.error(line, f'"{text}" is not a markable.', _EXAMPLE)
        edge, name, entity = mark.groups()
        if (edge == "B") == (name in found):
            fault = "begins a second time" if edge == "B" else "goes on, but never began"
            fix = 'Mark its first token "B-" and the others "I-".'
            raise source.error(line, f"{name} {fault}.", fix)
        if edge == "B":
            found[name] = Markable(entity, _begun(token, values or [""], line, source), line)
        yield name


def _begun(token: int, values: list[str], line: int, source: Source) -> Mention:
    """The mention that begins at a token. Its first value may be MIN, and its last REFERENCE."""
    least, reference = _MIN.match(values[0]), values[-1]
    if reference not in ("", _NON_REFERRING) and _NON_REFERRING.startswith(reference):
        raise source.error(line, f'"{reference}" is cut short.', f"Write {_NON_REFERRING}.")
    edges = sorted(int(number) for number in least.groups() if number) if least else []
    return Mention(
        (Span(token, token + 1),),
        minimal=(Span(edges[0] - 1, edges[-1]),) if edges else (),
        non_referring_type="unknown" if reference == _NON_REFERRING else None,
        attributes=Attributes(new=_NEW.get(reference)),
    )


def _token_cell(token: str) -> str:
    text = re.sub(r"[\s␣]", lambda m: "␣" if m[0] == " " else f"␣U+{ord(m[0]):04X}", cell(token))
    return f" {text}" if text.startswith("TOKEN") else text  # or the scorer takes it for the header


def write(document: Document) -> dict[str, str]:
    markables = labelled(flattened(document, gaps=False))
    with_min = any(minimal_hull(mention) for _, mention in markables)
    stacks: list[list[list[str]]] = [[] for _ in document.tokens]
    seen: set[int] = set()
    for number, (entity, mention) in enumerate(markables, 1):
        start, end = minimal_hull(mention) or mention.hull
        least = f"word_{start + 1}" + (f"..word_{end}" if end > start + 1 else "")
        status = "old" if entity in seen else "new"
        reference = _NON_REFERRING if mention.non_referring_type else status
        seen.add(entity)
        for token in range(*mention.hull):
            mark = f"{'B' if token == mention.start else 'I'}-markable_{number}=set_{entity}"
            stacks[token].append([mark, least, reference] if with_min else [mark, reference])
    lines = ["TOKEN\tMARKABLE\tMIN\tREFERENCE" if with_min else "TOKEN\tMARKABLE\tREFERENCE"]
    for word, stack in zip(document.tokens, stacks, strict=True):
        lines.append("\t".join([_token_cell(word), *map("@".join, zip(*stack, strict=True))]))
    return {".CONLL": "".join(line + "\n" for line in lines)}
