"""TEI-URS: words, and stand-off units and links. ANCOR has them in one file; Democrat in two.

Utterances serve as sentences, and mentions may cross them. Associative links are bridging, not
identity. A mention that no link names is a singleton.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from corefkit.document import Document, Mention, Span, cut_at
from corefkit.formats.assembly import Located, Markable, assemble, closure
from corefkit.formats.attributes import ANCOR, sort_out
from corefkit.formats.io.source_text import Source
from corefkit.formats.standoff import xml

ANNOTATION_SUFFIX = "-urs"

_MENTION_GROUPS = ("mention", "mention.discontinuous", "expletive")
_IDENTITY_GROUPS = ("coreference", "chain", "chaine")
# ANCOR's other features (CONTENT, PREVIOUS, NEXT, SPEAKER) only repeat the text.
_CARRIED = ("GP", "GEN_REF", "REF")


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<(\w+:)?TEI[\s>]", head))


def read(source: Source) -> Located:
    text, annotation = _pair(source)
    root = xml.parse(text)
    words = list(root.iter("{*}w", "{*}pc"))
    if not words and root.find(".//{*}u") is None:
        raise text.error(None, "there are no TEI words (w).", "Give a tokenised TEI-URS file.")
    speakers: list[str | None] = []
    cuts = []
    for sentence, group in groupby(words, _sentence):
        around = () if sentence is None else (sentence, *sentence.iterancestors("{*}u"))
        who = next(filter(None, (xml.attributes(each).get("who") for each in around)), "")
        speakers += [who.replace("#", "") or None for _ in group]
        cuts.append(len(speakers))
    index = {xml.attributes(word).get("id", ""): n for n, word in enumerate(words)}
    standoff = root if annotation is text else xml.parse(annotation)
    _check_groups(standoff, annotation)
    entities, non_referring = assemble(_markables(standoff, index, annotation), annotation)
    forms = (word.findtext("{*}form") or "".join(word.itertext()) for word in words)
    document = Document(
        name=re.sub(rf"{ANNOTATION_SUFFIX}(?=(\.\w+)*$)", "", source.name),
        tokens=tuple(map(str.strip, forms)),
        sentences=tuple(cut_at(cuts, len(words))),
        speakers=tuple(speakers),
        entities=entities,
        non_referring=non_referring,
        language=xml.attributes(root).get("lang"),
    )
    yield 1, document


def _pair(source: Source) -> tuple[Source, Source]:
    """The file with the words and the file with the annotation, given either."""
    stem = source.file.stem
    pointer = re.search(r"""replacementPattern=["']([^"'#]+)#""", source.text)
    has_words = re.search(r"<(\w+:)?[wu][\s>/]", source.text)
    if not has_words and (pointer or stem.endswith(ANNOTATION_SUFFIX)):
        # The folder that the pointer names is often not there.
        places = [pointer[1], pointer[1].rpartition("/")[2]] if pointer else []
        beside = f"{stem.removesuffix(ANNOTATION_SUFFIX)}.xml"
        return source.companion("text", beside, *places), source
    return source, source.neighbour(f"{stem}{ANNOTATION_SUFFIX}.xml") or source


def _check_groups(root: xml.Element, source: Source) -> None:
    """A project with other names would otherwise read as having no mentions, or no chains."""
    link_groups = (*_IDENTITY_GROUPS, "associative_anaphora")
    for tag, usual in ("span", _MENTION_GROUPS), ("link", link_groups):
        groups = {member.getparent() for member in root.iter("{*}" + tag)}
        found = sorted({xml.attributes(group).get("subtype", "none").lower() for group in groups})
        if found and not set(found) & set(usual):
            cause = f"no group of {tag}s is recognised. The subtypes are: {', '.join(found)}."
            raise source.error(None, cause, f'Rename the one that is meant to "{usual[0]}".')
        if not found and tag == "span":
            source.warn_of([1], "TEI file", "with no annotation in it or in a -urs.xml beside it")


def _sentence(word: xml.Element) -> xml.Element | None:
    return next(word.iterancestors("{*}u", "{*}s", "{*}p", "{*}head"), None)


def _markables(root: xml.Element, index: Mapping[str, int], source: Source) -> Iterator[Markable]:
    structures = {xml.attributes(each).get("id"): each for each in root.iter("{*}fs")}
    links = (xml.attributes(link).get("target", "") for _, link in _members(root, _IDENTITY_GROUPS))
    entity_of = closure(filter(None, map(_pointers, links)))
    for group, unit in _members(root, _MENTION_GROUPS):
        values = xml.attributes(unit)
        structure = structures.get(values.get("ana", "").lstrip("#"))
        attributes, rest = sort_out(_features(structure), ANCOR)
        mention = Mention(
            spans=_spans(values, index, unit.sourceline, source),
            non_referring_type="expletive" if group == "expletive" else None,
            attributes=attributes,
            extra={key: rest[key] for key in _CARRIED if key in rest},
        )
        yield Markable(entity_of.get(values.get("id", ""), unit), mention, unit.sourceline)


def _members(root: xml.Element, subtypes: tuple[str, ...]) -> Iterator[tuple[str, xml.Element]]:
    for group in root.iter("{*}spanGrp", "{*}linkGrp", "{*}annotationGrp"):
        if (subtype := xml.attributes(group).get("subtype", "").lower()) in subtypes:
            yield from ((subtype, member) for member in group.iterchildren("{*}span", "{*}link"))


def _pointers(text: str) -> list[str]:
    """The ids in `#a #b` or `text:a`."""
    return [pointer.removeprefix("text:").rpartition("#")[2] for pointer in text.split()]


def _spans(
    values: Mapping[str, str], index: Mapping[str, int], line: int, source: Source
) -> tuple[Span, ...]:
    listed = _pointers(values.get("target", ""))
    pointers = listed or _pointers(f"{values.get('from', '')} {values.get('to', '')}") or [""]
    for pointer in pointers:
        if not pointer or pointer not in index:
            cause = f'this span points at "{pointer}", which is not a word of the text.'
            fix = "Give it the ids of w elements, in from and to or in target."
            raise source.error(line, cause, fix)
    tokens = [index[pointer] for pointer in pointers]
    if listed:
        return tuple(Span(token, token + 1) for token in tokens)
    return (Span(min(tokens), max(tokens) + 1),)


def _features(structure: xml.Element | None) -> dict[str, str]:
    """A value is the text of a `string`, or the `value` of a `symbol`."""
    features = {}
    for feature in () if structure is None else structure.iterchildren("{*}f"):
        name = xml.attributes(feature).get("name", "")
        if (name in ANCOR or name in _CARRIED) and len(feature):
            value = feature[0].text or xml.attributes(feature[0]).get("value", "")
            features[name] = value.strip()
    return features
