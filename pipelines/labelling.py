"""Label raw text with a teacher, for the smaller models to learn from.

    python -m pipelines.labelling en-large

`pipelines.ready` does this itself. Several of these commands share the work between them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click
from filelock import FileLock, Timeout

import corefkit
from corefkit import Document, Entity, Mention, TrainedModel
from corefkit._util import note
from corefkit.backends.batching import batches
from corefkit.cli import terminal
from corefkit.models import ready
from corefkit.models.trained import answers, in_scheme
from pipelines import sources
from pipelines.ready_recipes import RECIPES

CORPUS = "taught"
_PART = 100_000  # tokens, which fill a GPU
# Every text is labelled in its language's scheme, and one in so many of a source's in another too.
_ALSO = {
    "litbank": {"novels": 1, "scifi_gutenberg": 2, "masc": 4, "wikipedia_topics": 4},
    "ontonotes": {
        "tne": 1, "masc": 1, "oanc_911": 2, "oanc_gov": 3, "oanc_plos": 2, "oanc_travel": 3,
        "oanc_nonfiction": 2, "wikipedia_dump": 2, "wikitext": 2, "openstax_history": 3,
        "openstax_sociology": 2, "casino_chat": 2, "scifi_gutenberg": 4, "opensource_guide": 1,
    },
    "ancor": {"paris_stories": 1, "novels_fr": 8},
    "gum": {f"novels_{code}": 4 for code in ("fr", "de", "es", "nl")},  # for the other languages
}  # fmt: skip


def teacher_folder(teacher: str, home: Path) -> Path:
    """Find a ready model, or else what `pipelines.ready` has trained under that name."""
    return ready.folder(teacher if teacher in ready.MODELS else home / teacher / "ready")


def labelled(teacher: str, home: Path) -> list[Document]:
    """The labels are kept on disk, so that an interruption loses little."""
    folder = label(teacher, home)
    if not (folder / "done").exists():
        raise click.ClickException(f"another process is still labelling in {folder}.")
    lessons = (each for path in sorted(folder.glob("*.jsonl")) for each in corefkit.read(path))
    return [replace(each, corpus=CORPUS) for each in lessons]


def label(teacher: str, home: Path) -> Path:
    folder, recipe = home / "labelled" / teacher, RECIPES[teacher]
    if (folder / "done").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    model, paths = corefkit.load(teacher_folder(teacher, home)), []
    texts = chain(recipe.sparse(), *map(sources.raw, recipe.raw))
    for number, part in enumerate(batches(texts, lambda d: len(d.tokens), on_cpu=_PART)):
        paths.append(path := folder / f"{number:04}.jsonl")
        with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
            if not path.exists():
                corefkit.write(list(_lessons(model, part)), path)
                note(f"Labelled part {number}, of {part[-1].corpus}.")
    if all(path.exists() for path in paths):
        (folder / "done").touch()
    return folder


def _lessons(model: TrainedModel, texts: Sequence[Document]) -> Iterator[Document]:
    """Label texts in each of their schemes, with singletons in all, as the gold texts have them."""
    backend = model._model
    labels = backend.predictor.labels._replace(chains_only=(), leanings={})
    backend.predictor = backend.predictor._replace(labels=labels)
    for each in answers(model, texts, explain=False):
        yield _lesson(each, labels.first_schemes.get(each.language, labels.schemes[0]))
    for scheme, one_in in _ALSO.items():
        own = [d for n, d in enumerate(texts) if d.corpus in one_in and n % one_in[d.corpus] == 0]
        found = answers(in_scheme(model, scheme), own, explain=False) if own else ()
        yield from (_lesson(each, scheme) for each in found)


def _lesson(answer: Document, scheme: str) -> Document:
    """Without split antecedents, of which the teacher finds too few, and the text as typed."""

    def bare(m: Mention) -> Mention:
        return Mention(m.spans, m.empty_nodes, m.head, (), m.non_referring_type, extra=m.extra)

    return Document(
        f"{answer.name}.{scheme}", answer.tokens, answer.sentences,
        tuple(Entity(map(bare, entity)) for entity in answer.entities),
        tuple(map(bare, answer.non_referring)), answer.speakers, answer.language,
        scheme=scheme, empty_nodes=answer.empty_nodes,
    )  # fmt: skip


@click.command(help=__doc__)
@click.argument("teacher", type=click.Choice(["en-large", "multi-large"]))
@click.option("--home", type=click.Path(path_type=Path), default="reports", show_default=True)
def main(teacher: str, home: Path) -> None:
    with terminal.reporting():
        label(teacher, home)


if __name__ == "__main__":
    main()
