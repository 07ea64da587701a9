"""Score ready models for their cards, as a whole and by genre. Writes CSV to standard output.

    python -m pipelines.ready_scores en en-fast fr --split test

Each corpus is predicted in its own scheme, from its own tokens, sentences, speakers and genre.
GUM is also predicted from raw text, which has none of those: its sentences joined by spaces, with
no mark of a paragraph or a heading. The row "expletives" scores the non-referring mentions against
the words that GUM's parses mark as such.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import click

import corefkit
from benchmarks.measuring import print_csv
from corefkit import Document
from corefkit.backends.ranker.training.gold import with_expletives
from corefkit.models.training_data import official_singletons

CORPORA = {"en": ["gum:{}", "litbank:{}", "ontogum:{}"], "fr": ["democrat:{}", "ancor:{}"]}
_TEXT = "# text = "


def raw_text(document: Document) -> str:
    comments = (comment for sentence in document.carried.comments for comment in sentence)
    return " ".join(each.removeprefix(_TEXT) for each in comments if each.startswith(_TEXT))


def by_genre(key: Sequence[Document], response: Sequence[Document]) -> Iterator[dict[str, object]]:
    for genre in ["all", *sorted({document.genre for document in key if document.genre})]:
        pairs = [
            pair for pair in zip(key, response, strict=True) if genre in ("all", pair[0].genre)
        ]
        scores = corefkit.score(*zip(*pairs, strict=True), singletons=official_singletons(key))
        yield {"genre": genre, "documents": len(pairs), "f1": round(scores.conll, 4)}


def rows(name: str, split: str) -> Iterator[dict[str, object]]:
    for corpus in (each.format(split) for each in CORPORA[corefkit.load(name).language]):
        key = corefkit.read(corpus)
        model = corefkit.load(name, options={"scheme": key[0].scheme})
        responses = {"tokens": model.predict(key)}
        if is_gum := corpus.startswith("gum"):
            predicted = zip(model.predict(map(raw_text, key)), key, strict=True)
            responses["raw text"] = [replace(each, name=gold.name) for each, gold in predicted]
        for given, response in responses.items():
            setting = {"model": name, "corpus": corpus, "input": given}
            yield from (setting | row for row in by_genre(key, response))
            if is_gum:
                found = corefkit.score(map(with_expletives, key), response).metrics["non_referring"]
                yield setting | {
                    "genre": "expletives",
                    "documents": len(key),
                    "f1": round(found.f1, 4),
                }


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="dev", show_default=True)
def main(names: tuple[str, ...], split: str) -> None:
    print_csv(row for name in names for row in rows(name, split))


if __name__ == "__main__":
    main()
