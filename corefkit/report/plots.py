"""A comparison's plots. Shapes and hatching tell things apart, so that colour need not."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from corefkit.report.comparison import Comparison, System
from corefkit.scoring.mistakes import KINDS, TITLES
from corefkit.scoring.significance import CONLL

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555555", "#e69f00")
_MARKERS, _HATCHES = "osD^vP", ("", "////", "....", "xxxx", "\\\\\\\\", "++")
_MOST_SYSTEMS, _MOST_ROWS = len(_COLOURS), 12


class Plot(NamedTuple):
    name: str
    caption: str
    svg: bytes
    pdf: bytes


def plots(comparison: Comparison) -> list[Plot]:
    systems, measure = comparison.systems, comparison.measure
    learned = [s for s in systems if not s.is_baseline] or systems if measure is CONLL else []
    timed = [s for s in systems if s.figure("words_per_second")]
    curves = [s for s in systems if s.runs[0].curve]
    tuned_on = ", ".join(dict.fromkeys(s.runs[0].row["train_corpus"] for s in curves))
    epochs = f"Score on the dev data of {tuned_on} after each epoch, in the first fold and seed."
    wanted = [
        ("scores", f"{measure.title}, with its 95% interval.", _scores, systems),
        ("speed", "Accuracy against speed in prediction.", _speed, timed * (len(timed) > 1)),
        ("mistakes", "What mending each kind of mistake would give.", _mistakes, learned),
        ("training", epochs, _training, curves),
    ]
    drawn = []
    for name, caption, draw, candidates in wanted:
        shown = candidates[:_MOST_ROWS] if draw is _scores else _by_name(candidates)
        if len(shown) < len(candidates):
            caption += f" Only the best {len(shown)} of {len(candidates)} systems are drawn."
        if shown:
            drawn.append(Plot(name, caption, *_drawn(draw, shown)))
    return drawn


def _by_name(systems: Sequence[System]) -> list[System]:
    """Sort the best systems by name, so that each keeps its colour from corpus to corpus."""
    return sorted(systems[:_MOST_SYSTEMS], key=lambda system: (system.is_baseline, system.label))


def _drawn(
    draw: Callable[[Axes, Sequence[System]], None], systems: Sequence[System]
) -> tuple[bytes, bytes]:
    svg, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        matplotlib.rcdefaults()
        # Names are text, never formulas. Publishers refuse the default type of font.
        matplotlib.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42})
        matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "corefkit"})
        figure = Figure((5.4, 3.6), layout="constrained")
        axes = figure.add_subplot(axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, systems)
        if axes.get_legend_handles_labels()[0]:
            columns = 1 if max(len(system.label) for system in systems) > 24 else 2
            figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return svg.getvalue(), pdf.getvalue()


def _name(system: System, width: int = 70) -> str:
    return " " + textwrap.fill(system.label, width, max_lines=2, placeholder="…")  # "_x" is hidden


def _scores(axes: Axes, systems: Sequence[System]) -> None:
    for row, system in enumerate(systems):
        colour = "#777777" if system.is_baseline else _COLOURS[0]
        axes.plot(100 * np.array(system.interval), [row, row], color=colour, linewidth=2)
        axes.plot(100 * system.score, row, "s" if system.is_baseline else "o", color=colour)
        place = 100 * system.interval.high, row
        axes.annotate(
            f"{100 * system.score:.1f}", place, (7, 0), textcoords="offset points", va="center"
        )
    axes.set_yticks(range(len(systems)), [_name(system, 32) for system in systems], fontsize=9)
    axes.margins(x=0.15)
    axes.set(xlabel=systems[0].measure.title, ylim=(len(systems) - 0.5, -0.5))
    axes.grid(axis="x", color="#e5e5e5")


def _speed(axes: Axes, systems: Sequence[System]) -> None:
    speeds = [system.figure("words_per_second") or 1 for system in systems]
    for system, speed, marker, colour in zip(systems, speeds, _MARKERS, _COLOURS, strict=False):
        axes.plot(speed, 100 * system.score, marker, color=colour, ms=8, label=_name(system))
    limits = 10 ** np.floor(np.log10(0.9 * min(speeds))), 10 ** np.ceil(np.log10(1.1 * max(speeds)))
    axes.set(xscale="log", xlim=limits, xlabel="Words a second", ylabel=systems[0].measure.title)
    axes.margins(y=0.1)
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.grid(color="#e5e5e5")


def _mistakes(axes: Axes, systems: Sequence[System]) -> None:
    height = 0.8 / len(systems)
    for number, system in enumerate(systems):
        axes.barh(
            np.arange(len(KINDS)) - 0.4 + (number + 0.5) * height,
            [100 * system.gain(kind) for kind in KINDS],
            height,
            color=_COLOURS[number],
            hatch=_HATCHES[number],
            edgecolor="white",
            label=_name(system),
        )
    axes.set_yticks(range(len(KINDS)), [TITLES[kind] for kind in KINDS])
    axes.set(xlabel="CoNLL points", ylim=(len(KINDS) - 0.5, -0.5))
    axes.grid(axis="x", color="#e5e5e5")


def _training(axes: Axes, systems: Sequence[System]) -> None:
    for system, marker, colour in zip(systems, _MARKERS, _COLOURS, strict=False):
        curve = 100 * np.array(system.runs[0].curve)
        axes.plot(
            range(1, len(curve) + 1), curve, marker=marker, ms=4, color=colour, label=_name(system)
        )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Epoch", ylabel="Dev CoNLL F1")
    axes.grid(color="#e5e5e5")
