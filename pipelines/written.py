r"""Short everyday texts for training, in `texts/`. They are model-written and model-labelled.

A line is a text, with `\n` for a line break. `[1 she]` is a mention of entity 1, and `[- it]` is
non-referring. Pronouns are marked, and whatever is mentioned twice. Other singletons are not.
At the end, `{3=1+2}` says that entity 3 is entities 1 and 2 together.
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from corefkit import Document, Entity, Mention, Span, SplitAntecedent
from corefkit.document import Unmarked
from corefkit.document.links import nearest
from corefkit.document.mentions import text_order
from corefkit.text.standoff import covering, tokenised

FOLDER = Path(__file__).with_name("texts")
HARD = "hard"  # a folder of English texts that only the last stage of `en` reads
_BRACKET = re.compile(r"(\[(?:\d+|-) |\])")
_GROUP = re.compile(r" \{(\d+)=([\d+]+)\}")


def documents(language: str = "en", folder: str = ".") -> list[Document]:
    prefix = f"{language}-" * (language != "en")
    return [
        parsed(line, f"{prefix}{path.stem}-{number}", language)
        for path in sorted((FOLDER / language / folder).glob("*.txt"))
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if line
    ]


def parsed(line: str, name: str, language: str = "en") -> Document:
    text, opened, labels = "", [], {}
    for piece in _BRACKET.split(_GROUP.sub("", line).replace("\\n", "\n")):
        if piece == "]":
            label, start = opened.pop()
            labels[Span(start, len(text))] = label
        elif _BRACKET.fullmatch(piece):
            opened.append((piece[1:-1], len(text)))
        else:
            text += piece
    if opened or "[" in text:
        raise ValueError(f"{name}: a bracket is not closed, or has no label")
    document, groups = tokenised(text, labels, language, name), defaultdict(list)
    for characters, label in labels.items():
        groups[label].append(Mention((covering(document.offsets, characters),)))
    expletives = [replace(each, non_referring_type="expletive") for each in groups.pop("-", [])]
    splits = (
        SplitAntecedent(
            first := min(groups[whole], key=text_order),
            tuple(nearest(groups[part], first) for part in parts.split("+")),
        )
        for whole, parts in _GROUP.findall(line)
    )
    return replace(
        document,
        entities=tuple(map(Entity, groups.values())),
        non_referring=tuple(expletives),
        split_antecedents=tuple(splits),
        corpus="written",
        unmarked=Unmarked(singletons=True),
    )
