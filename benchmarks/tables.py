"""Rewrite the generated parts of the manual, from `results/*.csv` and from the public code.

    python -m benchmarks.tables

A part lies between `<!-- generated: NAME ARGUMENTS -->` and `<!-- end -->`. NAME is a function
below that is marked `@part`.
"""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from statistics import mean, stdev

from benchmarks.api_reference import api_reference
from corefkit.scoring.pronouns import PRONOUN_TITLES, figure_text

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for place in ("README.md", "docs/*.md", "benchmarks/*.md", "corefkit/models/ready/*/*.md")
    for page in sorted(ROOT.glob(place))
]
PARTS: dict[str, Callable[..., str]] = {"api_reference": api_reference}
_MARKED = re.compile(r"^(<!-- generated: (.*?) -->\n).*?^(?=<!-- end -->)", re.M | re.S)

Row = dict[str, str]


def rewritten(text: str) -> str:
    def fresh(found: re.Match[str]) -> str:
        name, *arguments = found[2].split()
        return f"{found[1]}\n{PARTS[name](*arguments)}\n\n"

    return _MARKED.sub(fresh, text)


def part(function: Callable[..., str]) -> Callable[..., str]:
    PARTS[function.__name__] = function
    return function


def read(name: str, **where: str) -> list[Row]:
    with (ROOT / f"benchmarks/results/{name}.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if where.items() <= row.items()]


def one(name: str, **where: str) -> Row:
    if len(rows := read(name, **where)) != 1:
        raise LookupError(f"{name}.csv should have one row with {where}, and has {len(rows)}")
    return rows[0]


def distinct(rows: Iterable[Row], *columns: str) -> list[Row]:
    return list({tuple(r[c] for c in columns): {c: r[c] for c in columns} for r in rows}.values())


def figure(value: str | float, places: int = 1, scale: int = 1) -> str:
    """Halves round up, as they are written in the file. A blank stays blank."""
    if value == "":
        return ""
    return f"{(Decimal(str(value)) * scale).quantize(Decimal(10) ** -places, ROUND_HALF_UP):,}"


def percent(value: str | float, places: int = 1) -> str:
    return figure(value, places, 100)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """After the first `labels` columns, the rest are aligned as figures."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(row)} |".replace("|  ", "| ") for row in [header, rule, *rows])


# The ready models

_HEADLINES = {
    "GUM": ("gum", "conll"), "LitBank": ("litbank", "conll"), "OntoGUM": ("ontogum", "conll"),
    "GAP": ("gap", "gap_f1"), "WinoBias": ("winobias", "winobias_accuracy"),
    "Democrat": ("democrat", "conll"), "ANCOR": ("ancor", "conll"),
}  # fmt: skip
_MEASURES = PRONOUN_TITLES | {
    "conll_head": "CoNLL F1, head match and no singletons",
    "expletives": "Expletives, F1",
    "split_antecedents": "Split antecedents, strict F1",
    "split_lenient": "Split antecedents, lenient F1",
    "types": "Types of the mentions found, % right",
}


def _test_set(row: Row) -> str:
    return f"`{row['corpus']}`" + f", {row['input']}" * (row["input"] != "tokens")


@part
def ready_headlines() -> str:
    def line(model: str) -> list[str]:
        found = (
            read("ready", model=model, corpus=f"{c}:test", input="tokens", genre="all", measure=m)
            for c, m in _HEADLINES.values()
        )
        speeds = read("ranker_speed", system=model, texts="litbank:test")
        times = "".join(f"{figure(each['times_fcoref'])} ×" for each in speeds)
        return [f"`{model}`", *("".join(percent(r["value"]) for r in own) for own in found), times]

    models = (each["model"] for each in distinct(read("ready", measure="conll"), "model"))
    return table(["Model", *_HEADLINES, "Speed against F-coref"], map(line, models))


@part
def card(model: str) -> str:
    """CoNLL F1, with a column for each test set and a line for each genre."""
    rows = read("ready", model=model, measure="conll")
    sets = distinct([r for r in rows if r["genre"] == "all"], "corpus", "input", "documents")
    scores = {(row["genre"], _test_set(row)): row["value"] for row in rows}
    lines = [
        ["**All**" if genre == "all" else genre]
        + [percent(scores.get((genre, _test_set(each)), "")) for each in sets]
        for genre in dict.fromkeys(row["genre"] for row in rows)
    ]
    sizes = ["*Documents*", *(each["documents"] for each in sets)]
    return table(["Genre", *map(_test_set, sets)], [*lines, sizes])


@part
def card_languages(model: str) -> str:
    """A line for each test set, or for each of its genres where those are languages."""

    def line(row: Row) -> list[str]:
        same = {k: row[k] for k in ("model", "corpus", "genre")}
        others = read("ready", **same, input="zeros given"), read("ready", **same, measure=people)
        part = f"/{row['genre']}" * (row["genre"] != "all")
        scores = ("".join(percent(each["value"]) for each in own) for own in ([row], *others))
        return [f"`{row['corpus']}{part}`", row["documents"], *scores]

    divided, people = ("narc:test", "golem:test"), "conll_people"
    rows = read("ready", model=model, input="tokens", measure="conll_head")
    shown = (row for row in rows if (row["genre"] != "all") == (row["corpus"] in divided))
    header = ["Test set", "Documents", "CoNLL F1", "With zeros given", "People only"]
    return table(header, map(line, shown))


@part
def card_measures(model: str) -> str:
    rows = (
        [
            _test_set(row) + f", {row['genre']}" * (row["genre"] != "all"),
            _MEASURES[row["measure"]],
            figure_text(row["measure"], float(row["value"]), 1),
        ]
        for row in read("ready", model=model)
        if row["measure"] != "conll"
    )
    return table(["Test set", "Measure", "Score"], rows, 2)


@part
def speed() -> str:
    def cells(system: Row) -> Iterable[str]:
        for texts in "litbank:test", "gap:test":
            row = one("ranker_speed", texts=texts, **system)
            yield from (figure(row["words_per_second"], 0), figure(row["times_fcoref"]))

    systems = distinct(read("ranker_speed"), "system", "precision")
    columns = "LitBank, words a second", "Times F-coref", "GAP, words a second", "Times F-coref"
    lines = ([*system.values(), *cells(system)] for system in systems)
    return table(["System", "Precision", *columns], lines, 2)


@part
def replacements(least: str) -> str:
    def line(row: Row) -> list[str]:
        pronouns, replaced, right, unjudged = (int(row[column]) for column in list(row)[-4:])
        shares = replaced / pronouns, right / replaced, right / (replaced - unjudged)
        return [f"`{row['corpus']}`", row["least"], f"{pronouns:,}", *map(percent, shares)]

    header = "Corpus", "Least probability", "Pronouns", "Replaced, %", "Right, %", "Of those judged"
    return table(header, (line(r) for r in read("replacements") if r["least"] in ("0.0", least)))


@part
def book() -> str:
    row = one("ranker_books")
    return (
        f"A “book” of {figure(row['tokens'], 0)} tokens takes `en` {figure(row['seconds'], 0)} s, "
        f"and {row['peak_megabytes']} MB at its peak."
    )


@part
def book_costs() -> str:
    row = one("ranker_books")
    lost = float(row["test_apart_conll"]) - float(row["test_joined_conll"])
    return (
        f"The whole takes {figure(row['times_a_tenth'])} times as long as a tenth of it. "
        f"Joining the ten test documents costs {percent(lost)} CoNLL points."
    )


# Four benchmarks

_SYSTEMS = ["cluster-rank", "pairwise-lgbm", "pairwise-svm", "string-match", "singletons"]
_BENCHMARKS = {
    "ancor": "ANCOR",
    "arrau": "ARRAU's free parts, for CRAC 2018",
    "pd": "Phrase Detectives, trained on other corpora",
    "ontogum": "OntoGUM, for CoNLL-2012",
}


@part
def four_benchmarks(detail: str = "") -> str:
    def cell(**where: str) -> str:
        row = read("four-benchmarks", **where)[0]  # each fold has the pooled figures
        conll, low, high = (
            percent(row[n]) for n in ("system_score", "interval_low", "interval_high")
        )
        return f"{conll} ({low}–{high})" if detail else conll

    systems = _SYSTEMS if detail else _SYSTEMS[:-1]
    rows = (
        [
            f"`{each['corpus']}`" if detail else _BENCHMARKS[each["corpus"]],
            each["given"],
            *(cell(backend=system, **each) for system in systems),
        ]
        for each in distinct(read("four-benchmarks"), "corpus", "given")
    )
    return table(["Corpus", "Given", *(f"`{system}`" for system in systems)], rows, 2)


@part
def from_ready() -> str:
    def line(corpus: Row) -> list[str]:
        row = read("from-ready", **corpus)[0]  # each fold has the pooled figures
        figures = (percent(row[n]) for n in ("system_score", "interval_low", "interval_high"))
        return [f"`{row['corpus']}`", "{} ({}–{})".format(*figures)]

    return table(["Corpus", "CoNLL F1"], map(line, distinct(read("from-ready"), "corpus")))


# The ranker

_METRICS = {
    "CoNLL": "conll", "MUC": "muc_f1", "B³": "bcub_f1", "CEAF-e": "ceafe_f1",
    "BLANC": "blanc_f1", "No singletons": "conll_no_singletons",
}  # fmt: skip
_FROM_GUM = "{},epochs=8,init=models/gum".format
_FROM_PARSES = (
    "large,filtering=hybrid,epochs=8,batch_tokens=1024,learning_rate=0.0007,"
    "init=models/gum-as-arrau"
)
_ARRAU = {  # with the paper's three figures
    _FROM_GUM("non_referring=untyped"): ("Prefiltering", 77.2, 71.1, 75.5),
    _FROM_GUM("non_referring=untyped,filtering=hybrid"): ("Hybrid", 77.9, 71.7, 75.1),
    _FROM_GUM("filtering=hybrid"): ("Hybrid, with types", 77.2, 70.6, 76.3),
    _FROM_GUM("singletons=false,non_referring=none"): ("Learning neither", "", 70.3, ""),
    _FROM_PARSES: ("Hybrid with types, `large`, from parses", 77.2, 70.6, 76.3),
}


def _system(row: Row) -> str:
    preset = row["variant"]
    return f"`{row['backend']}{f' --preset {preset}' * (preset != 'default')}`"


def _scores(row: Row) -> list[str]:
    return [percent(row[column]) for column in _METRICS.values()]


@part
def ranker() -> str:
    runs = sorted(read("ranker", split="test"), key=lambda r: (r["corpus"], -float(r["conll"])))
    rows = (
        [
            *(f"`{r['corpus']}`", _system(r), *_scores(r), percent(r["mentions_f1"])),
            f"{figure(float(r['train_seconds']) / 60)} min",
        ]
        for r in runs
    )
    return table(["Corpus", "System", *_METRICS, "Mentions", "Training"], rows, 2)


@part
def arrau() -> str:
    rows = []
    for variant, (title, *papers) in _ARRAU.items():
        row = one("arrau_pooled", variant=variant)
        ours = row["conll"], row["conll_no_singletons"], row["non_referring_f1"]
        pairs = zip(ours, papers, strict=True)
        rows.append([title, *(own and f"{percent(own)} ({paper})" for own, paper in pairs)])
    return table(["", "CoNLL", "No singletons", "Non-referring F1"], rows)


@part
def non_referring() -> str:
    papers = {"expletive": 96.8, "predicate": 76.4, "quantifier": 64.9, "coordination": 79.7}
    papers |= {"idiom": 64.8}
    rows = []
    for kind in [*papers, "incomplete", "unknown"]:
        found = [one("non_referring", type=kind, variant=each) for each in _ARRAU]
        prefilter, hybrid, typed, _, parsed = found
        recalls = (each["recall_as_any_type"] for each in (prefilter, hybrid))
        ours = map(percent, [*recalls, typed["f1"], parsed["f1"]])
        rows.append([kind, typed["mentions"], *ours, str(papers.get(kind, ""))])
    systems = "Prefiltering, recall", "Hybrid, recall", "Hybrid with types, F1", "From parses, F1"
    return table(["Type", "Mentions", *systems, "The paper's F1"], rows)


@part
def ablations() -> str:
    def seeds(corpus: str, variant: str) -> list[float]:
        return [float(row["conll"]) for row in read("ablations", corpus=corpus, variant=variant)]

    rows = []
    for corpus, title, variant, paper in [
        ("gum", "The default model", "default", ""),
        ("gum", "With history", "history=true", "+1.0"),
        ("gum", "No position in the cluster", "position_feature=false", "-0.7"),
        ("gum", "No cluster size", "size_feature=false", "-0.4"),
        ("gum", "No comparison with members", "member_feature=false", ""),
        ("gum", "System clusters", "clusters=system", "-0.6"),
        ("litbank", "The default model", "default", ""),
        ("litbank", "With history", "history=true", "+1.0"),
    ]:
        own = seeds(corpus, variant)
        change = f"{100 * (mean(own) - mean(seeds(corpus, 'default'))):+.1f}"
        scores = ", ".join(map(percent, own))
        rows.append([f"`{corpus}`", title, scores, change * (variant != "default"), paper])
    return table(["Corpus", "", "CoNLL, by seed", "Change", "The paper's"], rows, 2)


@part
def attention() -> str:
    rows = (
        [size, *(figure(one("attention", size=size)[place], 2) for place in "12345"), paper]
        for size, paper in {"2": "0.55", "3": "0.38", "4": "0.29", "5": "0.24"}.items()
    )
    return table(["Size", "1st", "2nd", "3rd", "4th", "5th", "The paper's 1st"], rows)


# The pair models

_ALL_GIVEN = "mentions,attributes,new"
_CROC_TEST = {"corpus": "ancor", "split": "test"}


@part
def pairs(variant: str) -> str:
    runs = read("croc", variant=variant, given=_ALL_GIVEN, **_CROC_TEST)
    runs.sort(key=lambda row: -float(row["conll"]))
    return table(["System", *_METRICS], ([_system(row), *_scores(row)] for row in runs))


def _croc_dev(backend: str, **options: str) -> list[float]:
    """For each seed. The options that the preset has anyway are not in a run's variant."""
    changes = [f"{k}={v}" for k, v in options.items() if v not in ("all", "small", "0")]
    runs = read("croc", split="dev", backend=backend, variant=",".join(["croc", *changes]))
    return [float(row["conll"]) for row in runs]


@part
def croc_study() -> str:
    def cell(backend: str, features: str) -> str:
        runs = (_croc_dev(backend, features=features, training_set=each) for each in sizes)
        return " / ".join(percent(seeds[0]) for seeds in runs)

    sizes, backends = ("small", "medium", "big"), ("pairwise-svm", "pairwise-tree", "pairwise-nb")
    rows = (
        [f"`{features}`", *(cell(backend, features) for backend in backends)]
        for features in ("all", "non-oral", "relational")
    )
    return table(["Features", "SVM", "Tree", "Naive Bayes"], rows)


@part
def oral_features() -> str:
    def cell(features: str, threshold: str) -> str:
        seeds = _croc_dev("pairwise-svm", features=features, threshold=threshold)
        return f"{percent(mean(seeds))} ± {percent(stdev(seeds))}"

    rows = ([f"`{each}`", cell(each, "0"), cell(each, "auto")] for each in ("all", "non-oral"))
    return table(["Features", "The SVM's own threshold", "Tuned"], rows)


@part
def new_flag() -> str:
    rows = []
    for without in read("croc", given="mentions,attributes", **_CROC_TEST):
        system = {column: without[column] for column in ("backend", "variant")}
        both = one("croc", given=_ALL_GIVEN, **system, **_CROC_TEST), without
        cells = (f"{percent(r['conll'])} ({percent(r['conll_no_singletons'])})" for r in both)
        rows.append([_system(without), *cells])
    return table(["System", f"`--given {_ALL_GIVEN}`", "`mentions,attributes`"], rows)


@part
def sub_corpora() -> str:
    tests = "ancor/ESLO", "ancor/OTG", "ancor/UBS"
    rows = (
        [title, *(percent(one("croc", corpus=t, train_corpus=train)["conll"]) for t in tests)]
        for title, train in {"ESLO and OTG": "ancor", "ESLO": tests[0], "OTG": tests[1]}.items()
    )
    header = "Trained on", "ESLO (interviews)", "OTG (tourist office)", "UBS (switchboard)"
    return table(header, rows)


@part
def syntax() -> str:
    rows = (
        [f"`{r['given']}`", percent(r["conll"]), percent(r["mentions_f1"])] for r in read("syntax")
    )
    return table(["`--given`", "CoNLL F1", "Mentions' F1"], rows)


# Timings


@part
def precision() -> str:
    corpora = "gum", "litbank", "gap"
    rows = (
        [f"`{row['model']}`", row["way"], *(percent(row[each], 2) for each in corpora)]
        for row in read("ranker_precision")
    )
    return table(["Model", "Way", *(f"`{each}:dev`" for each in corpora)], rows, 2)


@part
def as_written(name: str, labels: str = "1") -> str:
    """A results file as it stands, under its own column names."""
    rows = read(name)
    header = [column.replace("_", " ").capitalize() for column in rows[0]]
    return table(header, (list(row.values()) for row in rows), int(labels))


def main() -> None:
    for page in PAGES:
        if (new := rewritten(old := page.read_text("utf-8"))) != old:
            page.write_text(new, "utf-8")
            print(f"Rewrote {page.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
