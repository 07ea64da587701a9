import gc
import json
from collections.abc import Iterable
from typing import get_args

import click

from corefkit import corpora, scoring
from corefkit.cli import flags, terminal
from corefkit.errors import CorefkitError, warn
from corefkit.formats import ReadOptions
from corefkit.scoring import METRIC_TITLES, Match, Scores, Singletons, significance
from corefkit.scoring.pronouns import PRONOUN_TITLES, figure_text
from corefkit.scoring.significance import CONLL, Difference, Interval, Measure, p_text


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
    "--split-antecedents", is_flag=True,
    help="Count them in every metric, as the Universal Anaphora scorer does.",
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
    split_antecedents: bool,
    as_json: bool,
    reading: ReadOptions,
) -> None:
    """Score responses against a gold key.

    Each is a file, a folder, a zip, - for standard input, or NAME[:SPLIT], in any format. Several
    responses are also tested against each other.
    """
    gc.disable()  # documents hold no cycles, and looking for them takes a twentieth of the time
    click.get_current_context().call_on_close(gc.enable)
    gold = corpora.read(key, reading)
    if not any(document.entities or document.non_referring for document in gold):
        raise CorefkitError(f"the key {key} has no mentions.\nGive the gold annotation first.")
    answers = (corpora.read(each, reading._replace(response=True)) for each in responses)
    scored = [
        scoring.score(gold, answer, singletons, match, split_antecedents=split_antecedents)
        for answer in answers
    ]
    (measure, *_), counts = zip(*map(scoring.ranking, scored), strict=True)
    compared = significance.differences(counts, measure)
    for number, (response, scores) in enumerate(zip(responses, scored, strict=True)):
        interval = significance.interval(counts[number], measure=measure)
        if as_json:
            own = [
                _against(number, each, responses, measure)
                for each in compared
                if number in each[:2]
            ]
            extras = {
                "response": response,
                f"{measure.name}_interval": interval,
                "differences": own,
            }
            click.echo(json.dumps(scores.to_dict() | extras))
        else:
            _show(response, scores, measure, interval if len(gold) > 1 else None)
    if compared and (caution := significance.caution(len(gold), len(responses))):
        warn(caution)
    if compared and not as_json:
        rows = [
            [responses[a], responses[b], f"{100 * gap:+.2f}", p_text(p), p_text(adjusted)]
            for a, b, gap, p, adjusted in compared
        ]
        terminal.show_table(["Response", "Against", measure.title, "p", "Corrected p"], rows, 2)


def _against(
    number: int, difference: Difference, responses: tuple[str, ...], measure: Measure
) -> dict[str, object]:
    first, second, gap, p, adjusted = difference
    other, gap = (second, gap) if number == first else (first, -gap)
    return {"response": responses[other], measure.name: gap, "p": p, "adjusted_p": adjusted}


def _show(response: str, scores: Scores, measure: Measure, interval: Interval | None) -> None:
    if measure is CONLL:
        _show_metrics(response, scores)
    if splits := scores.split_antecedents.items():
        rows = [_row(METRIC_TITLES.get(name, name.title()), metric) for name, metric in splits]
        terminal.show_table(["Split antecedents", "Recall", "Precision", "F1"], rows)
    if pronouns := scores.pronouns.items():
        rows = [[PRONOUN_TITLES[name], figure_text(name, value, 2)] for name, value in pronouns]
        terminal.show_table([response, "Score"], rows)
    if interval:
        low, high = (f"{100 * edge:.2f}" for edge in interval)
        terminal.show(f"{measure.title}'s 95% interval: {low} to {high}")
    terminal.show(scores.signature, "")


def _show_metrics(response: str, scores: Scores) -> None:
    rows = [
        _row(METRIC_TITLES[name], metric)
        for name, metric in scores.metrics.items()
        if name != "non_referring" or scores.weighted is not None
    ]
    rows += (_row(f"  {kind}", metric) for kind, metric in scores.non_referring_by_type.items())
    for title, value in ("CoNLL", scores.conll), ("Weighted", scores.weighted):
        if value is not None:
            rows.append([title, "", "", f"{100 * value:.2f}"])
    terminal.show_table([response, "Recall", "Precision", "F1"], rows)


def _row(title: str, fractions: Iterable[float]) -> list[str]:
    return [title, *(f"{100 * value:.2f}" for value in fractions)]
