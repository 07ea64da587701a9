"""The hyphen-separated fields of an opening bracket, to and from a mention.

Brackets run over *rows*: tokens and empty nodes together, in the order of the file.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

from corefkit.document import (
    ATTRIBUTE_VALUES,
    Attributes,
    EntityType,
    Mention,
    NodeId,
    Span,
)

Row = int | NodeId

ENTITY = "Entity"
# CorefUD has no place for these, and as entities they would be scored as singletons.
NON_REFERRING = "NonReferring"
# Links between entities, which are not identity. They are kept on the mention where they stand.
LINKS = ("Bridge", "SplitAnte")

STANDARD_FIELDS = ("eid", "etype", "head", "other")
# Other tools refuse an empty head, so where heads are missing that field goes last and is left off.
HEADLESS_FIELDS = ("eid", "etype", "other", "head")

_ENTITY_TYPES: dict[str, EntityType] = {
    "person": "person",
    "place": "location",
    "organization": "organisation",
    "object": "product",
    "time": "time",
    "number": "amount",
    "event": "event",
}
_VALUES: dict[str, dict[str, Any]] = {
    name: {str(value).lower(): value for value in values}
    for name, values in ATTRIBUTE_VALUES.items()
}


def to_mention(rows: Sequence[Row], fields: Mapping[str, str], *, referring: bool) -> Mention:
    pairs = (pair.partition(":") for pair in fields.get("other", "").split(","))
    named = {**fields, "other": "", **{key: value for key, _, value in pairs}}
    extra = {unquote(key): unquote(value) for key, value in named.items() if value}
    heads, minimal = _pick(rows, extra.pop("head", "")), _pick(rows, extra.pop("minspan", ""))
    stated = {
        name: values[extra.pop(name)]
        for name, values in _VALUES.items()
        if extra.get(name) in values
    }
    kind = None if referring else extra.pop("type", "unknown")
    if not referring:
        del extra["eid"]
    return Mention(
        spans=_spans(rows),
        empty_nodes=tuple(row for row in rows if isinstance(row, NodeId)),
        head=heads[0] if heads else None,
        minimal=_spans(minimal),
        non_referring_type=kind,
        attributes=_implied(extra)._replace(**stated),
        extra=extra,
    )


def to_fields(mention: Mention, rows: Sequence[Row], order: Sequence[str]) -> str:
    """What follows the entity's id."""
    other = {k: v for k, v in mention.extra.items() if k not in (*STANDARD_FIELDS, *LINKS)}
    implied = _implied(mention.extra)
    for name, value in mention.attributes._asdict().items():
        if value is not None and value != getattr(implied, name):
            other[name] = str(value).lower()
    minimal = {token for span in mention.minimal for token in range(*span)}
    other["minspan"] = ",".join(str(n) for n, row in enumerate(rows, 1) if row in minimal)
    if mention.non_referring_type:
        other["type"] = mention.non_referring_type
    values = {
        "etype": escape(mention.extra.get("etype", "")),
        "head": str(rows.index(mention.head) + 1) if mention.head in rows else "",
        "other": ",".join(f"{escape(k)}:{escape(v)}" for k, v in other.items() if v),
    }
    return "".join(f"-{values[name]}" for name in order[1:]).rstrip("-")


def escape(value: str) -> str:
    return re.sub(r"[-%(),:=|\[\]\s]", lambda m: "%2D" if m[0] == "-" else quote(m[0]), value)


def _implied(extra: Mapping[str, str]) -> Attributes:
    """What CorefUD's entity type and GUM's information status say."""
    kind, status = extra.get("etype"), extra.get("infstat")
    return Attributes(
        entity_type=_ENTITY_TYPES.get(kind, "other") if kind else None,
        new=not status.startswith("giv") if status else None,
    )


def _pick(rows: Sequence[Row], numbers: str) -> list[Row]:
    listed = map(int, re.findall(r"\d{1,9}", numbers))
    return [rows[number - 1] for number in listed if 0 < number <= len(rows)]


def _spans(rows: Sequence[Row]) -> tuple[Span, ...]:
    return tuple(Span(row, row + 1) for row in rows if isinstance(row, int))
