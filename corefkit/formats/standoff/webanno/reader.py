"""Coreference from a layer of chains, or from one of spans and the relations between them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from corefkit.document import Document, Span, cut_at
from corefkit.formats import linked
from corefkit.formats.assembly import Located, sounds_like_identity
from corefkit.formats.characters import Mark, with_marks
from corefkit.formats.io.source_text import Source
from corefkit.formats.linked import COREFERENCE, MENTION, Link, Unit
from corefkit.formats.standoff.webanno.table import Layer, Row, Table, parse, unescape
from corefkit.text.standoff import covering

READER_KEYS = (*linked.READER_KEYS, "layer")

# One of a cell's stacked values, and its id: PER[3], coref->2-1, 1-4[0_3].
_VALUE = re.compile(r"((?:\\.|[^\\|])+?)(?:\[([\d_]+)\]|->(\d{1,9}-\d{1,9}))?(?:\||$)")
_BUILT_IN = "de.tudarmstadt.ukp."  # parts of speech, dependencies, named entities and so on

Graph = tuple[dict[str, Unit], list[Link]]


def recognise(head: str) -> bool:
    return bool(re.match(r"\s*#FORMAT=WebAnno TSV", head))


def read(source: Source) -> Located:
    table = parse(source)
    layer, rows = _layer(table.layers, source), list(chain(*table.sentences))
    if layer is None:
        if table.layers:
            source.warn_of([2], "document", "with no coreference layer (see --reader layer)")
        graph: Graph = {}, []
    elif layer.kind == "CH":
        graph = _chains(layer, rows, source)
    else:
        graph = _related_spans(layer, table.layers, rows, source)
    marks = linked.marks(*graph, source)
    yield 1, with_marks(_tokenised(table, marks, source), marks, source)


def _layer(layers: Sequence[Layer], source: Source) -> Layer | None:
    """An export leaves out the layers that a document does not use, so there may be none."""
    if (named := source.names("layer", (each.short_name for each in layers))) is not None:
        found = [each for each in layers if each.short_name in named or each.name in named]
        return found[-1] if found else None
    own = [each for each in layers if each.kind == "CH" or not each.name.startswith(_BUILT_IN)]
    likely = [each for each in own if sounds_like_identity(each.short_name)] or own
    for kind in "CH", "RL", "SP":
        if len(found := [each for each in likely if each.kind == kind]) > 1:
            names = (each.short_name for each in found)
            raise source.unrecognised("single layer of coreference", "layer", names)
        if found:
            return found[0]
    return None


def _values(row: Row, column: int | None) -> list[tuple[str, str]]:
    """The cell's values, each with its id. Either may be empty."""
    cell = "_" if column is None else row.cells[column]
    values, position = [], 0
    while cell != "_" and (found := _VALUE.match(cell, position)):
        values.append(("" if found[1] in "*_" else unescape(found[1]), found[2] or found[3] or ""))
        position = found.end()
    return values


def _extend(
    units: dict[str, Unit], name: str, row: Row, kind: str, features: dict[str, str]
) -> None:
    unit = units.setdefault(name, Unit(kind or MENTION, [row.characters], "", row.line, features))
    edges = [*unit.ranges[0], *row.characters]
    unit.ranges[0] = Span(min(edges), max(edges))


def _chains(layer: Layer, rows: Sequence[Row], source: Source) -> Graph:
    units: dict[str, Unit] = {}
    members: dict[tuple[int, ...], tuple[str, str]] = {}  # by chain and rank: id, onward relation
    for row in rows:
        relations = _values(row, layer.columns.get("referenceRelation"))
        types = _values(row, layer.columns.get("referenceType")) or [("", "")] * len(relations)
        if len(types) != len(relations) or not all("-" in name for _, name in relations):
            fix = 'A link and its type look like "*->2-1" and "*[2]". Export the file again.'
            raise source.error(row.line, "this row's chain links are not whole.", fix)
        for (relation, name), (kind, _) in zip(relations, types, strict=True):
            _extend(units, name, row, kind, {})
            members[tuple(map(int, name.split("-")))] = name, relation or COREFERENCE
    return units, [
        Link(relation, [name, other], units[name].line, is_presumed=True)
        for (place, (name, relation)), (onward, (other, _)) in pairwise(sorted(members.items()))
        if place[0] == onward[0]
    ]


def _related_spans(
    layer: Layer, layers: Sequence[Layer], rows: Sequence[Row], source: Source
) -> Graph:
    """`layer` is either of the two. A relation layer's last column names the other."""
    pairs = [
        (spans, each)
        for each in layers
        for spans in layers
        if each.kind == "RL" and f"BT_{spans.name}" in each.columns and layer in (spans, each)
    ]
    if not pairs and layer.kind == "RL":
        cause = f"the relations of {layer.short_name} join no layer of spans."
        raise source.error(None, cause, "Name another layer with --reader layer=NAME.")
    base = pairs[0][0] if pairs else layer
    slots = [column for name, column in base.columns.items() if name.startswith("ROLE_")]
    filled = [row.line for row in rows for n in slots if re.search(r"(^|\|)[^_]", row.cells[n])]
    source.warn_of(filled, "slot", "left out (only chains and relations join mentions)")
    units = _spans(base, rows)
    return units, [link for _, each in pairs for link in _relations(each, rows, units, source)]


def _spans(layer: Layer, rows: Sequence[Row]) -> dict[str, Unit]:
    """A span with no id of its own has its row's."""
    units: dict[str, Unit] = {}
    plain = {k: n for k, n in layer.columns.items() if "." not in k}  # the others hold slots
    for row in rows:
        stacks = {name: _values(row, column) for name, column in plain.items()}
        for rank, (_, name) in enumerate(_values(row, min((plain or layer.columns).values()))):
            features = {k: stack[rank][0] for k, stack in stacks.items() if stack[rank:]}
            features = {key: value for key, value in features.items() if value}
            _extend(units, name or row.id, row, _type(features.values()), features)
    return units


def _relations(
    layer: Layer, rows: Sequence[Row], units: dict[str, Unit], source: Source
) -> Iterator[Link]:
    *columns, last = layer.columns.values()
    is_presumed = sounds_like_identity(layer.short_name)
    for row in rows:
        stacks = [_values(row, column) for column in columns]
        for rank, (start, ids) in enumerate(_values(row, last)):
            own = ids.partition("_")[::2]
            ends = [n if n.strip("0") else r for n, r in zip(own, (start, row.id), strict=True)]
            if not units.keys() >= set(ends):
                cause = f"the relation from {start} to this row has an end that is not a span."
                raise source.error(row.line, cause, "Export the file again.")
            kind = _type(stack[rank][0] for stack in stacks if stack[rank:])
            yield Link(kind or layer.short_name, ends, row.line, is_presumed)


def _type(values: Iterable[str]) -> str:
    """The first of an annotation's values that is a name, and not a flag."""
    return next((value for value in values if value not in ("", "true", "false")), "")


def _tokenised(table: Table, marks: Sequence[Mark], source: Source) -> Document:
    """The file's own tokens, cut where a mention begins or ends within one."""
    sentences = [[row.characters for row in rows if "." not in row.id] for rows in table.sentences]
    tokens = list(chain(*sentences))
    edges = {*chain(*tokens), *(edge for mark in marks for edge in mark.ranges[0])}
    pieces = map(Span._make, pairwise(sorted(edges)))
    offsets = tuple(each for each in pieces if range(*covering(tokens, each)))
    starts = [covering(offsets, sentence[0]).start for sentence in sentences]
    return Document(
        name=source.name,
        tokens=tuple(table.text[start:end] for start, end in offsets),
        sentences=tuple(cut_at(starts, len(offsets))),
        text=table.text,
        offsets=offsets,
    )
