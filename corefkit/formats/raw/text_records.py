"""A user's record of raw text, as a line of JSON or a row of a table holds it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from corefkit.document import Document
from corefkit.formats.io.source_text import Source
from corefkit.text import dialogue

_DESCRIBING = {"doc_key": str | int, "language": str | None, "genre": str | None}


def raw_document(record: Mapping[str, Any], default_name: str, source: Source) -> Document:
    """Of its `text`, or else its `turns`. A turn of the wrong shape is a TypeError."""
    known = {
        key: record[key]
        for key, kind in _DESCRIBING.items()
        if key in record and isinstance(record[key], kind)
    }
    fields = {key: value for key, value in record.items() if key not in known and key != "text"}
    language = known.get("language") or None
    if isinstance(text := record.get("text"), str):
        document = source.raw_text(text, language)
    else:
        text, turns = dialogue.joined(record["turns"])
        document = source.raw_text(text, language, turns)
        fields["turn_offsets"] = [list(turn.characters) for turn in turns]
    name = str(known.get("doc_key", "")) or default_name
    return replace(document, name=name, genre=known.get("genre") or None, fields=fields)
