"""Fields whose types JSON lacks: dates, decimals, and whatever else a Parquet column holds."""

import base64
import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import date, time
from typing import Any

from corefkit.document import Document
from corefkit.errors import CorefkitError


def pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise CorefkitError(
            f"Parquet needs pyarrow, which cannot be imported ({error}).\n"
            'Run: pip install "corefkit[parquet]"'
        ) from None
    return pyarrow


class TypedFields(dict[str, Any]):
    """A row's values in Python, which remembers the cells that they came from."""

    def __init__(self, arrow: bytes) -> None:
        """`arrow` is the row in Arrow's stream format."""
        row = cells(arrow)
        self.arrow = arrow
        self._original = dict(zip(row.schema.names, map(_value, row.columns), strict=True))
        super().__init__(self._original)

    @classmethod
    def of(cls, row: Any) -> "TypedFields":
        """Make the fields of a batch of one row."""
        pa = pyarrow()
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, row.schema) as writer:
            writer.write_batch(row)
        return cls(sink.getvalue().to_pybytes())

    def unchanged(self) -> Collection[str]:
        """The fields for which the cells still stand."""
        kept = self._original.keys() & self.keys()
        return {name for name in kept if _is_same(self[name], self._original[name])}


def _is_same(one: object, other: object) -> bool:
    return one is other or (type(one) is type(other) and one == other)  # NaN equals nothing


def cells(arrow: bytes) -> Any:
    return pyarrow().ipc.open_stream(arrow).read_next_batch()


def _value(cell: Any) -> object:
    try:
        return cell[0].as_py()
    except (ValueError, OverflowError):  # such as a date after the year 9999
        return cell.cast("string")[0].as_py()


def with_fields(document: Document, fields: Mapping[str, Any], like: Document) -> Document:
    """Give the document these fields. Those that are as in `like` keep their types."""
    if isinstance(like.fields, TypedFields):
        typed = copy(like.fields)
        typed.clear()
        typed.update(fields)
        fields = typed
    return document if fields is document.fields else replace(document, fields=fields)


def with_plain_fields(document: Document) -> Document:
    """Make its fields such as JSON can hold, for a format of text."""
    fields = document.fields
    if not isinstance(fields, TypedFields):
        with suppress(TypeError):
            json.dumps(dict(fields))
            return document
    return replace(document, fields=plain(fields))


def plain(value: object) -> Any:
    """Convert for JSON: dates to ISO 8601, bytes to Base64, and what is no number to null."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(plain, value))
        case bytes():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
    return str(value)


def as_text(value: object) -> str | None:
    """Spell a value out, for a cell that holds only text."""
    value = plain(value)
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
