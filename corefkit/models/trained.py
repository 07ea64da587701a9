"""A model as users hold it: documents or strings in, documents out, and a folder on disk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path
from typing import Any

from corefkit._util.files import StrPath, digest, staged
from corefkit._util.schema import to_json
from corefkit.backends.options import check_adjustable
from corefkit.backends.protocol import Model
from corefkit.backends.registry import find_backend
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.given import Given, graft, missing_layers, strip
from corefkit.models import card as cards
from corefkit.models import ready
from corefkit.models.card import Card
from corefkit.text import (
    base_language,
    dialogue,
    from_text,
    language_name,
    other_language,
    parsed,
    prepare_annotator,
)

Dialogue = Sequence[tuple[str | None, str] | Mapping[str, Any]]  # each turn's speaker and text
Texts = Iterable[Document | str | Dialogue] | Document | str


class TrainedModel:
    """What `corefkit.train` and `corefkit.load` return."""

    def __init__(self, model: Model, card: Card) -> None:
        self._model = model
        self._card = card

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
        """Whose parses it needs. It asks for them itself."""
        return self._card.annotator

    @property
    def device(self) -> str:
        return self._model.device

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
        return from_text(text, self.language, f"text-{number}", self.annotator, turns)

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
            state = self._model.save(draft)
            files = sorted(path.name for path in draft.iterdir())
            cards.write_card(self._card._replace(state=state, files=files), draft)


def answers(
    model: TrainedModel, documents: Iterable[Document], *, explain: bool
) -> Iterator[Document]:
    """`stream`, for documents that have been checked."""
    originals, copies = tee(documents)
    predictions = model._model.predict(map(model._seen, copies), explain)
    for original, prediction in zip(originals, predictions, strict=True):
        if not model._card.predicts_singletons:
            chains = [entity for entity in prediction.entities if len(entity) > 1]
            prediction = prediction._replace(entities=chains)
        yield graft(original, prediction, model._card.scheme)


def warning_of_languages(documents: Iterable[Document], own: str) -> Iterator[Document]:
    met = {own}
    for document in documents:
        stated = base_language(document.language or own)
        language = stated if stated != own else other_language(document.tokens, own) or own
        if language not in met:
            met.add(language)
            verb = "is" if language == stated else "seems to be"
            advice = f' Use the model "{language}".' if language in ready.MODELS else ""
            warn(
                f'"{document.name}" {verb} in {language_name(language)}, but the model is for '
                f"{language_name(own)}.{advice}"
            )
        yield document


def holds_run(folder: Path, run: str, *, finished: bool = True) -> bool:
    try:
        card = cards.read_card(folder)
    except CorefkitError:
        return False
    is_whole = all((folder / name).exists() for name in card.files)
    return card.run == run and is_whole and not (finished and card.fault)


def check_place(folder: Path, run: str, *, force: bool) -> None:
    """Fail unless this run's model may be saved there. It needs no force to replace itself."""
    cards.check_replaceable(folder, force=force or holds_run(folder, run, finished=False))


def adjusted(
    stored: Card, options: Mapping[str, object], given: Given | None, annotator: str | None
) -> Card:
    """A model's card, with the changes that can be made after training."""
    card = stored
    if given is not None:
        trained = Given.parse(card.given)
        # Any model can skip finding mentions. None can use, or do without, another layer.
        if given not in (trained, trained._replace(mentions=True)):
            raise CorefkitError(
                f"this model was trained with --given {trained}, and cannot take --given {given}.\n"
                "Leave --given out, or train a model with it."
            )
        card = card._replace(given=given.layers)
    if annotator and "syntax" in card.given:  # its parses stand in for a corpus's own
        card = card._replace(given=[n for n in card.given if n != "syntax"], annotator=annotator)
    chosen = find_backend(card.backend).parse({**card.options, **options})
    check_adjustable(chosen, options)
    if options or card != stored:  # it is no longer what that training gave
        run = digest([card.run, card.given, to_json(chosen)])
        scheme = getattr(chosen, "scheme", None) or card.scheme
        card = card._replace(run=run, options=to_json(chosen), scheme=scheme)
    return card


def restore(folder: Path, card: Card, device: str, origin: Path | None = None) -> TrainedModel:
    """The model whose files are in `folder`, which may be a copy of `origin`."""
    if card.annotator:
        prepare_annotator(card.annotator, card.language)
    backend = find_backend(card.backend)
    model = backend.build(backend.parse(card.options), card.task, device)
    with cards.intact(origin or folder):
        model.load(folder, card.state)
    return TrainedModel(model, card)
