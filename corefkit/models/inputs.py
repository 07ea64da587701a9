"""What `predict` takes in Python, as documents: strings, dialogues, tokens and pandas columns."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, cast

from corefkit.document import Document, Span, cut_at
from corefkit.errors import CorefkitError
from corefkit.formats.raw.typed_fields import with_fields
from corefkit.given import Given
from corefkit.languages import language_code
from corefkit.models.card import Card
from corefkit.text import dialogue, from_text
from corefkit.text.tokeniser import sentence_starts

Dialogue = Sequence[tuple[str | None, str] | Mapping[str, Any]]  # each turn's speaker and text
Tokens = Sequence[str] | Sequence[Sequence[str]]  # a document's, or each of its sentences'
Texts = Iterable[Document | str | Dialogue | Tokens] | Document | str


class _Labelled(NamedTuple):
    """An item of a pandas Series."""

    item: object  # None if it is missing
    labels: dict[str, object]  # in each level of the index


def input_documents(
    inputs: Texts, card: Card, *, language: str | None, fallback: str | None, markup: str | None
) -> Iterator[Document]:
    """Give a document for each input. `fallback` is the language of text where none is named."""
    language = language and language_code(language)
    documents = (
        _document(item, f"text-{number}", card, language or fallback, markup)
        for number, item in enumerate(_listed(inputs), 1)
    )
    return (replace(each, language=language) for each in documents) if language else documents


def _document(
    item: object, name: str, card: Card, language: str | None, markup: str | None
) -> Document:
    if isinstance(item, _Labelled):
        if item.item is None:
            return Document(name, (), language=language, fields=item.labels)
        document = _document(item.item, name, card, language, markup)
        return with_fields(document, item.labels | dict(document.fields), like=document)
    if isinstance(item, Document):
        return item
    if not isinstance(item, str | list | tuple):
        raise TypeError(
            "predict takes documents or strings, or lists of tokens or of turns, "
            f"not {type(item).__name__}"
        )
    if card.given:
        raise CorefkitError(
            f"this model takes {Given.parse(card.given)} from its input, and raw text has none.\n"
            "Give it annotated documents, or train a model from text."
        )
    if not isinstance(item, str) and (tokenised := _of_tokens(item, name, language)):
        return tokenised
    if language:
        language_code(language)  # a corpus may have called its language anything
    try:
        text, turns = (item, None) if isinstance(item, str) else dialogue.joined(item)
    except TypeError as error:
        shapes = "An input is a string, a list of tokens, or a list of turns"
        raise TypeError(f"{error}. {shapes}, and predict takes a list of inputs.") from None
    return from_text(text, language, name, card.annotator, turns, markup)


def _listed(inputs: Texts) -> Iterable[object]:
    """Give the items to predict for. Refuse a table or dictionary, whose loop gives its keys."""
    if isinstance(inputs, Document | str):
        return [inputs]
    if "text" in getattr(inputs, "columns", ()):
        inputs = cast(Any, inputs)["text"]
    if (pandas := sys.modules.get("pandas")) and isinstance(inputs, pandas.Series):
        return _labelled(inputs)
    if hasattr(inputs, "columns") or isinstance(inputs, Mapping):
        raise TypeError(
            f"predict cannot tell where the texts are in this {type(inputs).__name__}: "
            'pass their column or list, as in predict(table["review"])'
        )
    return inputs


def _labelled(series: Any) -> Iterator[_Labelled]:
    """Yield each item with its labels, whose levels are named as `reset_index` names them."""
    index = series.index
    names = [
        str(name) if name is not None else f"level_{level}" if index.nlevels > 1 else "index"
        for level, name in enumerate(index.names)
    ]
    levels = map(index.get_level_values, range(index.nlevels))
    for item, *labels in zip(*map(_with_none, [series, *levels]), strict=True):
        yield _Labelled(item, dict(zip(names, labels, strict=True)))


def _with_none(values: Any) -> Iterator[object]:
    """Yield the values, with None for each of the ways in which pandas marks a missing one."""
    pairs = zip(values.tolist(), values.isna(), strict=True)
    return (None if is_missing else value for value, is_missing in pairs)


def _of_tokens(items: Sequence[Any], name: str, language: str | None) -> Document | None:
    """Make a document of tokens or sentences. Give None for anything else, such as turns."""
    is_nested = all(isinstance(each, list | tuple) for each in items)
    if is_nested and all(len(each) == 2 for each in items):
        return None
    tokens = tuple(chain(*items) if is_nested else items)
    if not all(isinstance(token, str) for token in tokens):
        return None
    if 2 * sum(" " in token.strip() for token in tokens) >= len(tokens):
        return None  # a token may hold a space, but these are texts
    if is_nested:
        starts: Iterable[int] = accumulate(map(len, items))
    else:
        # With no gaps, a quotation mark after a full stop stays in its sentence.
        edges = pairwise(accumulate(map(len, tokens), initial=0))
        starts = sentence_starts("".join(tokens), [Span(*each) for each in edges])
    return Document(name, tokens, tuple(cut_at(starts, len(tokens))), language=language)
