"""JSON Lines in e2e-coref's layout, a document a line.

Other tools read and edit the outer keys, so those decide what the mentions are. All else lies under
one versioned key, `corefkit`, which makes the format lossless. Keys that are not ours are kept;
one that has the name of ours gains a final underscore.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import fields, replace
from itertools import accumulate
from typing import Any, NamedTuple

from corefkit._util import MismatchError, Versions, from_json, to_json
from corefkit.document import Carried, Document, EmptyNode, Mention, Span, Unmarked, Word, cut_at
from corefkit.errors import CorefkitError, FormatError, some
from corefkit.formats.assembly import Located, Markable, assemble, known_speaker
from corefkit.formats.io.input_files import MAX_FILE_BYTES, File
from corefkit.formats.io.source_text import ReadOptions, Source
from corefkit.formats.json import jsonl_links, peers, records
from corefkit.formats.json.jsonl_links import StoredLink, outer_span
from corefkit.formats.raw.text_records import raw_document
from corefkit.postprocess.participants import entity_names

VERSIONS = Versions("record")

# The third number that the dali system adds to a span, counted from 1.
_DALI_TYPES = dict(enumerate(["expletive", "predicate", "quantifier", "coordination", "idiom"], 1))
_PREDICTED = "predicted_clusters"  # where e2e-coref puts its answer, beside the gold clusters
_EXAMPLE = (
    'A record looks like {"doc_key": "a", "sentences": [["Bo", "hurt", "himself"]], '
    '"clusters": [[[0, 0], [2, 2]]]}: spans count tokens from 0, and include both ends.'
)
_LIKE_ENTITIES = re.compile("entities_*")
_AT_ONCE = 5000  # items of a list, in writing
_BARE = Mention.over(0, 1)


class _Inner(NamedTuple):
    version: int
    corpus: str | None = None
    scheme: str | None = None
    # What a mention has beyond its hull, keyed "CLUSTER.INDEX" or "non_referring.INDEX".
    mentions: dict[str, dict[str, Any]] = {}  # noqa: RUF012 - never changed
    syntax: tuple[Word, ...] = ()
    empty_nodes: tuple[EmptyNode, ...] = ()
    carried: Carried = Carried()
    unmarked: Unmarked = Unmarked()
    split_antecedents: tuple[StoredLink, ...] = ()
    bridging: tuple[StoredLink, ...] = ()
    has_entities: bool = False  # whether the outer key "entities" is ours, and not the user's


class _Record(NamedTuple):
    doc_key: str | int | None = None
    sentences: list[list[str]] | None = None
    speakers: list[list[str | int | None]] | None = None
    clusters: tuple[list[list[int]], ...] = ()
    non_referring: tuple[list[int | str], ...] = ()
    language: str | None = None
    genre: str | None = None
    text: str | None = None
    offsets: tuple[Span, ...] = ()
    corefkit: _Inner = _Inner(VERSIONS.latest)


def has_our_keys(head: str) -> bool:
    keys = r"sentences|text|page_content|messages|turns|doc_key|cased_words|clusters\w*"
    return bool(re.search(rf'"({keys})"\s*:', head))


def has_annotation(head: str) -> bool:
    return bool(re.search(r'"(sentences|tokens|cased_words|clusters)"\s*:\s*\[', head))


def is_ours_of_raw_text(file: File) -> bool:
    line = bytearray()
    with closing(file.chunks(2**20)) as chunks:
        while len(line) < MAX_FILE_BYTES and (chunk := next(chunks, b"")):
            line += chunk
            if b"\n" in chunk:
                break
    return b'"offsets": [' in line and b'"corefkit": {"version"' in line


def read(source: Source) -> Located:
    for line, value in records.values(source):
        with source.options.skippable("document"):
            yield line, document_of(value, f"{source.name}-{source.next_number()}", line, source)


def document_of(record: object, default_name: str, line: int, source: Source) -> Document:
    try:
        return _document(record, default_name, line, source)
    except FormatError:
        raise
    except (MismatchError, CorefkitError) as error:
        raise source.error(line, f"{str(error).rstrip('.')}.", _EXAMPLE) from None


def _document(value: object, default_name: str, line: int, source: Source) -> Document:
    record = _with_text(value, line, source) if isinstance(value, dict) else {}
    is_predicted = _PREDICTED in record and (source.options.response or "clusters" not in record)
    record = peers.as_e2e(_predicted(record) if is_predicted else record)
    if peers.counts_characters(record):
        return peers.character_document(record, default_name, line, source)
    if _is_raw(record):
        try:
            return raw_document(record, default_name, line, source)
        except TypeError as error:
            fix = 'Write "turns": [{"speaker": "Ann", "text": "Hello."}, ...].'
            raise source.error(line, f"{error}.", fix) from None
    if record.get("sentences") is record.get("text") is None:
        cause = 'this record has neither "sentences" nor "text".'
        fix = 'Name its text with --reader text=FIELD, or put a dialogue under "turns".'
        raise source.error(line, cause, fix)
    record = _upgraded(record, line, source)
    known = from_json(_Record, {k: v for k, v in record.items() if v is not None}, "record")
    document = _of_tokens(known, _own_fields(record, known.corefkit), default_name, line, source)
    if is_predicted:  # any links are the gold's
        return document
    inner = known.corefkit
    return jsonl_links.read_links(document, inner.split_antecedents, inner.bridging, line, source)


def _of_tokens(
    record: _Record, own: dict[str, Any], default_name: str, line: int, source: Source
) -> Document:
    """Make the document of a record that has tokens. `own` are the user's own fields."""
    sentences, inner = record.sentences, record.corefkit
    if sentences is None:
        raise MismatchError('"clusters" count tokens, but this record has no "sentences"')
    if record.speakers and list(map(len, record.speakers)) != list(map(len, sentences)):
        raise MismatchError('"speakers" does not have one item for each token of "sentences"')
    tokens = tuple(token for sentence in sentences for token in sentence)
    speakers = (speaker for sentence in record.speakers or () for speaker in sentence)
    entities, non_referring = assemble(_markables(record, len(tokens), line), source)
    return Document(
        name=default_name if record.doc_key is None else str(record.doc_key),
        tokens=tokens,
        sentences=tuple(cut_at(accumulate(map(len, sentences)), len(tokens))),
        entities=entities,
        non_referring=non_referring,
        speakers=tuple(None if each is None else known_speaker(str(each)) for each in speakers),
        language=record.language,
        genre=record.genre,
        corpus=inner.corpus,
        scheme=inner.scheme,
        text=record.text,
        offsets=record.offsets,
        syntax=inner.syntax,
        empty_nodes=inner.empty_nodes,
        carried=inner.carried,
        fields=own,
        unmarked=inner.unmarked,
    )


def _own_fields(record: dict[str, Any], inner: _Inner) -> dict[str, Any]:
    own = {key: value for key, value in record.items() if key not in _Record._fields}
    if not inner.has_entities:
        return own
    own.pop("entities", None)  # which only restates what the mentions have
    return {key[:-1] if _LIKE_ENTITIES.fullmatch(key) else key: v for key, v in own.items()}


def _with_text(record: dict[str, Any], line: int, source: Source) -> dict[str, Any]:
    """Rename to `text` the field that the user named, or LangChain's `page_content`."""
    named = source.options.reader.get("text")
    key = named or ("text" if "text" in record else "page_content")
    if key != "text" and isinstance(record.get(key), str) and "corefkit" not in record:
        renamed = {"text": "text_", key: "text"}
        return {renamed.get(name, name): value for name, value in record.items()}
    is_annotated = any(name.startswith(("clusters", "sentences")) for name in record)
    if named and named != "text" and not is_annotated:
        cause = f'this record has no text under "{named}". It has: {some(record, 30)[:300]}.'
        raise source.error(line, cause, "Name yours with --reader text=FIELD.")
    return record


def _predicted(record: dict[str, Any]) -> dict[str, Any]:
    """Put its predicted clusters in place of the gold annotation."""
    gold = (_PREDICTED, "non_referring", "clusters_strings", jsonl_links.DALI_KEY)
    return {k: v for k, v in record.items() if k not in gold} | {"clusters": record[_PREDICTED]}


def _is_raw(record: dict[str, Any]) -> bool:
    """Beside raw text, a "sentences" that holds no tokens is one of the user's own fields."""
    sentences, text = record.get("sentences"), record.get("text")
    has_tokens = isinstance(sentences, list) and all(isinstance(s, list) for s in sentences[:1])
    if sentences == [] and "corefkit" not in record:  # a template that was never filled in
        has_tokens = False
    has_text = isinstance(text, str) or (
        text is None and isinstance(record.get("turns", record.get("messages")), list)
    )
    return has_text and not (has_tokens or record.get("clusters") or record.get(_PREDICTED))


def _upgraded(record: dict[str, Any], line: int, source: Source) -> dict[str, Any]:
    if not isinstance(inner := record.get("corefkit"), dict):
        return record
    try:
        return VERSIONS.upgraded(record, inner.get("version"), "")
    except FormatError as error:
        raise source.error(line, error.cause, error.fix) from None


def _markables(record: _Record, size: int, line: int) -> Iterator[Markable]:
    details = record.corefkit.mentions
    for number, cluster in enumerate(record.clusters):
        for index, span in enumerate(cluster):
            refers = len(span) != 3 or span[2] < 1
            if not refers and len(cluster) > 1:
                raise MismatchError(f"the span {span} is not [start, end]")
            kind = None if refers else _DALI_TYPES.get(span[2], "unknown")
            mention = _mention(span, kind, details.get(f"{number}.{index}"), size)
            yield Markable(number, mention, line)
    for index, item in enumerate(record.non_referring):
        kind = str(item[2]) if len(item) == 3 else "unknown"
        mention = _mention(item, kind, details.get(f"non_referring.{index}"), size)
        yield Markable(None, mention, line)


def _mention(
    span: list[Any], kind: str | None, detail: dict[str, Any] | None, size: int
) -> Mention:
    if len(span) not in (2, 3) or not all(type(edge) is int for edge in span[:2]):
        raise MismatchError(f"the span {span} is not [start, end]")
    first, last = span[:2]
    if detail:
        mention = from_json(Mention, detail, "corefkit.mentions")
        # Details are void once another tool has put a different mention in their place.
        if outer_span(mention, size) == (first, last):
            return replace(mention, non_referring_type=kind)
    if first > last:
        raise MismatchError(f"the span {span} starts after it ends")
    if first < 0 or last >= size:
        raise MismatchError(f"the span {span} lies outside the document's {size} tokens")
    return Mention((Span(first, last + 1),), non_referring_type=kind)


def write(documents: Iterable[Document]) -> Iterator[str]:
    """Yield each line in pieces, since a long document's takes several times the memory."""
    for document in documents:
        for number, (key, value) in enumerate(_record(document).items()):
            yield ", " if number else "{"
            if key not in ("sentences", "speakers", "offsets") or len(value) < _AT_ONCE:
                yield records.dumps({key: value})[1:-1]
                continue
            for start in range(0, len(value), _AT_ONCE):
                yield ", " if start else f'"{key}": ['
                yield records.dumps(value[start : start + _AT_ONCE])[1:-1]
            yield "]"
        yield "}\n"


def dumps(document: Document) -> str:
    return records.dumps(_record(document)) + "\n"


def loads(line: str) -> Document:
    """Read back what `dumps` wrote."""
    return _document(json.loads(line), "", 1, Source.of_no_file("", ReadOptions()))


def _record(document: Document) -> dict[str, Any]:
    size = len(document.tokens)
    speakers = [speaker or "-" for speaker in document.speakers] or ["-"] * size
    groups = [*enumerate(document.entities), ("non_referring", document.non_referring)]
    details = {
        f"{label}.{index}": detail
        for label, group in groups
        for index, mention in enumerate(group)
        if (detail := _detail(mention))
    }
    inner = _Inner(
        version=VERSIONS.latest,
        corpus=document.corpus,
        scheme=document.scheme,
        mentions=details,
        syntax=document.syntax,
        empty_nodes=document.empty_nodes,
        carried=document.carried,
        unmarked=document.unmarked,
        split_antecedents=jsonl_links.stored_splits(document),
        bridging=jsonl_links.stored_bridges(document),
        has_entities=True,
    )
    record = {
        "doc_key": document.name,
        "sentences": [document.tokens[start:end] for start, end in document.sentences],
        "speakers": [speakers[start:end] for start, end in document.sentences],
        "clusters": [[outer_span(m, size) for m in entity] for entity in document.entities],
        "entities": [
            {"name": name, "type": entity.type}
            for entity, name in zip(document.entities, entity_names(document), strict=True)
        ],
        "non_referring": [
            [*outer_span(m, size), m.non_referring_type] for m in document.non_referring
        ],
        "language": document.language,
        "genre": document.genre,
        "text": document.text,
        "offsets": None if document.text is None else document.offsets,
    }
    own = {
        key + "_" * (key in _Record._fields or bool(_LIKE_ENTITIES.fullmatch(key))): value
        for key, value in jsonl_links.outer_fields(document).items()
        if value is not None or key not in _Record._fields
    }
    return {k: v for k, v in record.items() if v is not None} | own | {"corefkit": to_json(inner)}


def _detail(mention: Mention) -> dict[str, Any]:
    detail = {
        field.name: to_json(value)
        for field in fields(mention)
        if field.init
        and field.name not in ("spans", "non_referring_type")
        and (value := getattr(mention, field.name)) != getattr(_BARE, field.name)
    }
    return {"spans": to_json(mention.spans), **detail} if detail or len(mention.spans) > 1 else {}
