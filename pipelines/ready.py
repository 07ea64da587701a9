"""Train a ready model in stages. Repeat the command to go on after an interruption.

    python -m pipelines.ready en --install

Each stage's model is a folder under --out, and `ready` is the last one, rounded and calibrated.
Train its teacher first: `en-large`, or for `multi` and `fr`, `multi-large`, which is not installed.
`pipelines.ready_scores` gives the figures on its card.
"""

import json
import shutil
from pathlib import Path

import click
from safetensors.torch import load, save_file

import corefkit
from corefkit.backends.ranker.model import WEIGHTS
from corefkit.cli import terminal
from corefkit.models import ready
from corefkit.models.card import FILE_NAME, read_card
from pipelines.calibrating import calibrate, write_card
from pipelines.labelling import CORPUS, labelled, teacher_folder
from pipelines.ready_recipes import RECIPES, Recipe
from pipelines.rounding import shrink
from pipelines.sources import CREDITS
from pipelines.sources.pieces import RAW
from pipelines.teaching import with_lessons

_GUM = "annotations CC BY 4.0; texts CC BY 2.5, CC BY 4.0 or CC BY-SA 3.0"
# The recipes take only the free parts of these corpora.
_LICENCES = {"gum": _GUM, "ontogum": _GUM, "ancor-glozz": "CC BY-SA", "written": "Apache-2.0"}


def trained(recipe: Recipe, out: Path) -> Path:
    """Train the stages that are not there yet, and give the folder of the last."""
    earlier = recipe.init and ready.HOME / recipe.init
    for name, (options, corpora, preparing, choosing, varying) in recipe.stages.items():
        if not (out / name).exists():
            with terminal.reporting():
                train, dev = recipe.data()
                train, dev = preparing(train, dev, out) if preparing else (train, dev)
                if recipe.teacher and (not corpora or CORPUS in corpora):
                    train = with_lessons(train, choosing(labelled(recipe.teacher, out.parent)))
                train = varying(train)
                train, dev = (
                    [d for d in p if not corpora or d.corpus in corpora] for p in (train, dev)
                )
                model = corefkit.train(
                    "cluster-rank", train, dev=dev, options=options, init=earlier
                )
            if model.fault:
                raise click.ClickException(model.fault)
            model.save(out / name)
        earlier = out / name
    return earlier


def average(folder: Path, other: Path) -> None:
    """Move a model's weights halfway to those of another, with the same labels and tuned whole."""
    own, others = (load((each / WEIGHTS).read_bytes()) for each in (folder, other))
    save_file({name: own[name].lerp(others[name], 0.5) for name in own}, folder / WEIGHTS)


def finish(recipe: Recipe, last: Path) -> Path:
    """Make the folder `ready` from the last stage's, and give it."""
    folder = shutil.copytree(last, last.with_name("ready"), dirs_exist_ok=True)
    if recipe.averaged_with:
        average(folder, last.with_name(recipe.averaged_with))
    shrink(folder)
    calibrate(folder, recipe)
    return folder


def _is_copy(name: str, names: set[str]) -> bool:
    return any(name.rsplit(".", endings)[0] in names for endings in (1, 2) if "." in name)


def install(folder: Path, name: str) -> None:
    """Put it in the package. It remembers its teacher's documents, and not the raw text's."""
    card = json.loads((folder / FILE_NAME).read_bytes())
    shutil.copytree(folder, ready.HOME / name, dirs_exist_ok=True)
    data = card["training_data"]
    if teacher := RECIPES[name].teacher:
        taught = read_card(teacher_folder(teacher, folder.parents[1])).training_data
        # Even `fr` has learned from the other languages' raw text, through `multi`.
        raw = (source for language in RECIPES[teacher].raw for source in RAW[language])
        own = (corpus for corpus in data["corpora"] if corpus["name"] != CORPUS)
        data["corpora"] = [*taught.corpora, *own, *({"name": source} for source in raw)]
        schemes = card["state"]["schemes"]  # a lesson's name ends with one
        gold = (tuple(d) for d in data["documents"] if d[0].rpartition(".")[2] not in schemes)
        data["documents"] = list(dict.fromkeys([*taught.documents, *gold]))
    for corpus in data["corpora"]:
        if corpus["name"] in CREDITS:
            corpus["licence"], corpus["credit"] = CREDITS[corpus["name"]]
        corpus["licence"] = _LICENCES.get(corpus["name"], corpus["licence"])
    data["corpora"] = list({corpus["name"]: corpus for corpus in data["corpora"]}.values())
    # A copy with other names or labels, or another passage of a book, goes by its original.
    names = {each for each, _ in data["documents"]}
    data["documents"] = [d for d in data["documents"] if not _is_copy(d[0], names)]
    write_card(card, ready.HOME / name)


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.option("--out", type=click.Path(path_type=Path), help="[default: reports/NAME]")
@click.option("--install", "installs", is_flag=True, help="Put it in the package.")
def main(name: str, out: Path | None, installs: bool) -> None:
    if installs and name not in ready.MODELS:
        raise click.UsageError(f"{name} is not a ready model. Leave out --install.")
    folder = finish(RECIPES[name], trained(RECIPES[name], out or Path("reports", name)))
    if installs:
        install(folder, name)


if __name__ == "__main__":
    main()
