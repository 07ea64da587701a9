"""Raw text with `en-large`'s labels, from which `en` learns.

The texts are those of training documents, and more passages of LitBank's training novels:

    git clone https://github.com/dbamman/litbank "$COREFKIT_DATA/litbank-novels"
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

import corefkit
from corefkit import Document
from corefkit._util import data_folder, track
from corefkit.backends.batching import batches
from corefkit.document import Unmarked
from corefkit.text.tokeniser import tokenise

TEACHER, CORPUS = "en-large", "taught"
_PASSAGES, _PASSAGE_WORDS = 4, 700  # of each novel
_IN_A_TEST_SET = "11_alices_adventures_in_wonderland"  # the corpus `fantasy` has it whole
_NEWS = 1600  # of TNE's texts


def labelled(train: Sequence[Document], folder: Path) -> Iterator[Document]:
    """The labels are kept in the folder, so that an interruption loses little."""
    for scheme, texts in _texts(train).items():
        teacher = corefkit.load(TEACHER, options={"scheme": scheme})
        parts = list(batches(texts, lambda each: len(each.tokens)))
        for number, part in enumerate(track(parts, "Labelling")):
            if not (path := folder / f"{scheme}-{number}.jsonl").exists():
                corefkit.write(teacher.predict(part), path)
            yield from (_lesson(answer, scheme) for answer in corefkit.read(path))


def _lesson(answer: Document, scheme: str) -> Document:
    """Without split antecedents, of which the teacher finds too few."""
    entities = tuple(each for each in answer.entities if len(each) > 1 or scheme != "ontonotes")
    return replace(
        answer, name=f"{answer.name}.{scheme}", entities=entities, split_antecedents=(),
        corpus=CORPUS, scheme=scheme, unmarked=Unmarked(),
    )  # fmt: skip


def _texts(train: Sequence[Document]) -> dict[str, list[Document]]:
    """By the scheme that they are labelled in."""
    originals = [each for each in train if "." not in each.name]  # no copies with other names
    books, gap, news = (
        [each for each in originals if each.corpus == name] for name in ("litbank", "gap", "tne")
    )
    novels, news = [passage for book in books for passage in _passages(book.name)], news[-_NEWS:]
    return {
        "gum": [*gap, *news[::2], *novels[::3]],
        "ontonotes": news[1::2],
        "litbank": [*novels[1::3], *novels[2::3]],
    }


def _passages(name: str) -> Iterator[Document]:
    """Whole paragraphs, spread evenly over the book, but not at its ends."""
    title = name.removesuffix("_brat")
    if not (path := data_folder() / "litbank-novels" / "original" / f"{title}.txt").is_file():
        raise click.ClickException(f"{path} is missing.\n{__doc__}")
    pieces: list[list[str]] = [[]]
    for paragraph in re.split(r"\n\s*\n", path.read_text("utf-8").replace("_", "")):  # italics
        if sum(each.count(" ") + 1 for each in pieces[-1]) >= _PASSAGE_WORDS:
            pieces.append([])
        pieces[-1].append(" ".join(paragraph.split()))
    places = {len(pieces) * n // (_PASSAGES + 2) for n in range(1, _PASSAGES + 1)}
    for place in sorted(places) if title != _IN_A_TEST_SET else ():
        yield tokenise("\n\n".join(pieces[place]), "en", f"{name}.{place}")
