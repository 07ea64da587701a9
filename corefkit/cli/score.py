import json
from typing import get_args

import click

from corefkit import corpora, scoring
from corefkit.cli import flags, terminal
from corefkit.errors import CorefkitError
from corefkit.formats import ReadOptions
from corefkit.scoring import METRIC_TITLES, Match, Scores, Singletons


@click.command()
@click.argument("key")
@click.argument("responses", nargs=-1, required=True, metavar="RESPONSE...")
@click.option(
    "--singletons", type=click.Choice(get_args(Singletons)), default="keep", show_default=True,
    help="Whether entities of one mention count.",
)  # fmt: skip
@click.option(
    "--match", type=click.Choice(get_args(Match)), default="exact", show_default=True,
    help="When two mentions are the same.",
)  # fmt: skip
@click.option(
    "--json", "as_json", is_flag=True, help="A line of JSON for each response, in fractions."
)
@flags.reading
def score(
    key: str,
    responses: tuple[str, ...],
    singletons: Singletons,
    match: Match,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Score responses against a gold key.

    Each is a file, a folder, a zip, - for standard input, or NAME[:SPLIT], in any format.
    """
    gold = corpora.read(key, reading)
    if not any(document.entities or document.non_referring for document in gold):
        raise CorefkitError(f"the key {key} has no mentions.\nGive the gold annotation first.")
    scored = [
        scoring.score(gold, corpora.read(each, reading._replace(response=True)), singletons, match)
        for each in responses
    ]
    for response, scores in zip(responses, scored, strict=True):
        if as_json:
            click.echo(json.dumps(scores.to_dict() | {"response": response}))
        else:
            _show(response, scores)


def _show(response: str, scores: Scores) -> None:
    rows = [
        [METRIC_TITLES[name], *(f"{100 * value:.2f}" for value in metric)]
        for name, metric in scores.metrics.items()
        if name != "non_referring" or scores.weighted is not None
    ]
    for kind, metric in scores.non_referring_by_type.items():
        rows.append([f"  {kind}", *(f"{100 * value:.2f}" for value in metric)])
    for title, value in ("CoNLL", scores.conll), ("Weighted", scores.weighted):
        if value is not None:
            rows.append([title, "", "", f"{100 * value:.2f}"])
    terminal.show_table([response, "Recall", "Precision", "F1"], rows)
    terminal.show(scores.signature, "")
