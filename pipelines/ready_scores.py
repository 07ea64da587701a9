"""Score ready models for their cards. Writes CSV to standard output.

    python -m pipelines.ready_scores en en-fast --split test

A corpus is predicted in its own scheme if the model has learned that, and otherwise in the default
one. The input "tokens" is its tokens, sentences, speakers, genre and language. "raw text" is only
its sentences joined by spaces, with no mark of a paragraph or a heading.

`conll` is CoNLL F1 with exact match, without singletons only where the corpus marks none.
`conll_head` is CorefUD's: head match, and no singletons. `conll_people` is that, with only the
entities whose type is person. `expletives` scores the non-referring mentions against the words that
GUM's parses mark as such.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import mean
from typing import NamedTuple

import click

import corefkit
from benchmarks.measuring import print_csv
from corefkit import Document
from corefkit.backends.ranker.training.gold import with_expletives
from corefkit.models.trained import in_scheme
from corefkit.models.training_data import has_singletons

_TEXT = "# text = "


class Trial(NamedTuple):
    corpus: str
    measures: Sequence[str]
    input: str = "tokens"


_ENGLISH = [
    Trial("gum", ["conll", "conll_head", "types", "expletives", "split_antecedents"]),
    Trial("gum", ["conll", "expletives", "split_antecedents"], "raw text"),
    Trial("litbank", ["conll"]),
    Trial("ontogum", ["conll"]),
    *(Trial(corpus, ["pronouns"]) for corpus in ("gap", "winobias", "gicoref")),
]
TRIALS = {
    "en": _ENGLISH,
    "fr": [Trial("democrat", ["conll", "conll_head"]), Trial("ancor", ["conll"])],
    "several": [
        *(
            Trial(corpus, ["conll_head", *["split_antecedents"] * (corpus in ("gum", "narc"))])
            for corpus in ("gum", "democrat", "narc", "openboek", "gerdracor", "ancora")
        ),
        Trial("golem", ["conll_head", "conll_people"]),
        *(Trial(corpus, ["conll_head"], "zeros given") for corpus in ("ancora", "golem")),
    ],
}
_ONLY_TEST = ("gicoref", "golem")


def raw_text(document: Document) -> str:
    comments = (comment for sentence in document.carried.comments for comment in sentence)
    return " ".join(each.removeprefix(_TEXT) for each in comments if each.startswith(_TEXT))


def predicted(name: str, key: Sequence[Document], given: str) -> list[Document]:
    model = corefkit.load(name, given="zeros" if given == "zeros given" else None)
    model = in_scheme(model, key[0].scheme)
    if given != "raw text":
        # Naming the language insists on it, for those that the model did not learn.
        runs = groupby(key, lambda each: each.language)
        return [answer for code, own in runs for answer in model.predict(own, language=code)]
    answers = zip(model.predict(map(raw_text, key)), key, strict=True)
    return [replace(answer, name=gold.name) for answer, gold in answers]


def figures(
    measure: str, key: Sequence[Document], response: Sequence[Document]
) -> dict[str, float]:
    if measure == "types":
        return {measure: type_accuracy(key, response)}
    if measure == "conll_people":
        response = [
            replace(d, entities=[e for e in d.entities if e.type == "person"], split_antecedents=())
            for d in response
        ]
    if measure in ("conll_head", "conll_people"):
        return {measure: corefkit.score(key, response, singletons="drop", match="head").conll}
    key = list(map(with_expletives, key)) if measure == "expletives" else key
    scores = corefkit.score(key, response, singletons="keep" if has_singletons(key) else "drop")
    if measure == "pronouns":
        return dict(scores.pronouns)
    if measure == "split_antecedents":
        found = {name: each.f1 for name, each in scores.split_antecedents.items()}
        return {measure: found.get("strict", 0), "split_lenient": found.get("lenient", 0)}
    return {measure: scores.conll if measure == "conll" else scores.metrics["non_referring"].f1}


def type_accuracy(key: Sequence[Document], response: Sequence[Document]) -> float:
    """Give the share of the key's mentions, among those found, whose entity has the right type."""
    right = []
    for gold, answer in zip(key, response, strict=True):
        types = {m.extent: entity.type for entity in gold.entities for m in entity}
        right += [
            types[m.extent] == e.type for e in answer.entities for m in e if m.extent in types
        ]
    return mean(right)


def rows(name: str, split: str) -> Iterator[dict[str, object]]:
    model = corefkit.load(name)
    for trial in TRIALS["several" if model.languages[1:] else model.language]:
        if trial.corpus in _ONLY_TEST and split != "test":
            continue
        key = corefkit.read(corpus := f"{trial.corpus}:{split}")
        if trial.input == "zeros given":  # some of GOLEM's languages have none
            languages = {each.language for each in key if each.empty_nodes}
            key = [each for each in key if each.language in languages]
        pairs = list(zip(key, predicted(name, key, trial.input), strict=True))
        genres = sorted({each.genre for each in key if each.genre})
        for measure in trial.measures:
            is_by_genre = measure in (trial.measures[0], "conll_people") and measure != "pronouns"
            for genre in ["all", *genres * is_by_genre]:
                own = [pair for pair in pairs if genre in ("all", pair[0].genre)]
                about = {"model": name, "corpus": corpus, "input": trial.input, "genre": genre}
                for title, value in figures(measure, *zip(*own, strict=True)).items():
                    yield about | {
                        "documents": len(own),
                        "measure": title,
                        "value": round(value, 4),
                    }


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="dev", show_default=True)
def main(names: tuple[str, ...], split: str) -> None:
    with warnings.catch_warnings(action="ignore"):  # of heads by rule
        print_csv(row for name in names for row in rows(name, split))


if __name__ == "__main__":
    main()
