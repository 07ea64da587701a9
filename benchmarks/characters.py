"""`predict` against `characters`, over each book's largest entities. Prints CSV.

    python -m benchmarks.characters CORPUS [--model MODEL] [--chapters N] [--kept FILE.jsonl]

Each of the corpus's documents is a book. The model reads it once, in the corpus's scheme, and every
system starts from those predictions. The key and each response are then cut down by the same rule:
to their own 20 (or 5) largest entities of two mentions or more, the earlier first in a tie. A key
does not say which entities are people, so its places, groups and things count against plain
`characters`, which leaves them out.

With `--chapters`, a book is cut into that many parts, which the model reads apart. `--kept` stores
the predictions, or reuses them. Memory is the process's peak so far.
"""

import argparse
import resource
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from pathlib import Path

import corefkit
from benchmarks.measuring import megabytes, print_csv
from corefkit import Document, Mention, Span
from corefkit.models import in_scheme


def largest(document: Document, count: int) -> Document:
    chains = sorted((each for each in document.entities if len(each) > 1), key=len, reverse=True)
    return replace(document, entities=tuple(chains[:count]), non_referring=())


def parts(book: Document, count: int) -> list[Document]:
    """Its words alone, in runs of whole sentences."""
    found, size = [], len(book.sentences)
    for first, last in pairwise(size * n // count for n in range(count + 1)):
        sentences = book.sentences[first:last]
        start, end = sentences[0].start, sentences[-1].end
        part = Document(
            f"{book.name}-{len(found) + 1}",
            book.tokens[start:end],
            tuple(Span(a - start, b - start) for a, b in sentences),
            speakers=book.speakers[start:end],
            language=book.language,
            genre=book.genre,
        )
        found.append(part)
    return found


def rejoined(book: Document, chapters: list[Document]) -> Document:
    """Entities run across chapters only where they have ids."""
    entities = defaultdict(list)
    shifts = accumulate((len(each.tokens) for each in chapters), initial=0)
    for chapter, shift in zip(chapters, shifts, strict=False):
        own = [(shift, number) for number in range(len(chapter.entities))]
        for id, entity in zip(
            chapter.fields.get("character_ids", own), chapter.entities, strict=True
        ):
            entities[id] += (Mention.over(m.start + shift, m.end + shift) for m in entity)
    return replace(book, entities=tuple(entities.values()), non_referring=())


def main(corpus: str, model: str, chapters: int, kept: Path | None) -> None:
    key = corefkit.read(corpus)
    if kept and kept.exists():
        predictions = corefkit.read(kept)
    else:
        loaded = in_scheme(corefkit.load(model, device="cpu"), key[0].scheme)
        predictions = loaded.predict(part for book in key for part in parts(book, chapters))
        if kept:
            corefkit.write(predictions, kept)
    remaining = iter(predictions)
    books = [list(islice(remaining, chapters)) for _ in key]
    systems = {
        "predict": lambda book: book,
        "characters": lambda book: corefkit.characters(book).chapters,
        "characters --all": lambda book: corefkit.characters(book, all_entities=True).chapters,
    }
    rows = []
    for name, system in systems.items():
        response = [rejoined(gold, system(book)) for gold, book in zip(key, books, strict=True)]
        row = {"corpus": corpus, "chapters": chapters, "system": name}
        for count in 20, 5:
            both = ([largest(each, count) for each in side] for side in (key, response))
            row[f"largest_{count}"] = f"{100 * corefkit.score(*both).conll:.1f}"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        rows.append(row | {"peak_megabytes": round(megabytes(peak))})
    print_csv(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", default="en")
    parser.add_argument("--chapters", type=int, default=1)
    parser.add_argument("--kept", type=Path)
    main(**vars(parser.parse_args()))
