"""Singletons for texts that mark none, from another annotation of them or from a teacher's.

Such a text never says that a span is no mention. A model that learns much from them comes to
take the start of a short text, such as *Ann told her brother*, for one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import corefkit
from corefkit import Document, Entity, Mention
from corefkit.document import Unmarked
from corefkit.postprocess.heads import HeadFinder
from pipelines import written
from pipelines.sources.pieces import RAW

_PERSONAL = {"he", "him", "his", "she", "her"}
_MENDED = {"written": 7, "gap": 11, "winogrande": 4}  # one in so many of each corpus


def with_lessons(gold: Sequence[Document], lessons: Sequence[Document]) -> list[Document]:
    """Add a teacher's documents, in the languages and schemes that the others have.

    Those of the everyday texts only complete their own labels, and their renamed copies'.
    """
    languages, schemes = {d.language for d in gold}, {d.scheme for d in gold}
    own = [d for d in lessons if d.language in languages and d.scheme in schemes]
    answers = {d.name.rpartition(".")[0]: d for d in own}
    whole = [
        completed(d, answers.get(d.name) or answers[d.name.rpartition(".")[0]])
        if d.corpus == "written"
        else d
        for d in gold
    ]
    # The hard texts are labelled with the rest, but a recipe may hold them out or not read them.
    hard = written.documents(folder=written.HARD)
    used = {d.name for d in (*gold, *hard) if d.corpus == "written"}
    return [*whole, *(d for d in own if d.name.rpartition(".")[0] not in used)]


def rich_in_pronouns(lessons: Sequence[Document]) -> list[Document]:
    """Keep the quarter of each raw source in which *he* and *she* are commonest, and all else."""

    def share(document: Document) -> float:
        return sum(token.lower() in _PERSONAL for token in document.tokens) / len(document.tokens)

    by_source = defaultdict(list)
    for lesson in lessons:
        by_source[lesson.name.partition("/")[0]].append(lesson)
    for source in by_source.keys() & RAW["en"].keys():
        own = sorted(by_source[source], key=share, reverse=True)
        by_source[source] = own[: len(own) // 4]
    return [lesson for own in by_source.values() for lesson in own]


def mending(
    train: Sequence[Document], held_out: Sequence[Document], stages: Path
) -> tuple[list[Document], list[Document]]:
    """Replace the partly marked texts by a share of them in full, for a teacher's last stage."""
    chosen = [d for name, n in _MENDED.items() for d in [d for d in train if d.corpus == name][::n]]
    chosen += (checks := [d for d in held_out if d.corpus == "written"])
    if not (kept := stages / "mending.jsonl").exists():
        corefkit.write(_in_full(chosen, stages), kept)
    mended = [
        replace(new, corpus=old.corpus, scheme="gum")
        for old, new in zip(chosen, corefkit.read(kept), strict=True)
    ]
    train, held_out = ([d for d in part if d.corpus not in _MENDED] for part in (train, held_out))
    return [*train, *mended[: -len(checks)]], [*held_out, *mended[-len(checks) :]]


def _in_full(documents: Sequence[Document], stages: Path) -> list[Document]:
    """The first stage never read such texts, and finds their mentions. The second knows links."""
    finder, linker = (
        corefkit.load(stages / name, options={"compile": False}) for name in ("frozen", "tuned")
    )
    linked = iter(linker.predict([d for d in documents if d.unmarked.others]))
    return [
        agreed(d, found, next(linked)) if d.unmarked.others else completed(d, found)
        for d, found in zip(documents, finder.predict(documents), strict=True)
    ]


def agreed(document: Document, found: Document, linked: Document) -> Document:
    """Keep each linked mention that is marked, found, or one word in a chain."""
    known = {each.hull for each in (*document.mentions, *found.mentions)}
    known |= {m.hull for e in linked.entities if len(e) > 1 for m in e if m.end - m.start == 1}
    entities = (
        [Mention(m.spans, extra=m.extra) for m in entity if m.hull in known]
        for entity in linked.entities
    )
    return replace(
        document, entities=tuple(Entity(each) for each in entities if each), unmarked=Unmarked()
    )


def borrowing(chains: Document, full: Document) -> Document:
    """Add GUM's other mentions to OntoGUM as singletons, so that first mentions are found."""
    taken = [mention.hull for mention in chains.markables]
    starts, ends = {start for start, _ in taken}, {end for _, end in taken}

    def is_free(a: int, b: int) -> bool:
        crosses = any(a < c < b < d or c < a < d < b for c, d in taken)
        return a < b and not crosses and not (a in starts and b in ends)

    free = (m for m in full.mentions if len(m.spans) == 1 and is_free(*m.hull))
    singletons = (Entity([Mention(each.spans, extra=each.extra)]) for each in free)
    return replace(chains, entities=(*chains.entities, *singletons))


def completed(document: Document, answer: Document) -> Document:
    """With the answer's mentions that neither cross a marked one nor share its head."""
    head, kept = HeadFinder(document, parse=False), list(document.markables)

    def clash(a: Mention, b: Mention) -> bool:
        crossing = a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end
        return crossing or head(a) == head(b)

    for mention in (Mention(each.spans, extra=each.extra) for each in answer.mentions):
        if not any(clash(mention, each) for each in kept):
            kept.append(mention)
    singletons = (Entity([each]) for each in kept[len(document.markables) :])
    entities = *document.entities, *singletons
    return replace(document, entities=entities, unmarked=Unmarked(), scheme=answer.scheme)
