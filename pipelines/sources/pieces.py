"""Raw text in pieces of a length to learn from, with none that the models are tested on."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from random import Random

import corefkit
from corefkit import Document
from corefkit.text import from_text
from pipelines.sources import readers
from pipelines.sources.fetching import files

FEWEST_WORDS, MOST_WORDS = 80, 1500
_AIMS = 300, 1200  # a piece ends with the paragraph that passes a number of words between these
_SHARED_WORDS = 12
_TESTED_ON = {
    "en": ("gum", "gap", "litbank"), "fr": ("democrat", "ancor"), "de": ("gerdracor",),
    "es": ("ancora",), "nl": ("openboek",), "no": ("narc",),
}  # fmt: skip
_IN_A_TEST_SET = "11_alices_adventures_in_wonderland"  # the corpus `fantasy` has it whole

Shares = dict[str, tuple[Callable[[Path], readers.Texts], int]]

# Each source's reader, and the most thousands of words to take, so that no genre swamps the rest.
_ENGLISH: Shares = {
    "novels": (readers.novel, 2000),
    "scifi_gutenberg": (readers.squality, 650),
    "oanc_911": (readers.oanc, 200),
    "oanc_gov": (readers.oanc, 400),
    "oanc_plos": (readers.oanc, 300),
    "oanc_nonfiction": (readers.oanc, 350),
    "oanc_travel": (readers.oanc, 400),
    "masc": (readers.masc, 450),
    "wikipedia_dump": (readers.wikipedia_dump, 450),
    "wikipedia_topics": (readers.plain, 250),
    "wikitext": (readers.wikitext, 200),
    "openstax_history": (readers.markdown, 350),
    "openstax_sociology": (readers.markdown, 200),
    "african_storybook": (readers.storybook, 150),
    "pratham_books": (readers.storybook, 200),
    "casino_chat": (readers.casino, 200),
    "rust_book": (readers.markdown, 150),
    "opensource_guide": (readers.markdown, 50),
}
RAW: dict[str, Shares] = {
    "en": _ENGLISH,
    "fr": {
        "novels_fr": (readers.tei, 600),
        "piaf": (readers.squad, 200),
        "paris_stories": (readers.treebank, 50),
        "guide_fr": (readers.markdown, 50),
    },
    "de": {
        "novels_de": (readers.tei, 250),
        "xquad_de": (readers.squad, 50),
        "guide_de": (readers.markdown, 50),
    },
    "es": {
        "novels_es": (readers.tei, 200),
        "xquad_es": (readers.squad, 50),
        "guide_es": (readers.markdown, 50),
    },
    "nl": {"novels_nl": (readers.novel, 250), "guide_nl": (readers.markdown, 50)},
    "no": {"novels_no": (readers.tei, 80)},
}


def raw(language: str = "en") -> Iterator[Document]:
    """Tokenised pieces of its raw sources, the same each time. A transcript's have speakers."""
    splits = (f"{name}:{split}" for name in _TESTED_ON[language] for split in ("dev", "test"))
    held_out = {run for name in splits for each in corefkit.read(name) for run in _runs(each)}
    for source, (read, thousands) in RAW[language].items():
        paths = _training_novels() if source == "novels" else files(source)
        words = 1000 * thousands
        for name, text in _in_turn(each for path in paths for each in read(path)):
            document = from_text(text, language, f"{source}/{name}", None)
            if held_out.isdisjoint(_runs(document)):
                if (words := words - len(text.split())) < 0:
                    break
                yield replace(document, corpus=source)


def split(paragraphs: Iterable[str], draws: Random) -> list[str]:
    """Cut a text between paragraphs. What cannot be part of a piece of the right length is lost."""
    pieces: list[list[str]] = []
    words, aim = 0, 0
    for paragraph in filter(None, paragraphs):
        length = len(paragraph.split())
        if words >= aim or words + length > MOST_WORDS:
            pieces.append([])
            words, aim = 0, draws.randint(*_AIMS)
        pieces[-1].append(paragraph)
        words += length
    texts = map("\n\n".join, pieces)
    return [text for text in texts if FEWEST_WORDS <= len(text.split()) <= MOST_WORDS]


def _in_turn(texts: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[str, str]]:
    """Draw a named piece from each text in turn, so that long texts do not crowd out short ones."""
    piles = []
    for name, paragraphs in texts:
        draws = Random(name)
        pile = [(f"{name}#{n}", text) for n, text in enumerate(split(paragraphs, draws))]
        piles.append(draws.sample(pile, len(pile)))
    Random(0).shuffle(piles)
    return (piece for turn in zip_longest(*piles) for piece in turn if piece)


def _runs(document: Document) -> Iterator[str]:
    """Every twelve words in a row, whatever their case and the punctuation between them."""
    words = re.findall(r"[^\W_]+", " ".join(document.tokens).lower())
    return (" ".join(words[n : n + _SHARED_WORDS]) for n in range(len(words) - _SHARED_WORDS + 1))


def _training_novels() -> list[Path]:
    titles = {each.name.removesuffix("_brat") for each in corefkit.read("litbank:train")}
    return [path for path in files("novels") if path.stem in titles - {_IN_A_TEST_SET}]
