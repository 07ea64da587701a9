"""TEI-URS, as ANCOR is released: words in utterances, and stand-off units and links.

Utterances serve as sentences, and mentions may cross them. Associative links are bridging, not
identity. A mention that no link names is a singleton.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from corefkit.document import Attributes, Document, Mention, Span, cut_at
from corefkit.formats import xml
from corefkit.formats.assembly import Located, Markable, assemble, closure
from corefkit.formats.source import Source

_MENTION_GROUPS = ("mention", "mention.discontinuous", "expletive")
_IDENTITY_GROUPS = ("coreference", "chain")

# ANCOR's features, in the order of `Attributes`.
_FEATURES: dict[str, dict[str, Any]] = {
    "type": {"N": "noun", "PR": "pronoun"},
    "DEF": {
        "INDEF": "indefinite",
        "DEF_SPLE": "definite",
        "DEF_DEM": "demonstrative",
        "EXPL": "expletive",
    },
    "GENRE": {"M": "masculine", "F": "feminine"},
    "NB": {"SG": "singular", "PL": "plural"},
    "EN": {
        "NO": "none",
        "PERS": "person",
        "FONC": "function",
        "LOC": "location",
        "ORG": "organisation",
        "PROD": "product",
        "TIME": "time",
        "AMOUNT": "amount",
        "EVENT": "event",
    },
    "NEW": {"YES": True, "NO": False},
}
# The others (CONTENT, PREVIOUS, NEXT, SPEAKER) only repeat the text.
_CARRIED_FEATURES = ("GP", "GEN_REF")


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(\w+:)?TEI[\s>]", head))


def read(source: Source) -> Located:
    root = xml.parse(source)
    words = list(root.iter("{*}w", "{*}pc"))
    speakers: list[str | None] = []
    cuts = []
    for utterance, group in groupby(
        words, lambda word: next(word.iterancestors("{*}u", "{*}s"), None)
    ):
        who = xml.attributes(utterance).get("who", "") if utterance is not None else ""
        speakers += [who.replace("#", "") or None for _ in group]
        cuts.append(len(speakers))
    if not words and root.find(".//{*}u") is None:
        raise source.error(
            None, "there are no TEI words (w) or utterances (u).", "Give a tokenised TEI-URS file."
        )
    index = {xml.attributes(word).get("id", ""): n for n, word in enumerate(words)}
    entities, non_referring = assemble(_markables(root, index, source), source)
    document = Document(
        name=source.name,
        tokens=tuple("".join(word.itertext()).strip() for word in words),
        sentences=tuple(cut_at(cuts, len(words))),
        speakers=tuple(speakers),
        entities=entities,
        non_referring=non_referring,
        language=xml.attributes(root).get("lang"),
    )
    yield 1, document


def _markables(root: xml.Element, index: Mapping[str, int], source: Source) -> Iterator[Markable]:
    structures = {xml.attributes(each).get("id"): each for each in root.iter("{*}fs")}
    links = (
        _pointers(xml.attributes(link)) for _, link in _members(root, "linkGrp", _IDENTITY_GROUPS)
    )
    entity_of = closure(filter(None, links))
    for group, unit in _members(root, "spanGrp", _MENTION_GROUPS):
        values = xml.attributes(unit)
        features = _features(structures.get(values.get("ana", "").lstrip("#")))
        mention = Mention(
            spans=_spans(values, index, unit.sourceline, source),
            non_referring_type="expletive" if group == "expletive" else None,
            attributes=Attributes(
                *(known.get(features.get(k, "")) for k, known in _FEATURES.items())
            ),
            extra={key: features[key] for key in _CARRIED_FEATURES if features.get(key)},
        )
        yield Markable(entity_of.get(values.get("id", ""), unit), mention, unit.sourceline)


def _members(
    root: xml.Element, tag: str, subtypes: tuple[str, ...]
) -> Iterator[tuple[str, xml.Element]]:
    for group in root.iter("{*}" + tag):
        if (subtype := xml.attributes(group).get("subtype", "")) in subtypes:
            yield from ((subtype, member) for member in group.iterchildren("{*}span", "{*}link"))


def _pointers(values: Mapping[str, str]) -> list[str]:
    return values.get("target", "").replace("#", "").split()


def _spans(
    values: Mapping[str, str], index: Mapping[str, int], line: int, source: Source
) -> tuple[Span, ...]:
    listed = _pointers(values)
    first = values.get("from", "").lstrip("#")
    pointers = listed or [first, values.get("to", first).lstrip("#")]
    for pointer in pointers:
        if not pointer or pointer not in index:
            raise source.error(
                line,
                f'this span points at "{pointer}", which is not a word of the text.',
                "Give it the ids of w elements, in from and to or in target.",
            )
    tokens = [index[pointer] for pointer in pointers]
    if listed:
        return tuple(Span(token, token + 1) for token in tokens)
    return (Span(min(tokens), max(tokens) + 1),)


def _features(structure: xml.Element | None) -> dict[str, str]:
    """A value is the text of a `string`, or the `value` of a `symbol`."""
    features = {}
    for feature in () if structure is None else structure:
        name = xml.attributes(feature).get("name", "")
        if (name in _FEATURES or name in _CARRIED_FEATURES) and len(feature):
            features[name] = (
                feature[0].text or xml.attributes(feature[0]).get("value", "")
            ).strip()
    return features
