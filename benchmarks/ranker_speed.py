"""Time trained rankers beside F-coref on `litbank:test`, from raw text to entities. Prints CSV.

    python -m benchmarks.ranker_speed default=models/default fast=models/fast

The systems take turns, and each one's time is its mean over the rounds. Loading is left out.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import torch

import corefkit
from benchmarks import fcoref
from benchmarks.measuring import print_csv, seconds
from corefkit.backends.ranker.network.encoder import Encoder
from corefkit.backends.ranker.network.head import Head
from corefkit.models import trained
from corefkit.text import tokeniser

STAGES = {
    "encoder": (Encoder, "encode"),  # from words, through subwords, to a vector for each word
    "tokenising": (trained, "from_text"),
    "spans": (Head, "score_all"),
}


def watch_stages(spent: Counter[str], device: str) -> None:
    def watched(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            started, result = time.perf_counter(), function(*arguments)
            result = list(result) if isinstance(result, Iterator) else result
            if device != "cpu":
                torch.accelerator.synchronize()
            spent[stage] += time.perf_counter() - started
            return result

        return run

    for stage, (owner, name) in STAGES.items():
        setattr(owner, name, watched(stage, getattr(owner, name)))


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True, metavar="NAME=FOLDER...")
@click.option("--device", default="cpu", show_default=True)
@click.option("--rounds", default=3, show_default=True)
def main(models: tuple[str, ...], device: str, rounds: int) -> None:
    documents = corefkit.read("litbank:test")
    texts = [" ".join(document.tokens) for document in documents]
    systems = {"F-coref": fcoref.network(documents, device)}
    precisions = {"F-coref": "float32"}
    for name, folder in (each.split("=", 1) for each in models):
        model = corefkit.load(folder, device=device)
        model.predict(texts[0])
        systems[name] = partial(model.predict, texts)
        precisions[name] = model._model.encoder.spec.precision
    watch_stages(stages := Counter[str](), device)
    spent = {name: Counter[str]() for name in systems}
    for _ in range(rounds):
        for name, run in systems.items():
            stages.clear()
            tokeniser._token_lengths.cache_clear()
            spent[name]["all"] += seconds(run)
            spent[name] += stages
    words, peer = rounds * sum(len(d.tokens) for d in documents), spent["F-coref"]["all"]
    print_csv(
        {
            "system": name,
            "precision": precisions[name],
            "words_per_second": round(words / own["all"]),
            "times_fcoref": round(peer / own["all"], 2),
            "without_encoder_times_fcoref": round(peer / (own["all"] - own["encoder"]), 2),
            **{f"{stage}_share": round(own[stage] / own["all"], 3) for stage in STAGES},
        }
        for name, own in spent.items()
    )


if __name__ == "__main__":
    main()
