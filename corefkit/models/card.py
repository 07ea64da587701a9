"""`model.json`: all that a model folder says about its weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError

from corefkit._util.files import Packed, check_writable, digest, packed, write_json
from corefkit._util.schema import read_versioned, to_json
from corefkit.backends.protocol import Task
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, some
from corefkit.given import Given
from corefkit.scoring import Singletons

FORMAT_VERSION = 1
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

    @property
    def task(self) -> Task:
        given = Given.parse(self.given).with_parses(self.annotator)
        return Task(given, self.language, self.singletons, self.seed)

    @property
    def schemes(self) -> list[str]:
        """Those that the option `scheme` can choose."""
        return list(self.state.get("schemes", ()))

    @property
    def curve(self) -> tuple[float, ...]:
        """Dev CoNLL F1 after each epoch."""
        return tuple(epoch["dev_conll"] for epoch in self.state.get("history", ()))


def token_hash(document: Document) -> str:
    return digest(document.tokens)


def write_card(card: Card, folder: Path) -> None:
    value = {name: to_json(part) for name, part in card._asdict().items()}
    write_json(folder / FILE_NAME, value | {"training_data": card.training_data._asdict()})


def read_card(folder: Path) -> Card:
    path = folder / FILE_NAME
    if not path.is_file():
        raise CorefkitError(
            f"{folder} has no {FILE_NAME}, so it is not a model.\n"
            'Give the folder that "corefkit train" wrote.'
        )
    try:
        return read_versioned(Card, path, "model", "format_version", FORMAT_VERSION)
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None


def packed_model(folder: Path, card: Card) -> Packed:
    with intact(folder):
        return packed(folder, [FILE_NAME, *(Path(name).name for name in card.files)])


@contextmanager
def intact(folder: Path) -> Iterator[None]:
    """Around the reading of a model's files."""
    try:
        yield
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise damaged(folder, error) from error


def damaged(path: Path, error: Exception) -> FormatError:
    cause = f"the model is damaged ({' '.join(str(error).split())[:200]})."
    return FormatError(str(path), None, cause, "Copy its whole folder again, or train it anew.")


def check_replaceable(folder: Path, *, force: bool) -> None:
    """Fail unless a model may be saved as `folder`. Even by force, only a model is replaced."""
    check_writable(folder)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        own = {FILE_NAME, ".DS_Store", *read_card(folder).files}
    except CorefkitError:
        raise CorefkitError(
            f"{folder} exists and is not a model.\nChoose a new or empty folder."
        ) from None
    if others := sorted(path.name for path in folder.iterdir() if path.name not in own):
        raise CorefkitError(
            f"{folder} holds files that are not its model's: {some(others)}.\n"
            "Move them, or choose a new folder."
        )
    if not force:
        raise CorefkitError(f"{folder} holds another model.\nChoose a new folder, or pass --force.")
