"""A model as users hold it: documents or strings in, documents out, and a folder on disk."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise, tee, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, cast

from corefkit._util import StrPath, staged
from corefkit.backends.protocol import (
    Description,
    Exportable,
    Predictor,
    Schemed,
    Trainable,
    describe,
    device_of,
)
from corefkit.backends.registry import find_backend
from corefkit.document import Document, Span, cut_at
from corefkit.errors import CorefkitError, warn
from corefkit.formats.raw.typed_fields import with_fields
from corefkit.given import Given, Prediction, graft, missing_layers, strip
from corefkit.languages import language_code
from corefkit.models.card import Card, write_card
from corefkit.models.folder import check_place
from corefkit.models.misfits import warning_of_languages
from corefkit.postprocess.heads import HeadFinder
from corefkit.text import dialogue, from_text
from corefkit.text.annotator import parsed
from corefkit.text.tokeniser import sentence_starts

README = "README.md"  # a model's card for people, with its licence

Dialogue = Sequence[tuple[str | None, str] | Mapping[str, Any]]  # each turn's speaker and text
Tokens = Sequence[str] | Sequence[Sequence[str]]  # a document's, or each of its sentences'
Texts = Iterable[Document | str | Dialogue | Tokens] | Document | str


class _Labelled(NamedTuple):
    """An item of a pandas Series."""

    item: object  # None if it is missing
    labels: dict[str, object]  # in each level of the index


class TrainedModel:
    """What `corefkit.train` and `corefkit.load` return."""

    def __init__(self, model: Predictor, card: Card, readme: bytes | None = None) -> None:
        self._model, self._readme = model, readme
        self._card = card._replace(scheme=describe(model).scheme or card.scheme)

    def __repr__(self) -> str:
        return f"<TrainedModel {self.backend}: {' '.join(self.languages)}, given {self._gold}>"

    @property
    def backend(self) -> str:
        return self._card.backend

    @property
    def language(self) -> str:
        return self._card.language

    @property
    def languages(self) -> list[str]:
        """All that it was trained on. With several, it reads each document in its own."""
        return self._card.all_languages

    @property
    def given(self) -> list[str]:
        """The gold layers that it takes from its input. Empty for text alone."""
        return list(self._card.given)

    @property
    def _gold(self) -> Given:
        return Given.parse(self._card.given)

    @property
    def annotator(self) -> str | None:
        """The parser that it runs on its input, if it was trained on parses."""
        return self._card.annotator

    @property
    def device(self) -> str:
        return device_of(self._model)

    @property
    def options(self) -> dict[str, Any]:
        return dict(self._card.options)

    @property
    def fault(self) -> str | None:
        """Why its training stopped short, if it did. It is then the best that had been reached."""
        return self._card.fault

    @property
    def dev_scores(self) -> dict[str, Any]:
        """Its scores on dev as it was trained, laid out as by `corefkit score --json`."""
        return dict(self._card.dev_scores)

    def predict(
        self, inputs: Texts, *, explain: bool = False, markup: str | None = None
    ) -> list[Document]:
        """The inputs, in order, with predicted coreference in place of any that they had.

        An input is a document, a string, a dialogue (a list of `(speaker, text)`), a list of
        tokens, or a list of sentences of tokens. A data frame stands for its column `text`.
        A pandas Series gives each document its label, as the field `index` or under the index's
        own names, and a missing value gives a document with no text.
        Where `markup` says that strings are `markdown` or `html`, only their prose is read.
        With `explain`, a linked mention has its `antecedent` and `score`. A pair model adds its
        `reasons`, and the ranker every mention's `probability` and `attention`.
        """
        return list(self.stream(inputs, explain=explain, markup=markup))

    def stream(
        self, inputs: Texts, *, explain: bool = False, markup: str | None = None
    ) -> Iterator[Document]:
        """As `predict`, but each document is yielded when it is ready."""
        numbered = enumerate(_listed(inputs), 1)
        documents = (self._document(item, f"text-{number}", markup) for number, item in numbered)
        return answers(self, self._warning_of_misfits(documents), explain=explain)

    def _seen(self, document: Document) -> Document:
        stripped = strip(document, self._gold)
        return parsed(self.annotator, stripped, self.language) if self.annotator else stripped

    def _document(self, item: object, name: str, markup: str | None) -> Document:
        if isinstance(item, _Labelled):
            if item.item is None:
                return Document(name, (), language=self._card.only_language, fields=item.labels)
            document = self._document(item.item, name, markup)
            return with_fields(document, item.labels | dict(document.fields), like=document)
        if isinstance(item, Document):
            return item
        if not isinstance(item, str | list | tuple):
            raise TypeError(
                "predict takes documents or strings, or lists of tokens or of turns, "
                f"not {type(item).__name__}"
            )
        if self.given:
            raise CorefkitError(
                f"this model takes {self._gold} from its input, and raw text has none.\n"
                "Give it annotated documents, or train a model from text."
            )
        language = self._card.only_language
        if not isinstance(item, str) and (tokenised := _of_tokens(item, name, language)):
            return tokenised
        if language:
            language_code(language)  # a corpus may have called its language anything
        try:
            text, turns = (item, None) if isinstance(item, str) else dialogue.joined(item)
        except TypeError as error:
            shapes = "An input is a string, a list of tokens, or a list of turns"
            raise TypeError(f"{error}. {shapes}, and predict takes a list of inputs.") from None
        return from_text(text, language, name, self.annotator, turns, markup)

    def _warning_of_misfits(self, documents: Iterable[Document]) -> Iterator[Document]:
        lacking = self._gold
        for document in warning_of_languages(documents, self.languages):
            lacking = missing_layers([document], lacking)
            yield document
        if lacking.layers:
            warn(f"this model takes {lacking} from its input, and no document had any.")

    def save(self, folder: StrPath, *, force: bool = False) -> None:
        """Write the model's folder. Replacing another model there takes `force`."""
        self._write(Path(folder), force=force, whole=False)

    def export(self, folder: StrPath, *, force: bool = False) -> None:
        """As `save`, with all else that it needs to predict on a CPU with no network or torch."""
        self._write(Path(folder), force=force, whole=True)

    def _write(self, folder: Path, *, force: bool, whole: bool) -> None:
        check_place(folder, self._card.run, force=force)
        with staged(folder) as draft:
            draft.mkdir(exist_ok=True)
            state = self._model.save(draft) if isinstance(self._model, Trainable) else {}
            if whole and isinstance(self._model, Exportable):
                self._model.export(draft)
            if self._readme and not (draft / README).exists():
                (draft / README).write_bytes(self._readme)
            files = sorted(path.name for path in draft.iterdir())
            version = find_backend(self.backend).state_versions.latest
            write_card(self._card._replace(state=state, state_version=version, files=files), draft)


def _listed(inputs: Texts) -> Iterable[object]:
    """Looping over a data frame or a dictionary would give its keys."""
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
    """The levels of the index are named as `reset_index` names them."""
    index = series.index
    names = [
        str(name) if name is not None else f"level_{level}" if index.nlevels > 1 else "index"
        for level, name in enumerate(index.names)
    ]
    levels = map(index.get_level_values, range(index.nlevels))
    for item, *labels in zip(*map(_with_none, [series, *levels]), strict=True):
        yield _Labelled(item, dict(zip(names, labels, strict=True)))


def _with_none(values: Any) -> Iterator[object]:
    """None in place of each of the ways in which pandas marks a missing value."""
    pairs = zip(values.tolist(), values.isna(), strict=True)
    return (None if is_missing else value for value, is_missing in pairs)


def _of_tokens(items: Sequence[Any], name: str, language: str | None) -> Document | None:
    """None unless they are tokens, or sentences of tokens. Pairs are a dialogue's turns."""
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


def answers(
    model: TrainedModel, documents: Iterable[Document], *, explain: bool
) -> Iterator[Document]:
    """Strip each document, predict, and graft the prediction onto the original."""
    pairs, copies = tee((document, model._seen(document)) for document in documents)
    predictions = model._model.predict((seen for _, seen in copies), explain)
    for pair, prediction in zip_longest(pairs, predictions):
        if pair is None or not isinstance(prediction, Prediction):
            raise TypeError(f"{model.backend} must yield one Prediction for each document")
        if not model._card.predicts_singletons:
            chains = [entity for entity in prediction.entities if len(entity) > 1]
            prediction = prediction._replace(entities=chains)
        original, seen = pair
        if seen.syntax:  # heads by rule can be found later, but only here is the parse known fair
            prediction = _with_parsed_heads(prediction, seen)
        answer = graft(original, prediction, model._card.scheme)
        yield with_fields(answer, answer.fields, like=original)


def _with_parsed_heads(prediction: Prediction, seen: Document) -> Prediction:
    find = HeadFinder(seen, parse=True)
    *entities, non_referring = (
        [replace(m, head=find(m)) if m.head is None else m for m in group]
        for group in (*prediction.entities, prediction.non_referring)
    )
    return prediction._replace(entities=entities, non_referring=non_referring)


def description(model: TrainedModel) -> Description:
    return describe(model._model)


def in_scheme(model: TrainedModel, scheme: str) -> TrainedModel:
    """The model as it predicts by those guidelines, if it has learned several corpora's."""
    if not isinstance(model._model, Schemed):
        return model
    return TrainedModel(model._model.in_scheme(scheme), model._card)
