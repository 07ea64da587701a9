"""Train a ready model by its recipe, and put it in the package.

    python -m pipelines.ready en

It is scored on dev only. `pipelines.ready_scores` gives the figures on its card.
"""

import json
import shutil
from pathlib import Path

import click

import corefkit
from corefkit.models import ready

_GUM = "annotations CC BY 4.0; texts CC BY 2.5, CC BY 4.0 or CC BY-SA 3.0"
# The recipes take only the free parts of these corpora.
LICENCES = {"gum": _GUM, "ontogum": _GUM, "ancor-glozz": "CC BY-SA"}


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(ready.MODELS)))
@click.option("--out", type=click.Path(path_type=Path), help="[default: reports/NAME]")
def main(name: str, out: Path | None) -> None:
    out = out or Path("reports", name)
    runs = corefkit.bench(recipe=Path(__file__).with_name(f"{name}.toml"), out=out)
    click.echo(runs[["corpus", "split", "status", "conll"]])
    shutil.copytree(out / "runs" / runs.run[0] / "model", ready.HOME / name, dirs_exist_ok=True)
    path = ready.HOME / name / "model.json"
    card = json.loads(path.read_bytes())
    for corpus in card["training_data"]["corpora"]:
        corpus["licence"] = LICENCES.get(corpus["name"], corpus["licence"])
    path.write_text(json.dumps(card, indent=2) + "\n")


if __name__ == "__main__":
    main()
