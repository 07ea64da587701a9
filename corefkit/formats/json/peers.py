"""The records of wl-coref, fastcoref and maverick-coref, which name and count in their own ways."""

from itertools import groupby, islice
from typing import Any, NamedTuple

from corefkit._util import MismatchError, from_json
from corefkit.document import Document, Span
from corefkit.formats.characters import Mark, cuts_a_word
from corefkit.formats.io.source_text import Source
from corefkit.formats.raw.text_records import marked_document

# fastcoref writes null for a span that lies on none of the words.
_Clusters = list[list[tuple[int, int] | None]]
# What would be stale, and give the answer away, beside new clusters.
_DERIVED = ("clusters", "clusters_strings", "span_clusters", "word_clusters", "head2span")


class _WordLevel(NamedTuple):
    cased_words: list[str]
    sent_id: list[int] | None = None
    document_id: str | int | None = None
    part_id: int | list[int] | None = None
    speaker: list[str | int | None] | None = None


def as_e2e(record: dict[str, Any]) -> dict[str, Any]:
    """A peer's record of tokens, in e2e-coref's layout. Any other is returned as it is."""
    if "sentences" in record:
        return record
    text, tokens = record.get("text"), record.get("tokens")
    if "clusters_token_offsets" in record:  # maverick-coref's, whose spans include both ends
        own = {key: value for key, value in record.items() if not key.startswith("clusters_")}
        return as_e2e(own | {"clusters": record["clusters_token_offsets"]})
    if "cased_words" in record:
        return _of_wl_coref(record)
    if _is_words(text) and "clusters" in record:  # fastcoref's answer for a list of words
        clusters = _inclusive(record["clusters"], len(text or ()))
        return _without(record, "text", *_DERIVED) | {"sentences": [text], "clusters": clusters}
    is_raw = (text is not None or "turns" in record) and not record.get("clusters")
    if _is_words(tokens) and not is_raw:  # what it trains on
        speakers = record.get("speakers")
        speakers = [speakers] if _is_words(speakers) else speakers
        return _without(record, "tokens") | {"sentences": [tokens], "speakers": speakers}
    return record


def counts_characters(record: dict[str, Any]) -> bool:
    is_text = isinstance(record.get("text"), str) and record.get("sentences") is None
    return is_text and (bool(record.get("clusters")) or "clusters_strings" in record)


def character_document(record: dict[str, Any], name: str, line: int, source: Source) -> Document:
    """Read a record whose `clusters` are half-open ranges of the characters of its `text`."""
    clusters = from_json(_Clusters, record.get("clusters"), "clusters")
    strings = from_json(list[list[str]], record.get("clusters_strings") or [], "clusters_strings")
    marks = []
    for number, cluster in enumerate(clusters):
        spans = [Span(*span) for span in cluster if span]
        quoted = strings[number] if number < len(strings) else []
        quoted = quoted if len(quoted) == len(spans) else [""] * len(spans)
        marks += [Mark(number, [s], line, words) for s, words in zip(spans, quoted, strict=True)]
    if 2 * sum(not m.quoted and cuts_a_word(m, record["text"]) for m in marks) > len(marks):
        cause = 'most of the "clusters" cut words: with no "sentences", they count characters.'
        raise source.error(line, cause, 'If they count tokens, give those under "sentences".')
    return marked_document(_without(record, *_DERIVED), marks, name, line, source)


def _of_wl_coref(record: dict[str, Any]) -> dict[str, Any]:
    known = from_json(_WordLevel, record, "record")
    size = len(known.cased_words)
    for key, layer in ("sent_id", known.sent_id), ("speaker", known.speaker):
        if layer and len(layer) != size:
            raise MismatchError(f'"{key}" does not have one item for each of "cased_words"')
    lengths = [len(list(run)) for _, run in groupby(known.sent_id or [0] * size)]

    def in_sentences(layer: list[Any]) -> list[list[Any]]:
        items = iter(layer)
        return [list(islice(items, length)) for length in lengths]

    name, part = known.document_id, known.part_id
    part = next(iter(part), None) if isinstance(part, list) else part
    return _without(record, *_WordLevel._fields, *_DERIVED) | {
        "doc_key": name if name is None or part is None else f"{name}_{part}",
        "sentences": in_sentences(known.cased_words),
        "speakers": in_sentences(known.speaker) if known.speaker else None,
        "clusters": _inclusive(record.get("span_clusters", record.get("clusters")) or [], size),
    }


def _inclusive(half_open: object, size: int) -> list[list[list[int]]]:
    clusters = [list(filter(None, each)) for each in from_json(_Clusters, half_open, "clusters")]
    for start, end in (span for cluster in clusters for span in cluster):
        if not 0 <= start < end <= size:
            raise MismatchError(f"the half-open span [{start}, {end}] does not fit {size} tokens")
    return [[[start, end - 1] for start, end in cluster] for cluster in clusters]


def _is_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _without(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}
