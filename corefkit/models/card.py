"""`model.json`: all that a model folder says about its weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError

from corefkit._util import Versions, digest, to_json, write_json
from corefkit._version import __version__
from corefkit.backends.options import storable
from corefkit.backends.protocol import Task
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError
from corefkit.given import Given
from corefkit.scoring import Match, Singletons

VERSIONS = Versions("model")
FILE_NAME = "model.json"


class TrainingData(NamedTuple):
    corpora: list[dict[str, str | None]]  # name, licence and credit
    documents: list[tuple[str, str]]  # name and token hash, of dev documents too


class Card(NamedTuple):
    format_version: int
    corefkit_version: str
    run: str  # a hash of everything that determined the model
    backend: str
    options: dict[str, Any]
    given: list[str]
    annotator: str | None  # whose parses it needs
    language: str
    scheme: str | None
    singletons: Singletons
    predicts_singletons: bool
    seed: int
    dev_scores: dict[str, Any]
    state: dict[str, Any]  # the back-end's own
    files: list[str]  # those that the back-end wrote
    training_data: TrainingData
    fault: str | None = None  # why its training stopped short
    state_version: int = 1
    match: Match = "exact"
    languages: tuple[str, ...] = ()  # where it has several. `language` is the commonest
    word_lists: tuple[str, ...] = ("en", "fr")  # those that fed its features
    # What only set its probabilities and leanings, after training.
    calibration_data: TrainingData = TrainingData([], [])

    @classmethod
    def blank(cls, backend: str, options: Any, task: Task, annotator: str | None) -> "Card":
        """Make the card of a model that has learned nothing yet."""
        gold = task.given._replace(syntax=False) if annotator else task.given
        return cls(
            VERSIONS.latest, __version__, run="", backend=backend, options=storable(options),
            given=gold.layers, annotator=annotator, language=task.language, scheme=None,
            singletons=task.singletons, predicts_singletons=True, seed=task.seed, dev_scores={},
            state={}, files=[], training_data=TrainingData([], []), match=task.match,
            languages=task.languages, word_lists=task.word_lists,
        )  # fmt: skip

    @property
    def task(self) -> Task:
        given = Given.parse(self.given).with_parses(self.annotator)
        settings = self.singletons, self.seed, self.match, self.languages, self.word_lists
        return Task(given, self.language, *settings)

    @property
    def all_languages(self) -> list[str]:
        return [*self.languages] or [self.language] * bool(self.language)

    @property
    def only_language(self) -> str | None:
        """The language that raw text is taken to be in, or None if that must be guessed."""
        return None if self.languages else self.language or None


def token_hash(document: Document) -> str:
    return digest(document.tokens)


def write_card(card: Card, folder: Path) -> None:
    value = {name: to_json(part) for name, part in card._asdict().items()}
    records = {k: v._asdict() for k, v in card._asdict().items() if isinstance(v, TrainingData)}
    write_json(folder / FILE_NAME, value | records)


def read_card(folder: Path) -> Card:
    path = folder / FILE_NAME
    if not path.is_file():
        raise CorefkitError(
            f"{folder} has no {FILE_NAME}, so it is not a model.\n"
            'Give the folder that "corefkit train" wrote.'
        )
    try:
        return VERSIONS.read(Card, path, "format_version")
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None


@contextmanager
def intact(folder: Path) -> Iterator[None]:
    """Report a failure to read a model's files as damage to the model."""
    try:
        yield
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise damaged(folder, error) from error


def damaged(path: Path, error: Exception) -> FormatError:
    cause = f"the model is damaged ({' '.join(str(error).split())[:200]})."
    return FormatError(str(path), None, cause, "Copy its whole folder again, or train it anew.")
