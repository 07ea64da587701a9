"""TNE: JSON Lines with raw text, its base noun phrases in characters, and their clusters."""

import json
from dataclasses import replace
from typing import Any

from corefkit.document import Span, Unmarked
from corefkit.formats.assembly import Located
from corefkit.formats.datasets.ranges import Range, annotated
from corefkit.formats.io.source_text import Source

# It marks the other personal pronouns nine times in ten or more, and "her" only as an object.
_UNMARKED = Unmarked(
    words=(
        "it", "its", "my", "your", "his", "her", "our", "their",
        "mine", "yours", "hers", "ours", "theirs", "this", "that", "these", "those",
    )
)  # fmt: skip


def read(source: Source) -> Located:
    for line, content in enumerate(source.lines, 1):
        if not content.strip():
            continue
        with source.options.skippable("document"):
            try:
                record = json.loads(content)
                name, text, ranges = str(record["id"]), str(record["text"]), _ranges(record)
            except (ValueError, KeyError, TypeError, RecursionError, OverflowError) as error:
                fault = f"it lacks {error}" if isinstance(error, KeyError) else error
                fix = 'Each line needs "id", "text", "nps" and "coref", as published.'
                raise source.error(line, f"this is not a record of TNE: {fault}.", fix) from None
            document = annotated(name, text, ranges, line, source)
            yield line, replace(document, scheme="tne", unmarked=_UNMARKED)


def _ranges(record: Any) -> list[Range]:
    """The mentions. Version 1 of the corpus keys its phrases by id, and later ones list them."""
    listed = record["nps"].values() if isinstance(record["nps"], dict) else record["nps"]
    phrases = {each["id"]: Span(int(each["first_char"]), int(each["last_char"])) for each in listed}
    return [
        Range(number, phrases[member])
        for number, cluster in enumerate(record["coref"])
        for member in cluster["members"]
    ]
