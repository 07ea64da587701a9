"""A user's record of raw text, as a line of JSON or a row of a table holds it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError
from corefkit.formats.characters import Mark, annotated
from corefkit.formats.io.source_text import Source
from corefkit.languages import language_code
from corefkit.text import dialogue

_DESCRIBING = {"doc_key": str | int, "language": str | None, "genre": str | None}


def raw_document(record: Mapping[str, Any], name: str, line: int, source: Source) -> Document:
    """Tokenise a record's `text`, `turns` or `messages`. A misshapen turn is a TypeError."""
    with _language(record, line, source) as language:
        if isinstance(text := record.get("text"), str):
            return _described(source.raw_text(text, language), record, name)
        said = record["turns"] if "turns" in record else map(_turn, record["messages"])
        text, turns = dialogue.joined(said)
        record = {**record, "turn_offsets": [list(turn.characters) for turn in turns]}
        return _described(source.raw_text(text, language, turns), record, name)


def _turn(message: object) -> object:
    """A chat's message, whose content is a text, a list of parts, or null beside a tool's call."""
    if not isinstance(message, Mapping) or "role" not in message:
        return message
    if isinstance(content := message.get("content") or "", list):
        parts = (each.get("text") if isinstance(each, Mapping) else each for each in content)
        content = "\n\n".join(each for each in parts if isinstance(each, str))
    return message.get("name") or message["role"], content


def marked_document(
    record: Mapping[str, Any], marks: Sequence[Mark], name: str, line: int, source: Source
) -> Document:
    """Tokenise a record's `text`, and give it these mentions."""
    with _language(record, line, source) as language:
        return _described(annotated(record["text"], marks, source, language), record, name)


@contextmanager
def _language(record: Mapping[str, Any], line: int, source: Source) -> Iterator[str | None]:
    """The record's own language. If text cannot be tokenised in it, that is this line's fault."""
    language = record.get("language")
    if source.options.language or not isinstance(language, str) or not language.strip():
        yield None
        return
    try:
        language_code(language)
        yield language.strip()
    except FormatError:
        raise
    except CorefkitError as error:
        fix = "Use a code such as en, or none, or pass --language for the whole file."
        raise source.error(line, str(error).partition("\n")[0], fix) from None


def _described(document: Document, record: Mapping[str, Any], default_name: str) -> Document:
    known = {
        key: record[key]
        for key, kind in _DESCRIBING.items()
        if key in record and isinstance(record[key], kind)
    }
    fields = {key: value for key, value in record.items() if key not in known and key != "text"}
    name = str(known.get("doc_key", "")) or default_name
    return replace(document, name=name, genre=known.get("genre") or None, fields=fields)
