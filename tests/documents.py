"""Documents for tests: written inline, or drawn at random."""

import re
from dataclasses import replace

from hypothesis import strategies as st

from corefkit import Attributes, Bridge, Document, Mention, Span, SplitAntecedent
from corefkit.document import EmptyNode, NodeId, Word, cut_at
from corefkit.text.standoff import covering
from corefkit.text.tokeniser import tokenise


def marked(text, name="doc", **others):
    """`[1 [2 Her ] van ] leaks | [2 She ] sighs`. `|` ends a sentence and `[x` is an expletive."""
    tokens, cuts, opened, entities, expletives = [], [], [], {}, []
    for piece in text.split():
        if piece == "|":
            cuts.append(len(tokens))
        elif piece == "]":
            label, start = opened.pop()
            kind = "expletive" if label == "x" else None
            mention = Mention((Span(start, len(tokens)),), non_referring_type=kind)
            (expletives if kind else entities.setdefault(label, [])).append(mention)
        elif piece.startswith("["):
            opened.append((piece[1:], len(tokens)))
        else:
            tokens.append(piece)
    sentences = cut_at(cuts, len(tokens))
    return Document(name, tokens, sentences, list(entities.values()), expletives, **others)


def of_entities(entities, name="doc", size=26):
    """Each letter is a one-token mention: `["abc", "de"]`."""
    groups = [[Mention.over(ord(c) - 97, ord(c) - 96) for c in entity] for entity in entities]
    return Document(name, ["w"] * size, entities=groups)


def chains(document):
    return [[" ".join(document.words(m)) for m in entity] for entity in document.entities]


def extents(document):
    return [[m.extent for m in group] for group in (*document.entities, document.non_referring)]


def linked(document, splits=(), bridges=()):
    """With links between mentions named by their text: `["they Ann Bo"]`, `["door house part"]`."""
    named = {mention.text: mention for mention in reversed(document.markables)}
    groups = [[named[text] for text in split.split()] for split in splits]
    return replace(
        document,
        split_antecedents=[SplitAntecedent(first, tuple(rest)) for first, *rest in groups],
        bridging=[Bridge(named[a], named[b], *rest) for a, b, *rest in map(str.split, bridges)],
    )


def links(document):
    """As `linked` takes them."""
    splits = [" ".join(m.text for m in (a, *rest)) for a, rest in document.split_antecedents]
    return splits, [f"{a.text} {b.text} {kind or ''}".strip() for a, b, kind in document.bridging]


def links_between_entities(document):
    """What every format with links can hold: for each end, its entity's first mention."""
    first = {m.extent: entity[0].extent for entity in document.entities for m in entity}
    splits = ((a, b, "split") for a, rest in document.split_antecedents for b in rest)
    return {
        (first.get(a.extent, a.extent), first.get(b.extent, b.extent), kind)
        for a, b, kind in (*splits, *document.bridging)
    }


WORDS = st.sampled_from(
    ["a", "Élodie", "#", "(", ")", "-", "_", "1", "10 000", "😀", "a|b", "\u2028x"]
)
_LABELS = st.sampled_from(["Ann", "Dr. No", "spk-1", "a|b=c"])
_RELATIONS = st.sampled_from([None, "part", "set"])
_ATTRIBUTES = st.builds(
    Attributes,
    category=st.sampled_from([None, "noun", "pronoun"]),
    gender=st.sampled_from([None, "feminine"]),
    entity_type=st.sampled_from([None, "none", "person"]),
    new=st.sampled_from([None, True, False]),
)


@st.composite
def documents(draw, words=WORDS, rich=True):
    """With `rich`, every layer that CoNLL-U holds. Two mentions of an entity never cross."""
    tokens = draw(st.lists(words, max_size=12))
    name = draw(st.sampled_from(["d", "nw/x_0", "a b_12", "x_007", "é(1)"]))
    if not tokens:
        return Document(name, ())
    index = st.integers(0, len(tokens) - 1)
    sentences = cut_at(draw(st.lists(index, max_size=3)), len(tokens))
    nodes = [
        NodeId(draw(st.integers(*sentence)), number, 1)
        for number, sentence in enumerate(sentences)
        if rich and draw(st.booleans())
    ]
    stretch = st.tuples(index, index).map(lambda pair: Span(min(pair), max(pair) + 1))
    entities, non_referring, seen = {}, [], set()
    for _ in range(draw(st.integers(0, 8))):
        own_nodes = draw(st.lists(st.sampled_from(nodes), max_size=1)) if nodes else []
        spans = draw(st.lists(stretch, min_size=0 if own_nodes else 1, max_size=2 if rich else 1))
        label = draw(st.integers(-rich, 3))
        bare = Mention(tuple(spans), tuple(own_nodes))
        mention = bare
        if rich:
            head = draw(st.sampled_from([None, *bare.indices, *bare.empty_nodes]))
            minimal = tuple(Span(i, i + 1) for i in bare.indices if draw(st.booleans()))
            kind = draw(st.sampled_from(["expletive", "idiom"])) if label < 0 else None
            mention = Mention(bare.spans, bare.empty_nodes, head, minimal, kind, draw(_ATTRIBUTES))
        group = non_referring if label < 0 else entities.setdefault(label, [])
        if mention.extent not in seen and (label < 0 or all(_apart(mention, m) for m in group)):
            seen.add(mention.extent)
            group.append(mention)
    splits, bridges = [], []
    if rich and len(seen) > 1:
        end = st.sampled_from([m for group in (*entities.values(), non_referring) for m in group])
        splits = draw(st.lists(st.builds(SplitAntecedent, end, st.tuples(end, end)), max_size=2))
        bridges = draw(st.lists(st.builds(Bridge, end, end, _RELATIONS), max_size=2))
    return Document(
        name, tokens, sentences, list(entities.values()), non_referring,
        split_antecedents=splits, bridging=bridges,
        speakers=[draw(st.none() | _LABELS) for _ in tokens],
        language=draw(st.sampled_from([None, "fr"])) if rich else None,
        genre=draw(st.sampled_from([None, "news"])) if rich else None,
        syntax=[Word("l", "NOUN", head=-1) for _ in tokens] if rich and draw(st.booleans()) else (),
        empty_nodes=[EmptyNode(node, "#PersPron") for node in nodes],
    )  # fmt: skip


def _apart(a, b):
    """Whether brackets of one label can tell the two from each other."""
    if len(a.spans) + len(b.spans) == 2 and not a.empty_nodes + b.empty_nodes:
        return not (a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end)
    places_a, places_b = ([*m.hull, *(node.position for node in m.empty_nodes)] for m in (a, b))
    return max(places_a) < min(places_b) or max(places_b) < min(places_a)


def in_text(bracketed, language="en"):
    """Raw text, with mentions as in `[1[2Her] van] leaks`. The label 0 is an expletive."""
    text, opened, ranges = "", [], []
    for piece in re.split(r"(\[\d|\])", bracketed):
        if piece == "]":
            label, start = opened.pop()
            ranges.append((label, Span(start, len(text))))
        elif re.fullmatch(r"\[\d", piece):
            opened.append((piece[1], len(text)))
        else:
            text += piece
    document, groups = tokenise(text, language), {}
    for label, characters in ranges:
        span, kind = covering(document.offsets, characters), "expletive" if label == "0" else None
        groups.setdefault(label, []).append(Mention((span,), non_referring_type=kind))
    expletives = groups.pop("0", ())
    return replace(document, entities=list(groups.values()), non_referring=expletives)
