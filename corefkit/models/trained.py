"""A model as users hold it: documents or strings in, documents out, and a folder on disk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee, zip_longest
from pathlib import Path
from typing import Any

from corefkit._util import StrPath, staged
from corefkit.backends.protocol import (
    Description,
    Predictor,
    Schemed,
    Trainable,
    describe,
    device_of,
)
from corefkit.backends.registry import find_backend
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.given import Given, Prediction, graft, missing_layers, strip
from corefkit.models.card import Card, write_card
from corefkit.models.folder import check_place
from corefkit.models.misfits import warning_of_languages
from corefkit.text import dialogue, from_text
from corefkit.text.annotator import parsed

Dialogue = Sequence[tuple[str | None, str] | Mapping[str, Any]]  # each turn's speaker and text
Texts = Iterable[Document | str | Dialogue] | Document | str


class TrainedModel:
    """What `corefkit.train` and `corefkit.load` return."""

    def __init__(self, model: Predictor, card: Card) -> None:
        self._model = model
        self._card = card._replace(scheme=describe(model).scheme or card.scheme)

    def __repr__(self) -> str:
        return f"<TrainedModel {self.backend}: {self.language}, given {self._gold}>"

    @property
    def backend(self) -> str:
        return self._card.backend

    @property
    def language(self) -> str:
        return self._card.language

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

    def predict(self, inputs: Texts, *, explain: bool = False) -> list[Document]:
        """The inputs, in order, with predicted coreference in place of any that they had.

        An input is a document, a string, or a dialogue: a list of `(speaker, text)`.
        With `explain`, a linked mention has its `antecedent` and `score`. A pair model adds its
        `reasons`, and the ranker every mention's `probability` and `attention`.
        """
        return list(self.stream(inputs, explain=explain))

    def stream(self, inputs: Texts, *, explain: bool = False) -> Iterator[Document]:
        """As `predict`, but each document is yielded when it is ready."""
        inputs = [inputs] if isinstance(inputs, Document | str) else inputs
        documents = (self._document(item, number) for number, item in enumerate(inputs, 1))
        return answers(self, self._warning_of_misfits(documents), explain=explain)

    def _seen(self, document: Document) -> Document:
        stripped = strip(document, self._gold)
        return parsed(self.annotator, stripped, self.language) if self.annotator else stripped

    def _document(self, item: Document | str | Dialogue, number: int) -> Document:
        if isinstance(item, Document):
            return item
        if not isinstance(item, str | list | tuple):
            raise TypeError(
                f"predict takes documents or strings, or lists of turns, not {type(item).__name__}"
            )
        if self.given:
            raise CorefkitError(
                f"this model takes {self._gold} from its input, and raw text has none.\n"
                "Give it annotated documents, or train a model from text."
            )
        text, turns = (item, None) if isinstance(item, str) else dialogue.joined(item)
        return from_text(text, self.language or None, f"text-{number}", self.annotator, turns)

    def _warning_of_misfits(self, documents: Iterable[Document]) -> Iterator[Document]:
        lacking = self._gold
        for document in warning_of_languages(documents, self.language):
            lacking = missing_layers([document], lacking)
            yield document
        if lacking.layers:
            warn(f"this model takes {lacking} from its input, and no document had any.")

    def save(self, folder: StrPath, *, force: bool = False) -> None:
        """Write the model's folder. Replacing another model there takes `force`."""
        folder = Path(folder)
        check_place(folder, self._card.run, force=force)
        with staged(folder) as draft:
            draft.mkdir()
            state = self._model.save(draft) if isinstance(self._model, Trainable) else {}
            files = sorted(path.name for path in draft.iterdir())
            version = find_backend(self.backend).state_versions.latest
            write_card(self._card._replace(state=state, state_version=version, files=files), draft)


def answers(
    model: TrainedModel, documents: Iterable[Document], *, explain: bool
) -> Iterator[Document]:
    """Strip each document, predict, and graft the prediction onto the original."""
    originals, copies = tee(documents)
    predictions = model._model.predict(map(model._seen, copies), explain)
    for original, prediction in zip_longest(originals, predictions):
        if original is None or not isinstance(prediction, Prediction):
            raise TypeError(f"{model.backend} must yield one Prediction for each document")
        if not model._card.predicts_singletons:
            chains = [entity for entity in prediction.entities if len(entity) > 1]
            prediction = prediction._replace(entities=chains)
        yield graft(original, prediction, model._card.scheme)


def description(model: TrainedModel) -> Description:
    return describe(model._model)


def in_scheme(model: TrainedModel, scheme: str) -> TrainedModel:
    """The model as it predicts by those guidelines, if it has learned several corpora's."""
    if not isinstance(model._model, Schemed):
        return model
    return TrainedModel(model._model.in_scheme(scheme), model._card)
