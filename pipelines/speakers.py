"""Train the model that says who speaks each quotation, on LitBank's training documents of fold 0.

    python -m pipelines.speakers [--kept FILE.jsonl]

It rewrites corefkit/books/speakers.json, in a few minutes on one core. The ready models have
learned these documents too well to show the mistakes that they make in a new book. So the entities
are `en-fast`'s, in a scheme that is not the documents' own. `--kept` stores those, or reuses them.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

import corefkit
from corefkit import Document, Span
from corefkit.books import speakers
from corefkit.books.descriptions import join_passing
from corefkit.books.finding import identify
from corefkit.books.linking import link
from corefkit.books.references import Chapter, Figure
from corefkit.books.wording import Reader
from corefkit.models import in_scheme
from pipelines.sources.fetching import files

_ROUNDS = 2  # the first has the right speakers as its history, and the next the model's own
_PENALTY = 0.001  # on the squared weights, for each example

Example = list[tuple[set[str], bool]]  # each choice's features, and whether it is right


class Gold(NamedTuple):
    speakers: dict[Span, str]  # of the quotations, in order
    entities: dict[Span, str]  # of the mentions


def gold_of(document: Document) -> Gold:
    def span(first: str, start: str, last: str, end: str) -> Span:
        sentences = document.sentences
        return Span(
            sentences[int(first)].start + int(start), sentences[int(last)].start + int(end) + 1
        )

    rows = defaultdict(list)
    for path in (each for each in files("quotations") if each.stem == document.name):
        for line in path.read_text("utf-8").splitlines():
            kind, *cells = line.split("\t")
            rows[kind].append(cells)
    places = {id: span(*cells[:4]) for id, *cells in rows["QUOTE"] + rows["MENTION"]}
    said = sorted((places[id], speaker) for id, speaker in rows["ATTRIB"])
    return Gold(dict(said), {places[id]: entity for id, entity in rows["COREF"]})


def predicted(split: str, model: str, kept: Path | None, scheme: str = "litbank") -> list[Document]:
    if kept and kept.exists():
        return corefkit.read(kept)
    loaded = in_scheme(corefkit.load(model, device="cpu"), scheme)
    documents = loaded.predict(corefkit.read(f"litbank:{split}"))
    if kept:
        corefkit.write(documents, kept)
    return documents


def with_paragraphs(document: Document) -> Document:
    """Give the tokens a text, with the spaces and blank lines of the whole novel."""
    path = next(each for each in files("novels") if document.name == f"{each.stem}_brat")
    novel = path.read_text("utf-8")
    text, offsets, place = "", [], 0
    for token in document.tokens:
        found = novel.find(token, place, place + 200)
        gap = " " if found < 0 else novel[place:found]
        text += "\n\n" if re.search(r"\n\s*\n", gap) else " " * bool(gap)
        place = place if found < 0 else found + len(token)
        offsets.append(Span(len(text), len(text := text + token)))
    return replace(document, text=text, offsets=tuple(offsets))


def attributed(document: Document, gold: Gold, weights: Mapping[str, float]) -> Chapter:
    """Find who is who as `characters` does, but with the gold quotations."""
    reader = Reader([document], "en")
    chapter = reader.chapter(document, gold.speakers)
    identify([chapter], reader, weights)
    return chapter


def examples(document: Document, weights: Mapping[str, float]) -> Iterator[Example]:
    gold = gold_of(document)
    chapter = attributed(document, gold, weights)
    link([chapter])  # which takes "I" and "you" back from the speakers
    join_passing([chapter])
    votes: dict[Figure | None, Counter[str]] = defaultdict(Counter)
    for each in chapter.references:
        if entity := gold.entities.get(each.mention.hull):
            votes[each.figure][entity] += 1 if each.speech and each.kind in ("I", "you") else 5
    who = {figure: counts.most_common(1)[0][0] for figure, counts in votes.items()}
    for speech, found in speakers.choices(chapter):
        right = [each for each in found if who.get(each.figure) == gold.speakers[speech.span]]
        if right:
            yield [(found[each], each in right) for each in found]
        speech.speaker = speakers.likeliest(found, weights) if weights else next(iter(right), None)


def fitted(listed: Sequence[Example]) -> dict[str, float]:
    """Maximise the likelihood of the right choices, by a softmax over each quotation's."""
    vectoriser = DictVectorizer()
    features = vectoriser.fit_transform([dict.fromkeys(f, 1) for each in listed for f, _ in each])
    is_right = np.array([right for each in listed for _, right in each])
    group = np.repeat(np.arange(len(listed)), [len(each) for each in listed])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(features @ weights)
        total, right = np.bincount(group, odds), np.bincount(group, odds * is_right)
        slope = features.T @ (odds / total[group] - odds * is_right / right[group])
        penalty = _PENALTY * len(listed)
        return np.log(
            total / right
        ).sum() + penalty * weights @ weights, slope + 2 * penalty * weights

    best = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(vectoriser.feature_names_, best.round(2).tolist(), strict=True))


def trained(documents: Sequence[Document]) -> dict[str, float]:
    weights: dict[str, float] = {}
    listed: list[Example] = []
    documents = [*documents, *map(with_paragraphs, documents)]
    for _ in range(_ROUNDS):
        listed += [each for document in documents for each in examples(document, weights)]
        weights = fitted(listed)
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kept", type=Path)
    found = trained(predicted("train", "en-fast", parser.parse_args().kept, "gum"))
    Path(speakers.__file__).with_suffix(".json").write_text(json.dumps(found) + "\n", "utf-8")
