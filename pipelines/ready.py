"""Train a ready model in stages. Repeat the command to go on after an interruption.

    python -m pipelines.ready en --install

Each stage's model is a folder under --out. `pipelines.ready_scores` gives the figures on its card.
"""

import json
import shutil
from pathlib import Path

import click

import corefkit
from corefkit.cli import terminal
from corefkit.models import ready
from corefkit.models.card import FILE_NAME
from pipelines import labelling
from pipelines.calibrating import calibrate, write_card
from pipelines.ready_recipes import RECIPES, Recipe
from pipelines.teaching import with_singletons

_GUM = "annotations CC BY 4.0; texts CC BY 2.5, CC BY 4.0 or CC BY-SA 3.0"
# The recipes take only the free parts of these corpora.
_LICENCES = {
    "gum": _GUM, "ontogum": _GUM, "ancor-glozz": "CC BY-SA", labelling.CORPUS: "CC BY-SA 4.0",
}  # fmt: skip


def trained(recipe: Recipe, out: Path) -> Path:
    """The folder of its last stage."""
    everything, earlier = recipe.data(), recipe.init and ready.HOME / recipe.init
    for name, (options, corpora, teacher, one_in) in recipe.stages.items():
        train, dev = (
            [d for d in part if not corpora or d.corpus in corpora] for part in everything
        )
        if not (out / name).exists():
            if labelling.CORPUS in corpora:
                train += labelling.labelled(everything[0], out.with_name("labelled"))
            if teacher:
                labeller = corefkit.load(out / teacher, options={"compile": False})
                train = with_singletons(train, labeller, one_in)
                dev = with_singletons(dev, labeller)
            with terminal.reporting():
                model = corefkit.train(
                    "cluster-rank", train, dev=dev, options=options, init=earlier
                )
            if model.fault:
                raise click.ClickException(model.fault)
            model.save(out / name)
        earlier = out / name
    return earlier


def _is_copy(name: str, names: set[str]) -> bool:
    return any(name.rsplit(".", endings)[0] in names for endings in (1, 2) if "." in name)


def install(folder: Path, name: str) -> None:
    card = json.loads((folder / FILE_NAME).read_bytes())
    shutil.copytree(folder, ready.HOME / name, dirs_exist_ok=True)
    data = card["training_data"]
    for corpus in data["corpora"]:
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
    folder = trained(RECIPES[name], out or Path("reports", name))
    calibrate(folder, RECIPES[name])
    if installs:
        install(folder, name)


if __name__ == "__main__":
    main()
