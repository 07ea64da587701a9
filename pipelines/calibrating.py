"""Fit a ready model's leanings and probabilities of names, as `pipelines.ready` does at its end.

    python -m pipelines.calibrating en en-fast

Training calibrates on the few documents that it holds out. Those have too little long text, in
which entities drift. Here the model also runs as users have it: compiled, in its default scheme.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

import corefkit
from corefkit import Prediction
from corefkit._util import to_json
from corefkit.backends.ranker.training.calibration import calibrated, with_leaning
from corefkit.document import Unmarked
from corefkit.models import ready, record_of
from corefkit.models.card import FILE_NAME
from pipelines.ready_recipes import RECIPES, Recipe

_THINGS = Unmarked(words=("it", "its", "they", "them", "their"))


def write_card(card: Mapping[str, object], folder: Path) -> None:
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in card.items())
    (folder / FILE_NAME).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def calibrate(folder: Path, recipe: Recipe) -> None:
    dev = [*recipe.data()[1], *(d for each in recipe.calibration for d in corefkit.read(each))]
    # LitBank marks no things, so an "it" that it leaves out may well be named rightly.
    dev = [replace(d, unmarked=_THINGS) if d.scheme == "litbank" else d for d in dev]
    model = corefkit.load(folder, options=recipe.predicting)
    backend = model._model
    for corpus in recipe.leaning:
        labels = with_leaning(backend.predictor, corefkit.read(corpus))
        backend.predictor = backend.predictor._replace(labels=labels)
    answers = model.predict(dev, explain=True)
    predictions = (Prediction(each.entities) for each in answers)
    card = json.loads((folder / FILE_NAME).read_bytes())
    card["options"] |= recipe.predicting
    languages = (each.language or card["language"] for each in answers)
    card["state"]["calibration"] = calibrated(dev, predictions, languages)
    labels = backend.predictor.labels
    card["state"] |= to_json({"chains_only": labels.chains_only, "leanings": labels.leanings})
    used = [d for each in (*recipe.calibration, *recipe.leaning) for d in corefkit.read(each)]
    card["calibration_data"] = record_of(used)._asdict()
    write_card(card, folder)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(RECIPES)))
def main(names: tuple[str, ...]) -> None:
    for name in names:
        calibrate(ready.HOME / name, RECIPES[name])


if __name__ == "__main__":
    main()
