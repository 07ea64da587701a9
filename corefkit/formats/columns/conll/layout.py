"""Where a file gives a document's name, words and speakers.

A document's name is its header's, with `_PART` added as e2e-coref does. LitBank's unpadded
`part 0` adds nothing, and is how a name without a part is written, so every name comes back.
"""

import re

WORD, SPEAKER = 3, 9  # OntoNotes' columns
BEGIN = re.compile(r"\s*#\s*begin document\b(.*)", re.IGNORECASE)

_TITLE = re.compile(r"\((.*)\)\s*;?\s*(?:part\s+(\d{1,9}))?|(.*?)(?:;\s*part\s+(\d{1,9}))?;?")


def title(header: str | None) -> tuple[str, str | None]:
    """The name and the part, as they are written."""
    begin = BEGIN.match(header or "")
    found = begin and _TITLE.fullmatch(begin[1].strip())
    return (found[1] or found[3] or "", found[2] or found[4]) if found else ("", None)


def name_in(header: str | None) -> str:
    name, part = title(header)
    return name if part in (None, "0") else f"{name}_{int(part)}"


def name_and_part(name: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+)_(0|[1-9]\d{0,2})", name)
    return (match[1], match[2].zfill(3)) if match else (name, "0")


def header_for(name: str) -> str:
    return "#begin document ({}); part {}".format(*name_and_part(" ".join(name.split())))
