"""Train one ranker on all of a CorefUD release, and score each of its treebanks.

    corefkit data add corefud CorefUD-1.3-public
    python -m pipelines.corefud --out reports/corefud

It needs the data and a GPU, and has been run only on a made-up release with a tiny encoder. Scores
are on dev, since the test files are not public: head match, no singletons, and zeros predicted.
Repeat the command to go on after an interruption.
"""

from pathlib import Path

import click

import corefkit
from corefkit import corpora
from corefkit.cli import flags, terminal

OPTIONS = {
    "encoder": "FacebookAI/xlm-roberta-large", "window": 510, "overlap": 128, "width": 512,
    "tuned_layers": "all", "encoder_learning_rate": 2e-5, "learning_rate": 5e-4, "epochs": 10,
    "agreement_feature": True,
}  # fmt: skip


@click.command(help=__doc__)
@click.option("--release", default="corefud", show_default=True, help="The name that it was given.")
@click.option("--out", type=click.Path(path_type=Path), required=True)
@flags.options
def main(release: str, out: Path, options: dict[str, str]) -> None:
    names = [name for name in corpora.names() if name.startswith(f"{release}-")] or [release]
    treebanks = {name: corefkit.read(f"{name}:train") for name in names}
    roots = {name: sum(len(d.tokens) for d in own) ** 0.5 for name, own in treebanks.items()}
    # Each is read in proportion to the root of its size, in an epoch as long as all of them.
    scale = sum(root**2 for root in roots.values()) / sum(roots.values())
    mix = " ".join(f"{name}:{scale / root:.3g}" for name, root in roots.items())
    splits = [corpora.hold_out(own, 0, 0.03) for own in treebanks.values()]
    train, held_out = ([d for split in splits for d in split[n]] for n in (0, 1))
    with terminal.reporting():
        if not (model := out / "model").exists():
            options = OPTIONS | {"mix": mix} | options
            corefkit.train("cluster-rank", train, dev=held_out, options=options).save(model)
        results = corefkit.bench(names, models=model, split="dev", out=out)
    click.echo(results[["corpus", "conll"]].to_string(index=False))


if __name__ == "__main__":
    main()
