"""Choosing a model for each document, by its language."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from corefkit._util import StrPath
from corefkit.backends.batching import batches
from corefkit.document import Document, language_in
from corefkit.given import Given
from corefkit.languages import base_language
from corefkit.models import ready
from corefkit.models.inputs import Texts, input_documents
from corefkit.models.saved import SavedModel
from corefkit.models.suitability import in_learned_language, with_given_layers
from corefkit.models.trained import TrainedModel, answers


class ModelChoice:
    """What `corefkit.load()` returns: each document goes to the ready model for its language.

    A model is loaded when a document first needs it.
    """

    def __init__(
        self,
        names: Sequence[StrPath] = (),
        options: Mapping[str, object] | None = None,
        given: str | Iterable[str] | None = None,
        annotator: str | None = None,
        device: str = "auto",
    ) -> None:
        self.names = tuple(os.fspath(name) for name in names) or ready.DEFAULTS
        layers = None if given is None else Given.parse(given)
        self.saved = cache(lambda name: SavedModel.find(name, options or {}, layers, annotator))
        self.card = self.saved(self.names[0]).card  # which shows a wrong name or option at once
        self.fallback_language = None if self.names[1:] else self.card.only_language
        self._load = cache(lambda name: self.saved(name).load(device))
        self._loading = threading.Lock()

    def __repr__(self) -> str:
        return f"<ModelChoice: {', '.join(self.names)}>"

    def predict(
        self,
        inputs: Texts,
        *,
        explain: bool = False,
        markup: str | None = None,
        language: str | None = None,
    ) -> list[Document]:
        """As `TrainedModel.predict`. `language` is that of every input, in place of a guess."""
        return list(self.stream(inputs, explain=explain, markup=markup, language=language))

    def stream(
        self,
        inputs: Texts,
        *,
        explain: bool = False,
        markup: str | None = None,
        language: str | None = None,
    ) -> Iterator[Document]:
        """As `predict`, but documents are yielded as they are ready."""
        documents = input_documents(
            inputs, self.card, language=language, fallback=self.fallback_language, markup=markup
        )
        for batch in batches(with_given_layers(documents, self.card), lambda d: len(d.tokens)):
            names = [self.name_for(each, insisted=bool(language)) for each in batch]
            models = {name: self.loaded(name) for name in dict.fromkeys(names)}
            yield from answers_of(models, list(zip(names, batch, strict=True)), explain=explain)

    def name_for(self, document: Document, *, insisted: bool) -> str:
        """Name the first model that has learned the language. Only insisting gets the last."""
        learned: list[str] = []
        code = language_in(document)
        for name in self.names:
            own = list(map(base_language, self.saved(name).card.all_languages))
            if self.names[1:] and (code in own or not own or not document.tokens):
                return name
            learned += own
        if not insisted:
            in_learned_language(document, learned)
        return self.names[-1]

    def loaded(self, name: str) -> TrainedModel:
        with self._loading:
            return self._load(name)


def answers_of(
    models: Mapping[str, TrainedModel],
    assigned: Sequence[tuple[str, Document]],
    *,
    explain: bool,
) -> list[Document]:
    """Have each model answer its own documents together, and give the answers in order."""
    found = {
        name: iter(list(answers(model, own, explain=explain)))
        for name, model in models.items()
        if (own := [document for each, document in assigned if each == name])
    }
    return [next(found[name]) for name, _ in assigned]
