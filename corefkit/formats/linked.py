"""Typed stretches of text and typed links between them, as annotation tools store coreference.

The types' names are each project's own. `--reader` gives them, or else they are told by their look.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from corefkit.document import Mention, Span
from corefkit.formats.assembly import closure, identity_types
from corefkit.formats.attributes import TYPED, sort_out
from corefkit.formats.characters import Mark
from corefkit.formats.io.source_text import Source

READER_KEYS = ("mentions", "relations", "non_referring", "entity")
# The types that our writers use.
MENTION, NON_REFERRING, COREFERENCE = "Mention", "NonReferring", "Coreference"

_NON_REFERRING = re.compile(r"non.?ref|explet|pleonas", re.IGNORECASE)


class Unit(NamedTuple):
    type: str
    ranges: list[Span]
    quoted: str
    line: int
    features: dict[str, str]


class Link(NamedTuple):
    type: str
    ends: list[str]  # the units' ids
    line: int
    is_presumed: bool = False  # it is identity unless its name says otherwise


def marks(units: Mapping[str, Unit], links: Sequence[Link], source: Source) -> list[Mark]:
    """The units that are mentions, each in the entity that its links and features put it in."""
    types = [unit.type for unit in units.values()]
    wanted = source.names("mentions", types)
    if units and wanted is not None and set(wanted).isdisjoint(types):
        raise source.unrecognised("mention", "mentions", types)
    presumed = {link.type for link in links if link.is_presumed}
    identity = identity_types([(link.type, link.line) for link in links], source, presumed)
    joined = [link.ends for link in links if link.type in identity]
    entity_of = closure([*joined, *_named_alike(units, source)])
    kept = [*(wanted or ()), *(source.names("non_referring") or ())]
    return [
        Mark(entity_of.get(name, name), unit.ranges, unit.line, unit.quoted, _details(unit, source))
        for name, unit in units.items()
        if wanted is None or unit.type in kept
    ]


def is_entity_type(name: str) -> bool:
    """Whether a unit of this type is read as a referring mention that has the type."""
    return name not in ("", MENTION) and not _NON_REFERRING.match(name)


def _named_alike(units: Mapping[str, Unit], source: Source) -> Iterable[list[str]]:
    """With `--reader entity=FEATURE`, the units that share its value. `type` is their own type."""
    present = {"type", *(name for unit in units.values() for name in unit.features)}
    groups: dict[tuple[str, str], list[str]] = {}
    for feature in source.names("entity", present) or ():
        for name, unit in units.items():
            if value := ({"type": unit.type} | unit.features).get(feature):
                groups.setdefault((feature, value), []).append(name)
    return groups.values()


def _details(unit: Unit, source: Source) -> Mention:
    features = dict(unit.features)
    flags = [name for name, value in features.items() if value.lower() not in ("false", "no", "0")]
    present = [unit.type, *flags, *(f"{name}:{value}" for name, value in features.items())]
    named = source.names("non_referring", present)
    usual = [label for label in (unit.type, *flags) if _NON_REFERRING.match(label)]
    labels = usual if named is None else [label for label in present if label in named]
    kind = features.pop("nonref", None) or (labels[0].split(":", 1)[-1].lower() if labels else "")
    attributes, extra = sort_out({name.lower(): value for name, value in features.items()}, TYPED)
    if not labels and unit.type not in ("", MENTION):
        extra["etype"] = unit.type
    kind = "unknown" if not kind or kind.startswith("non") else kind
    own_type = kind if labels else None
    return Mention((Span(0, 1),), non_referring_type=own_type, attributes=attributes, extra=extra)
