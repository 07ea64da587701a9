"""What a comparison shows, in a few plain sentences."""

from corefkit.report.comparison import Comparison
from corefkit.report.tables import is_tie, percent
from corefkit.scoring.mistakes import KINDS, TITLES
from corefkit.scoring.significance import CONLL, LEVEL, p_text


def subject(comparison: Comparison) -> str:
    row = comparison.setting
    given = "from text" if row["given"] == "text" else f"given {row['given']}"
    return f"{row['corpus']}{' (dev)' * (row['split'] == 'dev')}, {given}"


def answer(comparison: Comparison) -> str:
    if not comparison.systems:
        return "No run finished."
    best, *others = comparison.systems
    low, high = map(percent, best.interval)
    score = f"{percent(best.score)} {best.measure.title} (95% interval {low} to {high})"
    if tied := [each.label for each in others if is_tie(best, each)]:
        names = f"{', '.join([best.label, *tied[:-1]])} and {tied[-1]}"
        return f"{names} tie, at {percent(best.score)} {best.measure.title}."
    sentences = [f"{best.label} scores{' best, at' * bool(others)} {score}."]
    if others:
        gap, rival = comparison.differences[0, 1], others[0]
        verdict = "more than noise" if gap.adjusted_p < LEVEL else "which may be noise"
        p = p_text(gap.adjusted_p)
        sentences.append(
            f"It is {percent(best.score - rival.score)} points above {rival.label}, {verdict} "
            f"(p {p.replace('<', '< ') if '<' in p else f'= {p}'})."
        )
    if best.measure is CONLL and best.gain(costliest := max(KINDS, key=best.gain)) >= 0.0005:
        gain = percent(best.gain(costliest))
        sentences.append(f"{TITLES[costliest]} cost it most: {gain} points.")
    return " ".join(sentences)
