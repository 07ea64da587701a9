"""The time of training on a fifth of `gum:train`, with the encoder's output cached. Prints CSV.

    python -m benchmarks.ranker_steps

It is the command's own time for its second and third epochs: on oracle clusters, on the system's
own, and on oracle clusters beside another process that keeps every core busy with torch.
"""

import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import corefkit
from benchmarks.measuring import print_csv

BUSY = "import torch\nx = torch.rand(500, 500)\nwhile True: x @ x"


def epoch_seconds(folder: str, clusters: str) -> float:
    words = f"-m corefkit train --backend cluster-rank --set epochs=3 --set clusters={clusters}"
    paths = [f"{folder}/train.jsonl", "--dev", f"{folder}/dev.jsonl", "--out", f"{folder}/model"]
    command = [sys.executable, *words.split(), *paths, "--device", "cpu", "--force"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return sum(map(float, re.findall(r"Epoch [23]/.* (\d+) s", log))) / 2


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        corefkit.write(corefkit.read("gum:train")[::5], f"{folder}/train.jsonl")
        corefkit.write(corefkit.read("gum:dev")[:1], f"{folder}/dev.jsonl")
        for clusters, is_busy in ("oracle", False), ("system", False), ("oracle", True):
            with ExitStack() as stack:
                if is_busy:
                    stack.callback(subprocess.Popen([sys.executable, "-c", BUSY]).kill)
                elapsed = epoch_seconds(folder, clusters)
            rows.append({"clusters": clusters, "beside_busy_process": is_busy, "seconds": elapsed})
    print_csv(row | {"ratio": round(row["seconds"] / rows[0]["seconds"], 2)} for row in rows)


if __name__ == "__main__":
    main()
