"""`nlp.add_pipe("corefkit")`. spaCy imports this for every pipeline, so our own imports wait."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
from spacy.language import Language
from spacy.tokens import Doc, SpanGroup, Token
from spacy.util import minibatch

if TYPE_CHECKING:
    from corefkit._util import StrPath
    from corefkit.document import Document
    from corefkit.models import SavedModel, TrainedModel


@Language.factory(
    "corefkit",
    default_config={
        "model": None,
        "options": {},
        "device": "auto",
        "singletons": False,
        "prefix": "coref_clusters",
    },
    assigns=["doc.spans"],
)
def component(
    nlp: Language,
    name: str,
    model: str | None,
    options: dict[str, Any],
    device: str,
    singletons: bool,
    prefix: str,
) -> "Coreference":
    from corefkit.models import ready

    chosen = model or ready.for_language(nlp.lang)
    # A wrong name shows now. A stored pipeline brings its own copy, and its meta says so.
    if (checked := nlp.meta.setdefault("corefkit", {})).get(name) != chosen:
        ready.folder(chosen)
        checked[name] = chosen
    return Coreference(chosen, options, device, singletons, prefix)


class Coreference:
    def __init__(
        self, model: str, options: dict[str, Any], device: str, singletons: bool, prefix: str
    ) -> None:
        self._arguments = (model, options, device, singletons, prefix)
        self._least_mentions, self._prefix = 1 if singletons else 2, prefix
        self._stored: SavedModel | None = None  # what a stored pipeline brought
        self._process = os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the loaded model, which a process that `nlp.pipe` spawns loads for itself."""
        return Coreference, self._arguments, {"_stored": self._stored}

    def _saved(self) -> "SavedModel":
        from corefkit.models import SavedModel

        return self._stored or SavedModel.read(self._arguments[0])

    @cached_property
    def _model(self) -> "TrainedModel":
        _, options, device, *_ = self._arguments
        return self._saved().adjusted(options).load(device)

    def to_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> None:
        """Write the model's folder. As ever, that names its encoder and does not hold it."""
        from corefkit._util import staged, unpack

        files = self._saved().contents()
        with staged(Path(path)) as draft:
            unpack(files, draft)

    def from_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> Self:
        from corefkit.models import SavedModel

        if Path(path).exists():  # release 0.1 stored only the model's name
            self._stored = SavedModel.read(path).portable()
            vars(self).pop("_model", None)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return msgspec.msgpack.encode(self._saved().contents())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        from corefkit._util import Packed, unpacked

        with unpacked(msgspec.msgpack.decode(data, type=Packed)) as folder:
            return self.from_disk(folder)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        from corefkit.languages import OTHER_LANGUAGE

        if os.getpid() != self._process:
            _keep_to_one_thread()
        for batch in minibatch(docs, batch_size):
            words = [[token for token in doc if token.text.strip()] for doc in batch]
            # The pipeline's language is the user's word, as --language is.
            language = None if batch[0].lang_ == OTHER_LANGUAGE else batch[0].lang_
            documents = self._model.predict(map(_document, batch, words), language=language)
            yield from map(self._annotated, batch, words, documents)

    def _annotated(self, doc: Doc, words: list[Token], document: "Document") -> Doc:
        from corefkit.document import Entity

        is_ours = re.compile(rf"{re.escape(self._prefix)}_\d+").fullmatch
        for key in list(filter(is_ours, doc.spans)):
            del doc.spans[key]
        # A dropped pronoun has no token for a span to hold.
        spoken = ([m for m in entity if not m.is_zero] for entity in document.entities)
        entities = (Entity(each) for each in spoken if len(each) >= self._least_mentions)
        for number, entity in enumerate(entities, 1):
            key = f"{self._prefix}_{number}"
            spans = [doc[words[m.start].i : words[m.end - 1].i + 1] for m in entity]
            doc.spans[key] = SpanGroup(doc, name=key, attrs={"name": entity.name}, spans=spans)
        return doc


def _keep_to_one_thread() -> None:
    """Use one thread after a fork, or OpenMP would wait for ever for the parent's threads."""
    from corefkit._util.parallel.worker import environment

    os.environ.update(environment(1))
    if torch := sys.modules.get("torch"):  # if not, it will read the environment
        torch.set_num_threads(1)


def _document(doc: Doc, words: list[Token]) -> "Document":
    """Make a document of the words, in the pipeline's sentences if it has any, or else in ours."""
    from corefkit.document import Document, Span, cut_at
    from corefkit.text.tokeniser import sentence_starts

    text, offsets = doc.text, [Span(word.idx, word.idx + len(word)) for word in words]
    starts = sentence_starts(text, offsets)
    if doc.has_annotation("SENT_START"):
        numbers = [number for number, sentence in enumerate(doc.sents) for _ in sentence]
        starts = (n for n in range(1, len(words)) if numbers[words[n].i] != numbers[words[n - 1].i])
    return Document(
        name="doc",
        tokens=tuple(word.text for word in words),
        sentences=tuple(cut_at(starts, len(words))),
        text=text,
        offsets=tuple(offsets),
    )
