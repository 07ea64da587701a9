"""MMAX2, as ARRAU is released: `NAME.mmax` names the words, and `common_paths.xml` the levels.

Non-referring markables carry a set too, so `reference` is tested first.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from corefkit.document import Bridge, Document, Mention, Span, SplitAntecedent, cut_at
from corefkit.formats import assembly
from corefkit.formats.assembly import Located, Markable, assemble, known_speaker
from corefkit.formats.attributes import ARRAU, sort_out
from corefkit.formats.io.source_text import Source
from corefkit.formats.standoff import xml

READER_KEYS = ("level", "entity", "non_referring")

_ENTITY_ATTRIBUTES = ("coref_set", "coref_class", "coref_chain", "member")
_NO_SET = ("", "empty")
# Ids and words of the project's files, which mean nothing outside them.
_INTERNAL = re.compile(r"id|span|mmax_level|min_\w+|\w+_antecedents?(_2)?|related_phrase(_2)?")

_Found = tuple[tuple[Span, ...], dict[str, str], int]


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and "<mmax_project" in head


class _Project:
    def __init__(self, source: Source) -> None:
        self.source = source
        paths = source.neighbour("common_paths.xml")
        root = xml.parse(paths) if paths else None
        self.folders = {
            tag: "" if root is None else (root.findtext(tag) or "").strip().replace("\\", "/")
            for tag in ("basedata_path", "markable_path")
        }
        listed = () if root is None else root.iter("level")
        self.levels = {level.get("name", ""): (level.text or "").strip() for level in listed}

    def _places(self, folder: str, usual: str, name: str) -> list[str]:
        return [
            f"./{each}/{name}".replace("//", "/")[2:] or name
            for each in (self.folders[folder] or ".", usual, ".")
        ]

    def words(self) -> list[xml.Element]:
        name = (xml.parse(self.source).findtext("words") or "").strip()
        if not name:
            raise self.source.error(None, "it names no words file.", "Add <words>FILE</words>.")
        places = self._places("basedata_path", "Basedata", name)
        return list(xml.parse(self.source.companion("words file", *places)).iter("{*}word"))

    def level(self, name: str) -> Source | None:
        file = self.levels.get(name, f"$_{name}_level.xml").replace("$", self.source.file.stem)
        return self.source.neighbour(*self._places("markable_path", "markables", file))

    def coreference(self) -> Source:
        named = self.source.names("level")
        likely = [name for name in self.levels if re.search("coref|anaph", name, re.IGNORECASE)]
        for name in named or ["coref", *likely]:
            if level := self.level(name):
                return level
            if name in self.levels:
                cause = f"its level {name} is missing: there is no {self.levels[name]}."
                raise self.source.error(None, cause, "Put it in the project's markables folder.")
        raise self.source.unrecognised("coreference level", "level", self.levels)


def read(source: Source) -> Located:
    project = _Project(source)
    words = project.words()
    index = {word.get("id", ""): number for number, word in enumerate(words)}
    sentences = _level(project.level("sentence"), index)
    cuts = [edge for spans, _, _ in sentences for edge in (spans[0].start, spans[-1].end)]
    speakers: list[str | None] = [None] * len(words)
    for name in "utterance", "turn", "speaker":
        for spans, values, _ in _level(project.level(name), index, needs="speaker"):
            for start, end in spans:
                speakers[start:end] = [known_speaker(values["speaker"])] * (end - start)
    level = project.coreference()
    found = list(_level(level, index))
    splits, bridges = _links(found, level)
    entities, non_referring = assemble(_markables(found, level, index), level)
    document = Document(
        name=source.name,
        tokens=tuple((word.text or "").strip() for word in words),
        sentences=tuple(cut_at(cuts, len(words))),
        speakers=tuple(speakers),
        entities=entities,
        non_referring=non_referring,
        split_antecedents=tuple(splits),
        bridging=tuple(bridges),
    )
    yield 1, document


def _level(
    source: Source | None, index: Mapping[str, int], needs: str = "span"
) -> Iterator[_Found]:
    """The spans, attributes and line of each markable that has the attribute `needs`."""
    if source is None:
        return
    for markable in xml.parse(source).iter("{*}markable"):
        if needs in (values := xml.attributes(markable)):
            if not (spans := _spans(values.get("span", ""), index)):
                cause = f'the span "{values.get("span")}" does not point at words of the text.'
                fix = "Give ids from the words file, as in word_2,word_5..word_7."
                raise source.error(markable.sourceline, cause, fix)
            yield spans, values, markable.sourceline


def _spans(text: str, index: Mapping[str, int]) -> tuple[Span, ...]:
    parts = [[index.get(each.strip(), -1) for each in part.split("..")] for part in text.split(",")]
    return () if min(map(min, parts)) < 0 else tuple(Span(min(p), max(p) + 1) for p in parts)


def _links(found: Sequence[_Found], source: Source) -> tuple[list[SplitAntecedent], list[Bridge]]:
    """Of an ambiguous markable, only the first reading is taken, as for identity."""
    by_id = {values.get("id"): Mention(spans) for spans, values, _ in found}

    def targets(pointers: str, line: int) -> tuple[Mention, ...]:
        names = [name for name in map(str.strip, pointers.split(";")) if name not in _NO_SET]
        assembly.warn_of_loose_links([line for name in names if name not in by_id], source)
        return tuple(by_id[name] for name in names if name in by_id)

    splits, bridges = [], []
    for spans, values, line in found:
        if parts := targets(values.get("multiple_phrase_antecedents", ""), line):
            splits.append(SplitAntecedent(Mention(spans), parts))
        for anchor in targets(values.get("related_phrase", ""), line):
            bridges.append(Bridge(Mention(spans), anchor, values.get("related_rel")))
    return splits, bridges


def _markables(
    found: Sequence[_Found], source: Source, index: Mapping[str, int]
) -> Iterator[Markable]:
    present = {name for _, values, _ in found for name in values}
    wanted = source.names("entity") or _ENTITY_ATTRIBUTES
    set_name = next((name for name in wanted if name in present), "")
    if found and not set_name:
        others = present - {"id", "span", "mmax_level"}
        raise source.unrecognised("attribute for the entity", "entity", others)
    own = {name for name in present if not _INTERNAL.fullmatch(name)} - {set_name}
    stated = (f"{k}:{v}" for _, values, _ in found for k, v in values.items() if k in own)
    named = source.names("non_referring", stated)
    flags = [flag.partition(":")[::2] for flag in named or ["reference:non_referring"]]
    for number, (spans, values, line) in enumerate(found):
        entity = values.pop(set_name, "")
        kind = values.pop("non_ref_type", "") or "unknown"
        flagged = any(values.get(name) == value for name, value in flags)
        attributes, rest = sort_out(values, ARRAU)
        mention = Mention(
            spans,
            minimal=_spans(values.get("min_ids", ""), index),
            non_referring_type=kind if flagged else None,
            attributes=attributes,
            extra={key: value for key, value in rest.items() if key in own},
        )
        yield Markable(number if entity in _NO_SET else entity, mention, line)
