"""Try an encoder for `en-large`, the teacher, on the first steps of its recipe. Prints CSV.

    python -m pipelines.teacher FacebookAI/roberta-large answerdotai/ModernBERT-large

The scores are on the dev splits: CoNLL F1, or GAP's own F1.
"""

from pathlib import Path

import click

import corefkit
from benchmarks.measuring import print_csv
from corefkit.models.trained import in_scheme
from pipelines.ready import trained
from pipelines.ready_recipes import LARGE_FROZEN, LARGE_TUNED, Recipe, Stage, english

_DEV = "gum:dev", "ontogum:dev", "litbank:dev", "gap:dev"


def dev_scores(model: str | Path) -> dict[str, float]:
    loaded, found = corefkit.load(model), {}
    for name in _DEV:
        key = corefkit.read(name)
        scores = corefkit.score(key, in_scheme(loaded, key[0].scheme).predict(key))
        found[name] = round(100 * scores.pronouns.get("gap_f1", scores.conll), 1)
    return found


@click.command(help=__doc__)
@click.argument("encoders", nargs=-1, required=True)
@click.option("--steps", default=250, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), default="reports/teacher")
def main(encoders: tuple[str, ...], steps: int, out: Path) -> None:
    def tried(encoder: str) -> dict[str, object]:
        frozen = LARGE_FROZEN._replace(options={**LARGE_FROZEN.options, "encoder": encoder})
        stages = {"frozen": frozen, f"tuned-{steps}": Stage(LARGE_TUNED | {"steps": steps})}
        folder = trained(Recipe(english, stages), out / Path(encoder).name)
        return {"encoder": encoder, "steps": steps, **dev_scores(folder)}

    print_csv(map(tried, encoders))


if __name__ == "__main__":
    main()
