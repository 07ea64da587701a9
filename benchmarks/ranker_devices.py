"""Train the ranker on a corpus on each device, and time it. Writes CSV to standard output.

    python -m benchmarks.ranker_devices --corpus litbank --device cuda --device cpu

Training starts from an empty feature cache, so it includes encoding. Prediction is of the dev
split, from tokens to entities. `agreement` is the CoNLL F1 between a model's predictions on the
device it was trained on and on the CPU. The test split is not read.
"""

import os
import tempfile
import time

import click

import corefkit
from benchmarks.measuring import print_csv


def measure(corpus: str, device: str, options: dict[str, str]) -> dict[str, object]:
    train, dev = corefkit.read(f"{corpus}:train"), corefkit.read(f"{corpus}:dev")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COREFKIT_CACHE"] = f"{folder}/cache"
        started = time.perf_counter()
        model = corefkit.train("cluster-rank", train, dev=dev, options=options, device=device)
        trained = time.perf_counter()
        response = model.predict(dev)
        predicted = time.perf_counter()
        model.save(f"{folder}/model")
        on_cpu = corefkit.load(f"{folder}/model", device="cpu").predict(dev)
    return {
        "corpus": corpus,
        "device": device,
        "train_seconds": round(trained - started),
        "words_per_second": round(sum(len(d.tokens) for d in dev) / (predicted - trained)),
        "dev_conll": round(corefkit.score(dev, response).conll, 4),
        "agreement": round(corefkit.score(response, on_cpu).conll, 4),
    }


@click.command(help=__doc__)
@click.option("--corpus", default="litbank", show_default=True)
@click.option("--device", "devices", multiple=True, default=["cpu"], show_default=True)
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE")
def main(corpus: str, devices: tuple[str, ...], settings: tuple[str, ...]) -> None:
    options = dict(setting.split("=", 1) for setting in settings)
    print_csv(measure(corpus, device, options) for device in devices)


if __name__ == "__main__":
    main()
