"""Draw keys and damaged responses, and record what the official scorers print for them.

    python -m tests.scoring.make_cases scorer.pl corefud-scorer.py ua-scorer.py arrau-scorer.py

Those are the CoNLL-2012 reference scorer, the CorefUD scorer, Universal Anaphora 1.0 and coval's
CRAC 2018 scorer. Every figure in `cases/expected.jsonl` is theirs, in percent to two places.
"""

import json
import random
import re
import subprocess
import sys
import warnings
from itertools import product
from pathlib import Path

import corefkit
from corefkit import Document, Mention, Span
from corefkit.document import EmptyNode, NodeId, Word

CASES = Path(__file__).parent / "cases"
SEEDS, SENTENCE, SENTENCES = 10, 10, 3
_METRICS = ["muc", "bcub", "ceafe", "ceafm", "blanc", "lea"]
# Under MIN, version 1.0 loses some matched mentions in B³ and LEA. Version 2.0 lies beside the
# CorefUD scorer, and its own command stops before it scores.
_UNIVERSAL_2 = (
    "import sys; sys.path.insert(0, {!r}); scorer = __import__('ua-scorer');"
    "scorer.process_arguments(flags := scorer.parse_arguments()); scorer.evaluate(flags)"
)


def mention(draws, start, end, head=None):
    head = draws.randrange(start, end) if head is None else head
    return Mention((Span(start, end),), head=head, minimal=(Span(head, head + 1),))


def fits(new, others, *, same_heads):
    """It crosses and repeats nothing. Scorers differ where a minimal span fits two mentions."""
    for other in others:
        (a, b), (c, d) = sorted([new.hull, other.hull])
        if (a, b) == (c, d) or a < c < b < d or (c < b and not same_heads):
            return False
    return True


def pair(draws, name, format):
    """A key, and a response with every kind of mistake. Label -1 is non-referring."""
    nested, key, response = format in ("conll", "conllu"), {}, {}
    labels = range(0 if nested else -1, 6)

    def add(side, new, label):
        if fits(new, side, same_heads=nested):
            side[new] = label

    def drawn():
        start = draws.randrange(SENTENCE * SENTENCES)
        limit = (start // SENTENCE + 1) * SENTENCE
        return mention(draws, start, min(limit, start + draws.choice([1, 1, 2, 3, 4])))

    for _ in range(20):
        add(key, drawn(), draws.choice(labels))
    for gold, label in key.items():
        shorter = mention(draws, gold.head, gold.end, gold.head)
        answer = draws.choice([gold, gold, gold, shorter, mention(draws, *gold.hull), drawn()])
        add(response, answer, label if draws.random() < 0.7 else draws.choice([*labels, 7, 8]))
    return [document(draws, name, side, zeros=format == "conllu") for side in (key, response)]


def document(draws, name, labelled, *, zeros):
    nodes = []
    for number in range(SENTENCES * zeros):
        node = NodeId((number + 1) * SENTENCE, number, 1)
        nodes.append(EmptyNode(node, word=Word(deps=draws.choice(["1:nsubj", "1:obj", "2:obj"]))))
        labelled[Mention((), (node,), head=node)] = draws.randrange(3)
    return Document(
        name,
        ["w"] * SENTENCE * SENTENCES,
        [Span(n * SENTENCE, (n + 1) * SENTENCE) for n in range(SENTENCES)],
        [[m for m in labelled if labelled[m] == label] for label in range(9)],
        [Mention(m.spans, (), m.head, m.minimal, "expletive") for m in labelled if labelled[m] < 0],
        syntax=[Word(head=n - 1 if n % SENTENCE else -1) for n in range(SENTENCE * SENTENCES)],
        empty_nodes=nodes,
    )


def printed(*command):
    output = subprocess.run(command, cwd=CASES, capture_output=True, text=True, check=True).stdout
    figures = r"Recall:.*?([\d.]+)%?\s+Precision:.*?([\d.]+)%?\s+F1: ([\d.]+)"
    found = re.findall(rf"^([\w-]+).*\n{figures}", output, re.MULTILINE)
    found += re.findall(rf"METRIC (\w+):.*?^(?:Coreference|BLANC): {figures}", output, re.M | re.S)
    names = {"Non-referring": "non_referring"} | {name: name for name in _METRICS}
    return {names[name]: list(map(float, rest)) for name, *rest in found if name in names}


def official(scorers, format, files):
    """Each setting that the format's scorer has, with its figures."""
    perl, corefud, universal, crac = scorers
    if format == "conll":
        yield "exact", "keep", printed("perl", perl, "all", *files, "none")
    elif format == "conllu":
        for match, singletons in product(["exact", "partial", "head"], ["keep", "drop"]):
            flags = ["-a", match, *["-s"] * (singletons == "keep"), "-m", *_METRICS]
            yield match, singletons, printed(sys.executable, corefud, *files, *flags)
    else:
        for match, singletons in product(["exact", "min"], ["keep", "drop"]):
            flags = ["MIN"] * (match == "min") + ["remove_singletons"] * (singletons == "drop")
            command = [
                crac if format == "crac" else universal,
                *files,
                "keep_non_referring",
                *flags,
            ]
            if (format, match) == ("conllua", "min"):
                flags = ["-a", "partial-corefud", *["-s"] * (singletons == "keep"), "-m", *_METRICS]
                command = ["-c", _UNIVERSAL_2.format(str(corefud.parent)), *files, *flags]
            yield match, singletons, printed(sys.executable, *command)


def main(*scorers):
    warnings.simplefilter("ignore", corefkit.CorefkitWarning)  # of what each format cannot hold
    scorers, lines = [Path(path).resolve() for path in scorers], []
    for seed, format in product(range(SEEDS), ["conll", "conllu", "conllua", "crac"]):
        draws = random.Random(f"{format} {seed}")
        sides = zip(*(pair(draws, f"d{n}", format) for n in range(1 + seed % 2)), strict=True)
        files = [f"{format}/{seed}-{side}" for side in ("key", "response")]
        for documents, file in zip(sides, files, strict=True):
            corefkit.write(documents, CASES / file, format=format, force=True)
        for match, singletons, metrics in official(scorers, format, files):
            setting = {"format": format, "match": match, "singletons": singletons}
            lines.append(json.dumps({"files": files, **setting, "metrics": metrics}) + "\n")
    (CASES / "expected.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
