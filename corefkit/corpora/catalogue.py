"""The corpora known by name: who made them, on what terms, and how they are scored."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from corefkit.scoring import Singletons

SPLITS = ("train", "dev", "test")
FILE_LISTS = Path(__file__).parent / "files"


class PinnedFile(NamedTuple):
    path: str
    splits: tuple[str, ...]  # its split in each fold; empty if it is not a document
    sha256: str
    url: str


@dataclass(frozen=True)
class Corpus:
    name: str
    description: str
    language: str | None = None
    format: str | None = None
    scheme: str | None = None
    singletons: Singletons = "keep"  # its official scoring setting
    licence: str | None = None
    credit: str | None = None
    caveat: str | None = None  # what a report must say beside its figures
    megabytes: int | None = None  # to download
    genre_of: Callable[[PurePosixPath], str] | None = None  # where its files do not say
    folder: Path | None = None  # where it lies, if not in the data folder

    @cached_property
    def files(self) -> list[PinnedFile]:
        listing = FILE_LISTS / f"{self.name}.tsv"
        if not listing.exists():
            return []
        with listing.open(encoding="utf-8", newline="") as file:
            _, *rows = csv.reader(file, delimiter="\t")
        return [
            PinnedFile(path, tuple(filter(None, splits.split(","))), sha256, url)
            for path, splits, sha256, url in rows
        ]


CATALOGUE = {
    corpus.name: corpus
    for corpus in (
        Corpus(
            name="sample",
            description="40 short English documents, model-written and model-labelled",
            language="en",
            format="jsonl",
            scheme="sample",
            licence="Apache-2.0",
            credit="written and labelled by a language model for corefkit",
            caveat="sample is a demonstration: 40 short documents, model-written and "
            "model-labelled. Its scores show that things run, not how well they work.",
            folder=Path(__file__).parent / "sample",
        ),
        Corpus(
            name="ancor",
            description="spoken French: interviews and dialogues",
            language="fr",
            format="tei",
            scheme="ancor",
            licence="CC BY-NC-SA 4.0",
            credit="Muzerelle et al. 2014; TEI release by Grobol et al.; DeCOFre's split",
            caveat="This is ANCOR's TEI release under DeCOFre's split. The CROC paper had more "
            "mentions and another split, so its figures are not comparable with these.",
            megabytes=215,
            genre_of=lambda path: path.parts[0].removesuffix("_ANCOR"),
        ),
        Corpus(
            name="gum",
            description="English in 15 genres, with speakers and gold syntax",
            language="en",
            format="conllu",
            scheme="gum",
            licence="annotations CC BY 4.0; texts by genre, some non-commercial (see LICENSE.txt)",
            credit="Zeldes 2017 and the annotators named in LICENSE.txt",
            megabytes=24,
        ),
        Corpus(
            name="litbank",
            description="English fiction; six entity types only",
            language="en",
            format="conll",
            scheme="litbank",
            licence="CC BY 4.0",
            credit="Bamman, Lewke and Mansoor 2020",
            caveat="This is LitBank's fold 0, with ten test documents. Published figures pool "
            "all ten folds, and are not comparable with these.",
            megabytes=13,
        ),
    )
}
