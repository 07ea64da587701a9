"""Time rankers beside F-coref, from raw text to entities. Prints CSV.

    python -m benchmarks.ranker_speed en en-fast

The texts are LitBank's ten test documents, and GAP's first 200 short ones. The systems take turns,
and each one's time is its mean over the rounds. Loading and compiling are left out.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import click

import corefkit
from benchmarks import fcoref, int8
from benchmarks.measuring import print_csv, seconds
from corefkit.backends.ranker.network.devices import has_bfloat16
from corefkit.text import tokeniser

_TEXTS = {"litbank:test": 10, "gap:test": 200}


def processor(device: str) -> str:
    """A CPU goes by the best that it has for matrix products."""
    if device != "cpu":
        return device
    if has_bfloat16(device):
        return "bfloat16"
    return "VNNI" if int8.has_vnni() else "neither"


def rows(models: tuple[str, ...], corpus: str, device: str, rounds: int) -> Iterator[dict]:
    documents = corefkit.read(corpus)[: _TEXTS[corpus]]
    texts = [document.text or " ".join(document.tokens) for document in documents]
    precisions = ["float32", *["int8"] * (device == "cpu")]
    systems = {("F-coref", each): fcoref.network(texts, device, each) for each in precisions}
    for name in models:
        model = corefkit.load(name, device=device)
        model.predict(texts[0])
        systems[name, model._model.encoder_spec.precision] = partial(model.predict, texts)
    for run in systems.values() if device != "cpu" else ():
        run()  # a GPU loads each kernel when it is first used
    spent = Counter[tuple[str, str]]()
    for _ in range(rounds):
        for system, run in systems.items():
            tokeniser._token_lengths.cache_clear()
            spent[system] += seconds(run)
    words = rounds * sum(len(document.tokens) for document in documents)
    for (name, precision), own in spent.items():
        yield {
            "processor": processor(device),
            "texts": corpus,
            "system": name,
            "precision": precision,
            "words_per_second": round(words / own),
            "times_fcoref": round(spent["F-coref", "float32"] / own, 2),
        }


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True)
@click.option("--device", default="cpu", show_default=True)
@click.option("--rounds", default=3, show_default=True)
def main(models: tuple[str, ...], device: str, rounds: int) -> None:
    print_csv(row for corpus in _TEXTS for row in rows(models, corpus, device, rounds))


if __name__ == "__main__":
    main()
