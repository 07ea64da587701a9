"""Parquet with a row for each document: its text, its entities, and the user's own fields."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

from corefkit._util import filling_scratch
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.formats.raw.typed_fields import TypedFields, as_text, cells, pyarrow
from corefkit.formats.views import mention_table
from corefkit.rewriting import Edits, Substitution

# A row group ends at whichever comes first.
GROUP_ROWS = 2048
_GROUP_BYTES = 2**23


class _Row(NamedTuple):
    ours: dict[str, object]
    fields: dict[str, Any]  # each an array of one value


def write(documents: Iterable[Document], stream: IO[bytes]) -> None:
    """The rows wait on disk, since the schema needs every document's fields."""
    pa, ours = pyarrow(), _our_schema()
    met: dict[str, dict[Any, None]] = {}  # each field's types
    with tempfile.TemporaryFile() as waiting:
        for document in documents:
            stored = _stored(document)
            for name, cell in _row(*stored).fields.items():
                met.setdefault(name, {})[cell.type] = None
            with filling_scratch():
                pickle.dump(stored, waiting)
                waiting.flush()
        types = {name: _common_type(name, list(kinds)) for name, kinds in met.items()}
        names = mention_table.named_apart(ours.names, map(_sound, types))
        schema = pa.schema([*ours, *zip(names, types.values(), strict=True)])
        with pa.parquet.ParquetWriter(stream, schema, write_page_checksum=True) as writer:
            for rows in _groups(waiting):
                columns = pa.Table.from_pylist([row.ours for row in rows], ours).columns
                columns += (_column(rows, name, kind) for name, kind in types.items())
                writer.write_table(pa.table(columns, schema=schema))


def _our_schema() -> Any:
    pa = pyarrow()
    text, number = pa.string(), pa.int64()
    types = dict.fromkeys(mention_table.NUMBERS, number)
    mention = [(name, types.get(name, text)) for name in mention_table.PLACE]
    mentions = pa.list_(pa.struct(mention))
    entity = [("entity", number), ("name", text), ("type", text), ("mentions", mentions)]
    columns = dict.fromkeys(("doc_key", "text", "language", "genre"), text)
    columns["entities"] = pa.list_(pa.struct(entity))
    columns["non_referring"] = pa.list_(pa.struct([*mention, ("type", text)]))
    return pa.schema(columns)


def _ours(document: Document) -> dict[str, object]:
    entities: dict[object, dict[str, Any]] = {}
    non_referring = []
    for values in mention_table.rows(document):
        row = dict(zip(mention_table.COLUMNS, map(_sound, values), strict=True))
        mention = {name: row[name] for name in mention_table.PLACE}
        if (number := row["entity"]) is None:
            non_referring.append(mention | {"type": row["non_referring"]})
        else:
            new = {"entity": number, "name": row["entity_name"], "type": row["entity_type"]}
            entities.setdefault(number, new | {"mentions": []})["mentions"].append(mention)
    return {
        "doc_key": _sound(document.name),
        "text": _sound(document.text),
        "language": _sound(document.language),
        "genre": _sound(document.genre),
        "entities": list(entities.values()),
        "non_referring": non_referring,
    }


def _stored(document: Document) -> tuple[dict[str, object], dict[str, Any], bytes | None]:
    """Our columns; each field's array, or None if it is among the cells; and those cells."""
    fields = document.fields
    typed = fields.unchanged() if isinstance(fields, TypedFields) else ()
    others = {name: None if name in typed else _cell(value) for name, value in fields.items()}
    return _ours(document), others, fields.arrow if isinstance(fields, TypedFields) else None


def _row(ours: dict[str, object], others: Mapping[str, Any], arrow: bytes | None) -> _Row:
    typed = cells(arrow) if arrow else {}
    return _Row(ours, {name: typed[name] if c is None else c for name, c in others.items()})


def _cell(value: object) -> Any:
    """A list or an object that came with no type is JSON text, since the next may be any shape."""
    pa = pyarrow()
    if isinstance(value, Edits):
        types = pa.int64(), pa.int64(), pa.string(), pa.float64()
        edit = pa.struct(zip(Substitution._fields, types, strict=True))
        return pa.array([[tuple(map(_sound, each)) for each in value]], pa.list_(edit))
    if not isinstance(value, str | list | tuple | Mapping):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array([value])
    return pa.array([_sound(as_text(value))], pa.string())


def _common_type(name: str, kinds: list[Any]) -> Any:
    pa = pyarrow()
    schemas = [pa.schema([("field", kind)]) for kind in kinds]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        warn(f'the field "{name}" has values of several types, which are written as text.')
        return pa.string()


def _groups(waiting: IO[bytes]) -> Iterator[list[_Row]]:
    end = waiting.tell()
    waiting.seek(0)
    while (start := waiting.tell()) < end:
        rows: list[_Row] = []
        while waiting.tell() < min(end, start + _GROUP_BYTES) and len(rows) < GROUP_ROWS:
            rows.append(_row(*pickle.load(waiting)))
        yield rows


def _column(rows: Iterable[_Row], name: str, kind: Any) -> Any:
    pa = pyarrow()

    def fitted(cell: Any) -> Any:
        if cell is None or cell.null_count:
            return pa.nulls(1, kind)
        if cell.type != kind and kind == pa.string():
            return pa.array([as_text(cell[0].as_py())], kind)
        return cell if cell.type == kind else cell.cast(kind)

    try:
        return pa.concat_arrays([fitted(row.fields.get(name)) for row in rows])
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise CorefkitError(
            f'the values of the field "{name}" do not fit one type, {kind} ({error}).\n'
            "Give it one type in every input, or write jsonl."
        ) from None


def _sound(value: Any) -> Any:
    """JSON can hold half a surrogate pair, and UTF-8 cannot."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
