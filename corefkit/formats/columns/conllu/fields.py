"""The hyphen-separated fields of an opening bracket, to and from a mention."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from corefkit.document import Attributes, EntityType, Mention, NodeId, Span, Word, merged
from corefkit.formats.attributes import OURS, sort_out, spell_out
from corefkit.formats.columns.treebank import Row, escape, token_spans

ENTITY = "Entity"
# CorefUD has no place for these, and as entities they would be scored as singletons.
NON_REFERRING = "NonReferring"

STANDARD_FIELDS = ("eid", "etype", "head", "other")
# Other tools need a head before `other` and in a discontinuous mention. This marks one that is
# only by rule, and repeats its number. Release 0.1 wrote "yes", and always the first word.
_NO_HEAD = "headless"

# What corefkit itself puts in `other`. A user's property of such a name has a letter escaped.
_RESERVED = ("head", "other", "minspan", "gaps", _NO_HEAD)
# In `extra`: which of the empty nodes between a mention's words, from 1, are not part of it.
_NODES_LEFT_OUT = "empty_nodes_left_out"

_ENTITY_TYPES: dict[str, EntityType] = {
    "person": "person",
    "place": "location",
    "organization": "organisation",
    "object": "product",
    "time": "time",
    "number": "amount",
    "event": "event",
}


class Filler(NamedTuple):
    """A head that was written only because other tools need one."""

    head: Row
    rows: Sequence[Row]  # its mention's
    by_rule: Row | None  # where it was when written. None for release 0.1's first word


def to_mention(
    rows: Sequence[Row], hull: Sequence[Row], fields: Mapping[str, str], *, referring: bool
) -> Mention:
    """Make a mention. `rows` are those in its brackets, and `hull` all from first to last."""
    named = _named(fields)
    heads, minimal = _pick(rows, named.pop("head", "")), _pick(rows, named.pop("minspan", ""))
    gaps = set(_pick(rows, named.pop("gaps", "")))
    rows = [row for row in rows if row not in gaps] or rows
    headless = named.pop(_NO_HEAD, None)
    kind = None if referring else unquote(named.pop("type", "")) or "unknown"
    if not referring:
        named.pop("eid", None)
    properties = {unquote(key): unquote(value) for key, value in named.items()}
    stated, extra = sort_out(properties, OURS)
    pairs = zip(stated, _implied(extra), strict=True)
    attributes = Attributes._make(implied if own is None else own for own, implied in pairs)
    extra |= {flag: "" for flag, value in properties.items() if not value and flag != "etype"}
    spans = merged(token_spans(rows))
    if len(hull) > len(rows):
        own = set(rows)
        inner = enumerate(_inner_nodes(spans, hull), 1)
        if left_out := ",".join(str(number) for number, node in inner if node not in own):
            extra[_NODES_LEFT_OUT] = left_out
    return Mention(
        spans=spans,
        empty_nodes=tuple(row for row in rows if isinstance(row, NodeId)),
        head=heads[0] if heads and not headless else None,
        minimal=token_spans(minimal),
        non_referring_type=kind,
        attributes=attributes,
        extra=extra,
    )


def _named(fields: Mapping[str, str]) -> dict[str, str]:
    """The fields that have a value, and all that `other` lists, where a flag has none."""
    pairs = (pair.partition(":") for pair in fields.get("other", "").split(","))
    listed = {key: value for key, _, value in pairs if key}
    return {key: value for key, value in fields.items() if value and key != "other"} | listed


def filler_head(rows: Sequence[Row], fields: Mapping[str, str]) -> Filler | None:
    """The head that is written, if it is marked as made up."""
    if _NO_HEAD not in fields.get("other", "") or _NO_HEAD not in (named := _named(fields)):
        return None
    heads, by_rule = _pick(rows, named.get("head", "")), _pick(rows, named[_NO_HEAD])
    return Filler(heads[0], rows, by_rule[0] if by_rule else None) if heads else None


def are_real(fillers: Sequence[Filler], syntax: Sequence[Word]) -> bool:
    """Whether one has moved, or all are first words and a document's trees bear them out.

    udapi's `corefud.MoveHead` sets every head from the tree, and leaves `headless` where it was.
    """
    if any(head != (rows[0] if by_rule is None else by_rule) for head, rows, by_rule in fillers):
        return True
    borne_out = False
    for head, rows, by_rule in fillers if syntax else ():
        words = {row for row in rows if isinstance(row, int)}
        dependents = {word for word in words if syntax[word].head in words}
        if head in dependents or by_rule is not None:
            return False
        borne_out = borne_out or bool(dependents)
    return borne_out


def nodes_left_out(mention: Mention, hull: Sequence[Row]) -> list[Row]:
    numbers = mention.extra.get(_NODES_LEFT_OUT)
    return _pick(_inner_nodes(mention.spans, hull), numbers) if numbers else []


def _inner_nodes(spans: Sequence[Span], rows: Sequence[Row]) -> list[Row]:
    nodes = (row for row in rows if isinstance(row, NodeId))
    return [node for node in nodes if any(a < node.position < b for a, b in spans)]


def to_fields(
    mention: Mention,
    rows: Sequence[Row],
    gaps: Sequence[Row],
    etype: str,
    find_head: Callable[[Mention], Row],
    *,
    in_parts: bool,
) -> str:
    """What follows the id. CorefUD has one `etype` an entity, so another goes in `other`."""
    apart = ("eid", "etype", _NODES_LEFT_OUT)
    properties = {key: value for key, value in mention.extra.items() if key and key not in apart}
    implied = spell_out(_implied(mention.extra))
    properties |= sorted(spell_out(mention.attributes).items() - implied.items())
    reserved = (*_RESERVED, "type") if mention.non_referring_type else _RESERVED
    other = {
        f"%{ord(key[0]):X}{key[1:]}" if key in reserved else escape(key): value
        for key, value in properties.items()
    }
    minimal = {
        row for row in rows for a, b in mention.minimal if isinstance(row, int) and a <= row < b
    }
    own = {
        "minspan": ",".join(str(n) for n, row in enumerate(rows, 1) if row in minimal),
        "gaps": ",".join(str(n) for n, row in enumerate(rows, 1) if row in gaps),
        "type": mention.non_referring_type,
    }
    other |= {key: value for key, value in own.items() if value}
    if (own_type := mention.extra.get("etype", "")) != etype:
        other["etype"] = own_type
    head = str(rows.index(mention.head) + 1) if mention.head in rows else ""
    if not head and ((filler := rows.index(find_head(mention)) + 1) > 1 or in_parts or other):
        head = other[_NO_HEAD] = str(filler)
    listed = ",".join(f"{key}:{escape(value)}" if value else key for key, value in other.items())
    return f"-{escape(etype)}-{head}-{listed}".rstrip("-")


def _implied(extra: Mapping[str, str]) -> Attributes:
    """What CorefUD's entity type and GUM's information status say."""
    kind, status = extra.get("etype"), extra.get("infstat")
    return Attributes(
        entity_type=_ENTITY_TYPES.get(kind, "other") if kind else None,
        new=not status.startswith("giv") if status else None,
    )


def _pick(rows: Sequence[Row], numbers: str) -> list[Row]:
    listed = map(int, re.findall(r"\d{1,9}", unquote(numbers)))
    return [rows[number - 1] for number in listed if 0 < number <= len(rows)]
