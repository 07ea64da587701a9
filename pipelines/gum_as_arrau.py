"""Train a ranker on GUM, with non-referring mentions like ARRAU's read off its parses.

    python -m pipelines.gum_as_arrau models/gum-as-arrau

ARRAU's free parts are too small to teach what a predicate or a coordination is. Both are matters of
syntax, which GUM has. The labels are rough, and `arrau.toml` goes on from them to ARRAU's own.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import corefkit
from corefkit import Document, Mention, Span
from corefkit.backends.ranker.training.gold import with_expletives
from corefkit.cli import terminal
from corefkit.postprocess.heads import with_heads

_QUANTIFIERS = {
    "all", "any", "each", "every", "few", "many", "most", "no", "none", "what", "which", "who",
    "both", "either", "how", "more", "neither", "too", "whatever",
    *(a + b for a in ("any", "every", "no", "some") for b in ("body", "one", "thing")),
}  # fmt: skip
# Fixed phrases, with brackets round the noun phrase in them that refers to nothing.
_IDIOMS = """
    for [example]; for [instance]; by [the way]; in [a way]; on [the other hand]; in [other words];
    from [time] to; time to [time]; sort of [thing]; kind of [thing]; wait [a minute];
    [all of a sudden]; or [something like that]
"""


def _children(document: Document) -> dict[tuple[int | None, str], list[int]]:
    """By their parent and their relation to it."""
    children = defaultdict(list)
    for index, word in enumerate(document.syntax):
        children[word.head, word.deprel].append(index)
    return children


def _coordinations(document: Document) -> Iterator[Span]:
    """From the first conjunct's mention to the last one's."""
    children, by_head = _children(document), {}
    for mention in sorted(document.mentions, key=lambda each: -len(each.indices)):
        by_head[mention.head] = mention  # the shortest stays
    for head, first in by_head.items():
        if others := [by_head[each] for each in children[head, "conj"] if each in by_head]:
            yield Span(first.start, others[-1].end)


def _idioms(document: Document) -> Iterator[Span]:
    words = [token.lower() for token in document.tokens]
    for idiom in _IDIOMS.split(";"):
        before, noun, after = (part.split() for part in re.split(r"[][]", idiom))
        whole = [*before, *noun, *after]
        for start in range(len(words)):
            if words[start : start + len(whole)] == whole:
                yield Span(start + len(before), start + len(before) + len(noun))


def as_arrau(document: Document) -> Document:
    document = with_heads(with_expletives(document), parse=True, anew=True)
    children, types = _children(document), {}
    for entity in document.entities:
        for mention in entity:
            is_complement = children[mention.head, "cop"] and not children[mention.head, "case"]
            if is_complement or document.syntax[mention.head].deprel in ("appos", "xcomp"):
                types[mention.hull] = "predicate"
            elif len(entity) == 1 and document.tokens[mention.start].lower() in _QUANTIFIERS:
                types[mention.hull] = "quantifier"
    types |= dict.fromkeys(_coordinations(document), "coordination")
    types |= dict.fromkeys(_idioms(document), "idiom")
    types |= {mention.hull: "expletive" for mention in document.non_referring}
    entities = ([m for m in entity if m.hull not in types] for entity in document.entities)
    return replace(
        document,
        scheme="arrau",
        entities=list(filter(None, entities)),
        non_referring=[Mention((span,), non_referring_type=kind) for span, kind in types.items()],
        split_antecedents=(),
        bridging=(),
    )


def main(out: str) -> None:
    train, dev = ([*map(as_arrau, corefkit.read(f"gum:{split}"))] for split in ("train", "dev"))
    with terminal.reporting():
        options = {"epochs": 6}
        corefkit.train("cluster-rank", train, dev=dev, preset="large", options=options).save(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
