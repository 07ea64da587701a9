"""Label Studio's JSON: tasks whose results are labelled regions of a text, and their relations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from corefkit._util import MismatchError, from_json
from corefkit.document import Document, Span, Unmarked
from corefkit.errors import some
from corefkit.formats import linked
from corefkit.formats.assembly import Located
from corefkit.formats.flattening import flattened
from corefkit.formats.io.source_text import Source
from corefkit.formats.json import records
from corefkit.formats.linked import COREFERENCE, MENTION, NON_REFERRING, Link, Unit
from corefkit.formats.raw.text_records import marked_document
from corefkit.text import standoff

READER_KEYS = (*linked.READER_KEYS, "text", "annotator")

_OUR_KEYS = ("text", "doc_key", "language", "genre")  # of a task's data
_OF_JSON_MIN = {"annotator", "annotation_id"}
_ADDRESS = re.compile(r"(/data/|(https?|s3|gs|azure-blob)://)\S+")  # of a text kept elsewhere
_TYPE_NOTES = {NON_REFERRING: "nonref", MENTION: "etype"}  # before "=" in a region's notes


class _Region(NamedTuple):
    start: int
    end: int
    text: str | list[str] | None = None  # its words, or what was typed about it
    labels: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


class _Result(NamedTuple):
    type: str = ""
    id: str | int | None = None
    from_name: str = ""
    to_name: str = ""
    value: dict[str, Any] | None = None
    meta: dict[str, Any] | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    labels: tuple[str, ...] | None = None


class _Annotation(NamedTuple):
    result: list[_Result]
    completed_by: int | str | dict[str, Any] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


def recognise(head: str) -> bool:
    keys = records.first_keys(head)
    if keys >= _OF_JSON_MIN:
        return True
    if keys & {"text", "turns", "sentences"}:
        return False
    if keys & {"annotations", "completions", "predictions"}:
        return bool(re.search(r'"from_name"|"data"\s*:\s*\{', head))
    return "data" in keys and bool(re.search(r'"data"\s*:\s*\{\s*"text"\s*:', head))


def read(source: Source) -> Located:
    """In a file that has no annotation at all, the predictions are what there is to read."""
    is_gold = bool(re.search(r'"(annotations|completions)"\s*:\s*\[\s*\{', source.text))
    for number, (line, task) in enumerate(records.values(source), 1):
        with source.options.skippable("task"):
            try:
                yield line, _document(task, number, line, source, is_gold=is_gold)
            except MismatchError as error:
                fix = "Export the project from Label Studio as JSON, and not JSON-MIN."
                raise source.error(line, f"{error}.", fix) from None


def _document(task: object, number: int, line: int, source: Source, *, is_gold: bool) -> Document:
    if isinstance(task, dict) and task.keys() >= _OF_JSON_MIN:
        raise MismatchError("this is Label Studio's JSON-MIN, which leaves out the relations")
    if not isinstance(task, dict) or not isinstance(data := task.get("data"), dict):
        raise MismatchError('this task has no "data"')
    predictions = _listed(task, "predictions") if source.options.response or not is_gold else []
    chosen = predictions[-1] if predictions else _annotation(task, line, source)
    results = chosen.result if chosen else []
    units, links = _units(results, line), []
    for each in results:
        if each.type == "relation":
            if not units.keys() >= set(ends := [str(each.from_id), str(each.to_id)]):
                source.warn_of([line], "relation", "to no region of the text left out")
            else:
                links += [Link(kind, ends, line) for kind in each.labels or [COREFERENCE]]
    key = _text_key(data, results, line, source)
    if _ADDRESS.fullmatch(data[key]):
        cause = f"this task holds only the address of its text, {data[key][:100]}."
        fix = f'Put the text of that file in its place, under "{key}" in "data".'
        raise source.error(line, cause, fix)
    record = {k + "_" * (k == "text"): v for k, v in data.items() if k != key} | {"text": data[key]}
    name = f"{source.name}-{task.get('id') or number}"
    document = marked_document(record, linked.marks(units, links, source), name, line, source)
    if chosen or not is_gold:
        return document
    source.warn_of([line], "task", "with no annotation, which nothing learns from or is scored on")
    return replace(document, unmarked=Unmarked(others=True))


def _listed(task: dict[str, Any], *keys: str) -> list[_Annotation]:
    """An export may have only the ids of its predictions."""
    items = [each for key in keys for each in from_json(list[Any], task.get(key) or [], key)]
    found = from_json(list[_Annotation], [i for i in items if isinstance(i, dict)], keys[0])
    return [each for each in found if not each.was_cancelled]


def _annotation(task: dict[str, Any], line: int, source: Source) -> _Annotation | None:
    """The ground truth, or else the latest by the only annotator or by those that were named."""
    annotations = _listed(task, "annotations", "completions")
    authors = {name for each in annotations for name in _names(each)}
    if (wanted := source.names("annotator", authors)) is not None:
        annotations = [each for each in annotations if _names(each) & set(wanted)]
    annotations = [each for each in annotations if each.ground_truth] or annotations
    if wanted is None and len({frozenset(_names(each)) for each in annotations}) > 1:
        listed = some(sorted(authors))
        cause = f"this task has several annotators, and no one ground truth: {listed}."
        raise source.error(line, cause, "Choose whose to read, with --reader annotator=NAME,NAME.")
    return max(reversed(annotations), key=lambda each: each.updated_at or "", default=None)


def _names(annotation: _Annotation) -> set[str]:
    author = annotation.completed_by
    names = [author.get("id"), author.get("email")] if isinstance(author, dict) else [author]
    return {str(name) for name in names if name is not None}


def _units(results: Iterable[_Result], line: int) -> dict[str, Unit]:
    """A region has a result for each control that says something of it, all with the same id."""
    units: dict[str, Unit] = {}
    for number, result in enumerate(results):
        if not result.value or "start" not in result.value:
            continue
        if "startOffset" in result.value:
            raise MismatchError("this task marks HTML or paragraphs, and only a Text tag is read")
        region = from_json(_Region, result.value, "result.value")
        name = str(f"#{number}" if result.id is None else result.id)
        quoted = region.text if isinstance(region.text, str) else ""
        unit = units.setdefault(name, Unit("", [Span(region.start, region.end)], quoted, line, {}))
        typed = region.text if isinstance(region.text, list) else []
        if region.labels and not unit.type:
            units[name] = unit._replace(type=region.labels[0])
        elif values := [*region.labels, *region.choices, *typed]:
            unit.features[result.from_name] = values[0]
        for note in from_json(list[str], (result.meta or {}).get("text", []), "result.meta.text"):
            key, _, value = note.partition("=")
            if key == _TYPE_NOTES.get(units[name].type):
                unit.features[key] = value
    return units


def _text_key(data: dict[str, Any], results: Iterable[_Result], line: int, source: Source) -> str:
    """The project's configuration says which of the data is the text, and an export does not."""
    texts = [key for key, value in data.items() if isinstance(value, str)]
    likely = [*(each.to_name for each in results), "text", *(texts if len(texts) == 1 else ())]
    if key := next((key for key in source.names("text") or likely if key in texts), None):
        return key
    listed = some(texts, 30) or "none"
    cause = f"this task's text is not recognised. Its data has text in: {listed}."
    raise source.error(line, cause, "Name yours with --reader text=KEY.")


def write(documents: Iterable[Document]) -> Iterator[str]:
    yield "["
    for number, document in enumerate(documents):
        yield f"{',' * bool(number)}\n{records.dumps(_task(document))}"
    yield "\n]\n"


def _task(document: Document) -> dict[str, Any]:
    document = standoff.with_text(flattened(document, gaps=False))
    text, markables = document.text or "", document.markables
    ids = {mention.extent: f"m{number}" for number, mention in enumerate(markables, 1)}
    results: list[dict[str, Any]] = []
    for mention in markables:
        [(start, end)], kind = standoff.characters(document, mention), mention.non_referring_type
        label = NON_REFERRING if kind else MENTION
        kind = kind or mention.extra.get("etype")
        results.append(
            {"id": ids[mention.extent], "type": "labels", "from_name": "label", "to_name": "text"}
            | {"value": {"start": start, "end": end, "text": text[start:end], "labels": [label]}}
            | ({"meta": {"text": [f"{_TYPE_NOTES[label]}={kind}"]}} if kind else {})
        )
    for earlier, later in (pair for entity in document.entities for pair in pairwise(entity)):
        ends = {"from_id": ids[later.extent], "to_id": ids[earlier.extent]}
        results.append({"type": "relation", **ends, "direction": "right"})
    ours = zip(_OUR_KEYS, (text, document.name, document.language, document.genre), strict=True)
    data = {key + "_" * (key in _OUR_KEYS): value for key, value in document.fields.items()}
    # The results come first, so that the format can be told however long the text is.
    return {
        "predictions": [{"model_version": "corefkit", "result": results}],
        "data": {key: value for key, value in ours if value is not None} | data,
    }
