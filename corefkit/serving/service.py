"""From what a client sent to predicted documents. Nothing here knows of HTTP."""

import json
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from corefkit import formats, rewriting
from corefkit.bulk.prediction import Failure, outcomes_of
from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.formats import ReadOptions
from corefkit.formats.raw.typed_fields import plain
from corefkit.models import ModelChoice
from corefkit.models.suitability import with_given_layers
from corefkit.serving.batcher import Batcher

_LONG = 2000  # tokens. Longer requests take turns in a line of their own, and hold up no short one
_UNPACKED = 5  # times the largest body, for an archive

Upload = tuple[str, bytes]  # a file's name and content


class PredictionError(CorefkitError):
    """The input was sound, and the model failed on it."""


class Service:
    """Reads and answers requests, with the models that it loads at the start and no other."""

    def __init__(self, choice: ModelChoice, max_bytes: int) -> None:
        self.choice, self.max_bytes = choice, max_bytes
        self.models = {name: choice.loaded(name) for name in choice.names}
        work = partial(outcomes_of, self.models)
        self._short, self._long = Batcher(work), Batcher(work)
        self._reading_a_file = threading.Lock()  # PDFium, for one, takes no second thread

    def read(
        self, sent: bytes | Sequence[Upload], language: str | None, markup: str | None
    ) -> tuple[list[Document], bool]:
        """Give the documents of some JSON or some files, and tell whether it was one record."""
        options = ReadOptions(
            language=language,
            reader={"markup": markup} if markup else {},
            annotator=self.choice.card.annotator,
            fallback_language=self.choice.fallback_language,
        )
        if not isinstance(sent, bytes):
            read = partial(
                formats.read_upload, options=options, max_bytes=_UNPACKED * self.max_bytes
            )
            with self._reading_a_file:
                return [document for each in sent for document in read(*each)], False
        try:
            value = json.loads(sent)
        except (ValueError, RecursionError) as error:
            raise CorefkitError(
                f'the body is not JSON: {error}.\nSend {{"text": "..."}}, or a list of those, or '
                "files as multipart/form-data."
            ) from None
        records = enumerate(value if isinstance(value, list) else [value], 1)
        documents = [formats.read_record(each, f"record-{n}", options) for n, each in records]
        return documents, not isinstance(value, list)

    def predict(
        self, documents: list[Document], *, insisted: bool, is_rewritten: bool
    ) -> list[Document]:
        """Give the answers, with fields that strict JSON can hold: NaN, for one, becomes null."""
        assigned = []
        for document in with_given_layers(documents, self.choice.card):
            assigned.append((self.choice.name_for(document, insisted=insisted), document))
            if is_rewritten:
                rewriting.checked_language(document)
        is_long = sum(len(document.tokens) + 1 for document in documents) > _LONG
        outcomes = (self._long if is_long else self._short)(assigned)
        if failure := next((each for each in outcomes if isinstance(each, Failure)), None):
            raise PredictionError(str(failure))
        return [replace(d, fields=plain(d.fields)) for d in outcomes if isinstance(d, Document)]
