"""The share of short texts in which a model gets every labelled link right. Writes CSV.

    python -m benchmarks.link_cases en en-fast

`everyday.jsonl` has 100 texts from support, news, clinics and manuals. They are model-written and
model-labelled, without sight of any training data or model's answers, and are for testing only.
In each, a list under `same` must fall in one entity, and a pair under `apart` in two.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import corefkit
from benchmarks.measuring import print_csv
from corefkit import Document

_EVERYDAY = Path(__file__).with_name("everyday.jsonl")


def entity_at(document: Document, span: Sequence[int]) -> int | None:
    """That of the mention which fits the characters best, of those that cover half of them.

    Schemes differ on where a mention ends, so a longer one counts if no other fits better.
    """
    start, end = span
    fits = [
        (shared / (max(end, m.end_char) - min(start, m.start_char)), number)
        for number, entity in enumerate(document.entities)
        for m in entity
        if 2 * (shared := min(end, m.end_char) - max(start, m.start_char)) >= end - start
    ]
    return max(fits)[1] if fits else None


def verdicts(document: Document, case: dict[str, Any]) -> Iterator[bool]:
    for kind in "same", "apart":
        for spans in case[kind]:
            found = {entity_at(document, span) for span in spans}
            yield (len(found) == 1 and None not in found) == (kind == "same")


def measured(name: str, cases: Path = _EVERYDAY) -> dict[str, object]:
    model = corefkit.load(name)
    own = [
        each
        for each in map(json.loads, cases.read_text("utf-8").splitlines())
        if each.get("lang", "en") == model.language and (each["same"] or each["apart"])
    ]
    answers = model.predict([each["text"] for each in own])
    judged = [list(verdicts(*pair)) for pair in zip(answers, own, strict=True)]
    return {
        "model": name,
        "texts": len(judged),
        "texts_right": sum(map(all, judged)),
        "checks": sum(map(len, judged)),
        "checks_right": sum(map(sum, judged)),
    }


@click.command(help=__doc__)
@click.argument("models", nargs=-1, required=True)
@click.option("--cases", type=click.Path(exists=True, path_type=Path), default=_EVERYDAY)
def main(models: tuple[str, ...], cases: Path) -> None:
    print_csv(measured(name, cases) for name in models)


if __name__ == "__main__":
    main()
