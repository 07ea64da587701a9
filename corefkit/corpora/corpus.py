"""What is known of a named corpus."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from corefkit.document import Document
from corefkit.formats import File, Found, ReadOptions
from corefkit.scoring import Match, Singletons

SPLITS = ("train", "dev", "test")
LISTS = Path(__file__).parent


class PinnedFile(NamedTuple):
    path: str
    sha256: str  # or, where that is not known, "git:" and the hash that git gives the file
    url: str


class Entry(NamedTuple):
    """A file of a corpus."""

    found: Found
    splits: tuple[str | None, ...]  # in each fold
    annotator: str | None = None
    document: str | None = None  # the one that is meant, where a file's are in several splits


@dataclass(frozen=True)
class Corpus:
    name: str
    description: str
    layout: Callable[["Corpus", Path], list[Entry]]
    reading: ReadOptions = field(default_factory=ReadOptions, hash=False)
    scheme: str | None = None  # its guidelines. In the catalogue, the default is its name
    singletons: Singletons = "keep"  # with `match`, its official scoring setting
    licence: str | None = None
    credit: str | None = None
    caveat: str | None = None  # what a report must say beside its figures
    megabytes: int | None = None  # to download
    obtain: str | None = None  # where users get it, if it cannot be fetched
    splits_of: str | None = None  # the corpus whose documents and splits it shares
    genre: Callable[[File, Document], str | None] | None = None  # where its files do not say
    folder: Path | None = None  # where it lies, if not in the data folder
    evaluation_only: bool = False  # no model may be trained or tuned on it
    withheld: tuple[str, ...] = ()  # documents that training leaves out: another corpus tests them
    match: Match = "exact"
    language: Callable[[File], str | None] | None = None  # where it has several
    heads_from_parses: bool = False  # its files have no heads, or only fillers
    broken: tuple[str, ...] = ()  # how the names begin of published files that cannot be read

    @property
    def files(self) -> list[PinnedFile]:
        return [PinnedFile(*row) for row in _rows(LISTS / "files" / f"{self.name}.tsv")]

    @property
    def splits(self) -> Mapping[str, tuple[str | None, ...]]:
        """Each document's split in each fold."""
        rows = _rows(LISTS / "splits" / f"{self.splits_of or self.name}.tsv")
        return {
            name: tuple(each if each in SPLITS else None for each in folds) for name, *folds in rows
        }

    @property
    def folds(self) -> int:
        return max(map(len, self.splits.values()), default=1)


def _rows(path: Path) -> list[list[str]]:
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [line.split("\t") for line in lines[1:]]
