"""JSON records, whether they stand a line each, indented, or in an array."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from corefkit.formats.io.source_text import Source

_START = re.compile(r"[^\s,\ufeff]")  # of the next record
_FIRST_RECORD = re.compile(r'\s*(\[\s*)?(?=\{\s*")')
_KEY = re.compile(r'\s*[{,]\s*"([^"]*)"\s*:\s*')
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


def recognise(head: str) -> bool:
    return bool(_FIRST_RECORD.match(head))


def first_keys(head: str) -> set[str]:
    """The keys of the first record, as far as `head` goes."""
    keys: set[str] = set()
    if opening := _FIRST_RECORD.match(head):
        position = opening.end()
        with suppress(ValueError, RecursionError):
            while key := _KEY.match(head, position):
                keys.add(key[1])
                _, position = json.JSONDecoder().raw_decode(head, key.end())
    return keys


def dumps(record: object) -> str:
    """One line, which UTF-8 can hold."""
    line = json.dumps(record, ensure_ascii=False)
    return _LONE_SURROGATE.sub(lambda match: json.dumps(match[0])[1:-1], line)


def values(source: Source) -> Iterator[tuple[int, object]]:
    """Each record, after its first line."""
    text = "\n".join(source.lines).rstrip()
    position, line, decoder = 0, 1, json.JSONDecoder()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    while found := _START.search(text, position):
        line += text.count("\n", position, start := found.start())
        position = text.find("\n", start) % (len(text) + 1)  # where to go on if this is skipped
        with source.options.skippable("record"):
            try:
                value, position = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                why = getattr(error, "msg", "too deeply nested, or too long a number")
                why = why.removesuffix(" at")
                cause = f"the record that starts here is not valid JSON ({why})."
                fix = "Mend or remove it: the file may be cut short."
                raise source.error(line, cause, fix) from None
            yield line, value
        line += text.count("\n", start, position)
