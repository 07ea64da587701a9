"""Time `corefkit predict` on one sentence, beside importing torch. Prints CSV.

    python -m benchmarks.start_up en fr

Each is a new process. They take turns, and the median counts.
The first round compiles, and is left out.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measuring import print_csv, timed

_ROUNDS = 7
_FRENCH, _ENGLISH = "Marie a dit qu'elle partirait peut-être.", "Ann told Bo that she'd call him."


def main(*models: str) -> None:
    commands = {'python -c "import torch"': [sys.executable, "-c", "import torch"]}
    with tempfile.TemporaryDirectory() as folder:
        for model in models:
            (path := Path(folder, f"{model}.txt")).write_text(
                _FRENCH if model == "fr" else _ENGLISH, "utf-8"
            )
            line = [sys.executable, "-m", "corefkit", "predict", str(path), "--model", model]
            commands[f"corefkit predict --model {model}"] = line
        _, *rounds = ([*map(timed, commands.values())] for _ in range(_ROUNDS + 1))
    print_csv(
        {
            "command": name,
            "seconds": round(median(each.seconds for each in timings), 2),
            "peak_megabytes": round(median(each.peak_megabytes for each in timings)),
        }
        for name, *timings in zip(commands, *rounds, strict=True)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
