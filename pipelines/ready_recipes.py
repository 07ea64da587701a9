"""Train a fine-tuned English model, in stages. Repeat the command to go on after an interruption.

    python -m pipelines.english large --out reports/large

The head first learns on the frozen encoder, which is cheap. Then it and LoRA's adapters learn
together, from all the data. Each stage's model is a folder under --out.
"""

import random
from dataclasses import replace
from pathlib import Path

import click

import corefkit
from corefkit import Document
from corefkit.cli import terminal
from corefkit.corpora import hold_out
from pipelines import written
from pipelines.swapping import Names, swapped

# Only what may be passed on for any use: GUM's other genres are non-commercial or unlisted.
_FREE = "train/academic,bio,court,interview,news,voyage"
_HELD_OUT = 0.03  # of the training splits. It chooses the epoch, so that dev stays unseen
_COPIES = {"written": 3, "gap": 1}  # with other names, beside each original
_FULLY_ANNOTATED = ("gum", "ontogum", "litbank")

_HEAD = {
    "expletives": True,
    "history": False,
    "agreement_feature": True,
    "epochs": 10,
    "learning_rate": 2e-3,
    "averaging": 0.5,
}
_TUNED = {"learning_rate": 5e-4, "dropout": 0.2, "averaging": 0.3, "excerpts": 0.25}
_LARGE = {
    "encoder": "FacebookAI/roberta-large", "encoder_layers": 20, "window": 510, "overlap": 64,
    "width": 384, "hidden": 256,
}  # fmt: skip
_SMALL = {"window": 382}
_MIX = "gum:1.5 litbank:0.7 written:0.15 gap:0.2 tne:0.08"
RECIPES = {
    "en": {
        "head": _HEAD | _SMALL,
        "tuned": _TUNED | {"tuned_layers": "all", "lora_rank": 32, "epochs": 4, "mix": _MIX},
    },
    "en-fast": {
        "head": _HEAD | _SMALL | {"encoder_layers": 3},
        "tuned": _TUNED | {"tuned_layers": "all", "lora_rank": 32, "epochs": 4, "mix": _MIX},
    },
    "en-large": {
        "head": _HEAD | _LARGE,
        "tuned": _TUNED | {"tuned_layers": 10, "lora_rank": 16, "epochs": 4, "mix": _MIX},
    },
}


def documents() -> tuple[list[Document], list[Document]]:
    """Those to learn from, and those held out. GUM is first, so its scheme is the default."""
    gum = [*corefkit.read(f"gum:{_FREE}"), *corefkit.read(f"ontogum:{_FREE}")]
    parts = gum, corefkit.read("litbank:train"), corefkit.read("gap:train"), written.documents()
    splits = [hold_out(part, 0, _HELD_OUT) for part in parts]
    train, held_out = ([d for split in splits for d in split[n]] for n in (0, 1))
    short = [document for document in train if document.corpus in _COPIES]
    names, draws = Names(short), random.Random(0)
    for document in short:
        for copy in range(1, _COPIES[document.corpus] + 1):
            # GAP's people are real, and too much around them tells their gender.
            reverse = copy % 2 == 1 and document.corpus == "written"
            other = swapped(document, names, draws, reverse=reverse)
            train.append(replace(other, name=f"{document.name}.{copy}"))
    return [*train, *corefkit.read("tne:train")], held_out


@click.command(help=__doc__)
@click.argument("recipe", type=click.Choice(list(RECIPES)))
@click.option("--out", type=click.Path(path_type=Path), required=True)
@click.option("--until", metavar="STAGE", help="Stop after this stage.")
def main(recipe: str, out: Path, until: str | None) -> None:
    everything, earlier = documents(), None
    for stage, options in RECIPES[recipe].items():
        train, dev = (
            [d for d in part if earlier or d.corpus in _FULLY_ANNOTATED] for part in everything
        )
        if not (out / stage).exists():
            with terminal.reporting():
                model = corefkit.train(
                    "cluster-rank", train, dev=dev, options=options, init=earlier
                )
            if model.fault:
                raise click.ClickException(model.fault)
            model.save(out / stage)
        if stage == until:
            break
        earlier = out / stage


if __name__ == "__main__":
    main()
