"""The hyphen-separated fields of an opening bracket, to and from a mention."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from corefkit.document import Attributes, EntityType, Mention, NodeId
from corefkit.formats.attributes import OURS, sort_out, spell_out
from corefkit.formats.columns.treebank import Row, escape, token_spans

ENTITY = "Entity"
# CorefUD has no place for these, and as entities they would be scored as singletons.
NON_REFERRING = "NonReferring"
# Links between entities, which are not identity. They are kept on the mention where they stand.
LINKS = ("Bridge", "SplitAnte")

STANDARD_FIELDS = ("eid", "etype", "head", "other")
# Other tools need a head before `other` and in a discontinuous mention. This marks a made-up one.
_NO_HEAD = "headless"

_ENTITY_TYPES: dict[str, EntityType] = {
    "person": "person",
    "place": "location",
    "organization": "organisation",
    "object": "product",
    "time": "time",
    "number": "amount",
    "event": "event",
}


def to_mention(rows: Sequence[Row], fields: Mapping[str, str], *, referring: bool) -> Mention:
    pairs = (pair.partition(":") for pair in fields.get("other", "").split(","))
    named = {**fields, "other": "", **{key: value for key, _, value in pairs}}
    extra = {unquote(key): unquote(value) for key, value in named.items() if value}
    heads, minimal = _pick(rows, extra.pop("head", "")), _pick(rows, extra.pop("minspan", ""))
    gaps = _pick(rows, extra.pop("gaps", ""))
    rows = [row for row in rows if row not in gaps] or rows
    headless = extra.pop(_NO_HEAD, None)
    stated, extra = sort_out(extra, OURS)
    kind = None if referring else extra.pop("type", "unknown")
    if not referring:
        extra.pop("eid", None)
    return Mention(
        spans=token_spans(rows),
        empty_nodes=tuple(row for row in rows if isinstance(row, NodeId)),
        head=heads[0] if heads and not headless else None,
        minimal=token_spans(minimal),
        non_referring_type=kind,
        attributes=_implied(extra)._replace(
            **{k: v for k, v in stated._asdict().items() if v is not None}
        ),
        extra=extra,
    )


def to_fields(mention: Mention, rows: Sequence[Row], gaps: Sequence[Row], *, in_parts: bool) -> str:
    """What follows the entity's id."""
    other = {k: v for k, v in mention.extra.items() if k not in (*STANDARD_FIELDS, *LINKS)}
    other |= sorted(
        spell_out(mention.attributes).items() - spell_out(_implied(mention.extra)).items()
    )
    minimal = {
        row for row in rows for a, b in mention.minimal if isinstance(row, int) and a <= row < b
    }
    other["minspan"] = ",".join(str(n) for n, row in enumerate(rows, 1) if row in minimal)
    other["gaps"] = ",".join(str(n) for n, row in enumerate(rows, 1) if row in gaps)
    if mention.non_referring_type:
        other["type"] = mention.non_referring_type
    head = str(rows.index(mention.head) + 1) if mention.head in rows else ""
    if not head and (in_parts or any(other.values())):
        head, other[_NO_HEAD] = "1", "yes"
    listed = ",".join(f"{escape(key)}:{escape(value)}" for key, value in other.items() if value)
    return f"-{escape(mention.extra.get('etype', ''))}-{head}-{listed}".rstrip("-")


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
