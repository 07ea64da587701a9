"""Non-referring scores by type, for each system in a report, with its folds taken as one. CSV.

    python pipelines/non_referring.py reports/arrau

A system that gives no types has a recall for each, but no F1.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

import corefkit
from corefkit import Document


def by_type(key: list[Document], response: list[Document]) -> Iterator[dict[str, object]]:
    typed = corefkit.score(key, response).non_referring_by_type
    for kind in sorted({m.non_referring_type for document in key for m in document.non_referring}):
        only = [
            replace(d, non_referring=[m for m in d.non_referring if m.non_referring_type == kind])
            for d in key
        ]
        yield {
            "type": kind,
            "mentions": sum(len(document.non_referring) for document in only),
            "recall_as_any_type": corefkit.score(only, response).metrics["non_referring"].recall,
            "f1": typed[kind].f1 if kind in typed else None,
        }


def main(report: str) -> None:
    runs, rows = pd.read_csv(Path(report, "results.csv")).query("status == 'ok'"), []
    for (corpus, split, variant), folds in runs.groupby(["corpus", "split", "variant"]):
        key = [d for fold in folds.fold for d in corefkit.read(f"{corpus}:{split}@{fold}")]
        files = (Path(report, "runs", run, "predictions.jsonl") for run in folds.run)
        response = [document for file in files for document in corefkit.read(file)]
        rows += [{"split": split, "variant": variant, **row} for row in by_type(key, response)]
    pd.DataFrame(rows).round(4).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
