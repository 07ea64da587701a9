"""Train a large English model to teach the small ones. Repeat the command to go on.

    python -m pipelines.teacher
    python -m pipelines.teacher --encoder answerdotai/ModernBERT-large --steps 300

It tunes all 24 layers, on nine genres of GUM, OntoGUM, LitBank, GAP, TNE, CRAFT, WinoGrande and
the everyday texts. It ends by scoring the dev splits beside `en-large`, since its labels are worth
having only if it is better. The second command is a short trial of another encoder.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

import corefkit
from corefkit import Document, Entity, Mention
from corefkit.models.trained import in_scheme
from pipelines import sources
from pipelines.ready import trained
from pipelines.ready_recipes import Data, Recipe, Stage, english

_GENRES = "academic,bio,court,interview,news,speech,textbook,vlog,voyage"  # the rest is restricted
_NO_DERIVATIVES = "GUM_court_carpet"  # from the Santa Barbara Corpus
_DEV = "gum:dev", "ontogum:dev", "litbank:dev", "gap:dev"

# The network first learns on the frozen encoder, which is cheap. Then it and LoRA learn together.
_FROZEN = {
    "window": 510, "overlap": 64, "width": 384, "hidden": 256, "lstm_layers": 0, "heads": True,
    "expletives": True, "agreement_feature": True, "genre_feature": False, "dropout": 0.2,
    "epochs": 4, "averaging": 0.3,
}  # fmt: skip
_TUNED = {
    "tuned_layers": "all", "lora_rank": 32, "lora_learning_rate": 3e-4, "learning_rate": 5e-4,
    "quick_tuning": True, "excerpts": 0.15, "patience": 2, "epochs": 5,  # of a million tokens each
    "mix": "gum:2.2 litbank:1 gap:0.27 written:0.2 tne:0.16 craft:0.08 winogrande:0.55",
}  # fmt: skip


def data() -> Data:
    """Gather the documents to learn from, and those that are held out to choose the epoch."""
    train, held_out = (
        [each for each in part if each.name != _NO_DERIVATIVES] for part in english(_GENRES)
    )
    full = {each.name: each for each in train if each.corpus == "gum"}
    train = [borrowing(d, full[d.name]) if d.corpus == "ontogum" else d for d in train]
    return [*train, *sources.craft(), *sources.winogrande()], held_out


def borrowing(chains: Document, full: Document) -> Document:
    """Add GUM's other mentions to OntoGUM as singletons, so that first mentions are found."""
    taken = [mention.hull for mention in chains.markables]
    starts, ends = {start for start, _ in taken}, {end for _, end in taken}

    def is_free(a: int, b: int) -> bool:
        crosses = any(a < c < b < d or c < a < d < b for c, d in taken)
        return a < b and not crosses and not (a in starts and b in ends)

    free = (m for m in full.mentions if len(m.spans) == 1 and is_free(*m.hull))
    singletons = (Entity([Mention(each.spans, extra=each.extra)]) for each in free)
    return replace(chains, entities=(*chains.entities, *singletons))


def dev_scores(model: str | Path) -> Sequence[float]:
    """Give the CoNLL F1 on each dev split, or GAP's own F1."""
    loaded, found = corefkit.load(model), []
    for key in map(corefkit.read, _DEV):
        scores = corefkit.score(key, in_scheme(loaded, key[0].scheme).predict(key))
        found.append(round(100 * scores.pronouns.get("gap_f1", scores.conll), 1))
    return found


@click.command(help=__doc__)
@click.option("--encoder", default="FacebookAI/roberta-large", show_default=True)
@click.option("--steps", type=int, help="Tune for only this many.")
@click.option("--out", type=click.Path(path_type=Path), default="reports/teacher")
def main(encoder: str, steps: int | None, out: Path) -> None:
    stages = {
        "frozen": Stage(_FROZEN | {"encoder": encoder}, ("gum", "ontogum", "litbank")),
        f"tuned-{steps}" if steps else "tuned": Stage(_TUNED | {"steps": steps}),
    }
    folder = trained(Recipe(data, stages), out / Path(encoder).name)
    print("model", *_DEV, sep=",")
    for model in folder, "en-large":
        print(model, *dev_scores(model), sep=",")


if __name__ == "__main__":
    main()
