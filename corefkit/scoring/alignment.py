"""Which response document answers which key document, and how their entities overlap."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.document import Chain, Document, Extent
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.scoring.retokenising import letters, on_shared_tokens

_PASSAGE = 30  # tokens, of which at most half may differ
_MASK = re.compile(r"[_-]+|\[WORD]")


class Overlap(NamedTuple):
    """A sparse table: `sizes[n]` mentions are in key entity `keys[n]` and in `responses[n]`."""

    keys: Ints
    responses: Ints
    sizes: Ints
    key_sizes: Ints
    response_sizes: Ints


def overlap(
    key: Sequence[Chain], response: Sequence[Chain], partners: Mapping[Extent, Extent]
) -> Overlap:
    """Count the mentions that entities share. `partners` maps the response's to the key's."""
    entity_of = {mention.extent: number for number, entity in enumerate(key) for mention in entity}
    cells = Counter(
        (entity_of[partner], number)
        for number, entity in enumerate(response)
        for mention in entity
        if (partner := partners.get(mention.extent))
    )
    keys, responses = np.array(list(cells), dtype=np.int64).reshape(-1, 2).T
    return Overlap(
        keys,
        responses,
        sizes=np.fromiter(cells.values(), np.int64),
        key_sizes=np.fromiter(map(len, key), np.int64),
        response_sizes=np.fromiter(map(len, response), np.int64),
    )


def pair_documents(
    key: Sequence[Document], response: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Pair each key document with its response, on the same tokens.

    They are paired by name, unless each side is one document of the same text.
    """
    if not key:
        raise CorefkitError("the key has no documents.\nGive the gold annotation first.")
    # Many formats name a lone document after its file.
    in_order = [d.name for d in key] == [d.name for d in response] or (
        len(key) == len(response) == 1 and letters(key[0]) == letters(response[0])
    )
    pairs, recut = [], []
    for gold, answer in zip(key, response if in_order else _by_name(key, response), strict=True):
        if gold.tokens != answer.tokens and (shared := on_shared_tokens(gold, answer)):
            recut.append(gold.name)
            gold, answer = shared
        if len(gold.tokens) != len(answer.tokens):
            raise CorefkitError(
                f'document "{gold.name}" has {counted(len(gold.tokens), "token")} in the key and '
                f"{len(answer.tokens):,} in the response.\n"
                "Mentions are compared by position, so predict on the key's own tokens."
            )
        if gold.tokens != answer.tokens:
            _check_same_text(gold, answer)
        pairs.append((gold, answer))
    if recut:
        warn(
            f"key and response cut the same text into different tokens, so characters are "
            f"compared: {some(recut)}."
        )
    return pairs


def _check_same_text(key: Document, response: Document) -> None:
    """Refuse another text, or one that has slipped out of step. Some words may be respelt."""
    differs = [
        ours.casefold() != theirs.casefold() and not any(map(_MASK.fullmatch, (ours, theirs)))
        for ours, theirs in zip(key.tokens, response.tokens, strict=True)
    ]
    width = min(_PASSAGE, len(differs))
    if len(starts := np.flatnonzero(2 * np.convolve(differs, np.ones(width), "valid") > width)):
        at = differs.index(True, starts[0])
        ours, theirs = (" ".join(side.tokens[at : at + 5]) for side in (key, response))
        raise CorefkitError(
            f'most words differ in document "{key.name}" from token {at + 1:,}: the key has '
            f'"{ours}", and the response "{theirs}".\n'
            "Mentions are compared by position, so predict on the key's own tokens."
        )


def _by_name(key: Sequence[Document], response: Sequence[Document]) -> list[Document]:
    key_names, response_names = _bare_names(key, "key"), _bare_names(response, "response")
    if strangers := [d.name for name, d in response_names.items() if name not in key_names]:
        raise CorefkitError(
            f"the response has {counted(len(strangers), 'document')} that the key lacks: "
            f"{some(strangers)}.\nDocuments are paired by name. "
            f"The key has {some(document.name for document in key)}."
        )
    if missing := [d.name for name, d in key_names.items() if name not in response_names]:
        warn(
            f"{counted(len(missing), 'document')} missing from the response, and scored as "
            f"empty: {some(missing)}."
        )
    return [response_names.get(name) or Document(d.name, d.tokens) for name, d in key_names.items()]


def _bare_names(documents: Sequence[Document], side: str) -> dict[str, Document]:
    """Index documents by name, less the `_0` that some tools add to a first part."""
    counts = Counter(document.name for document in documents)
    if repeated := [name for name, times in counts.items() if times > 1]:
        raise CorefkitError(
            f"the {side} has several documents named {some(repeated)}.\n"
            "Give each document a name of its own."
        )
    return {
        d.name if d.name.removesuffix("_0") in counts else d.name.removesuffix("_0"): d
        for d in documents
    }
