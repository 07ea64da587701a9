"""Label raw text with a teacher, for the smaller English models to learn from.

    python -m pipelines.labelling reports/labelled

`pipelines.ready en` does this itself. Several of these commands share the work between them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import click
from filelock import FileLock, Timeout

import corefkit
from corefkit import Document, Entity, Mention, TrainedModel
from corefkit._util import note
from corefkit.backends.batching import batches
from corefkit.cli import terminal
from corefkit.document import Unmarked
from corefkit.models.trained import in_scheme

CORPUS = "taught"
# Every text is labelled in GUM's scheme, and one in so many of a source's in another too.
_ALSO = {
    "litbank": {"novels": 1, "scifi_gutenberg": 2, "masc": 4, "wikipedia_topics": 4},
    "ontonotes": {
        "tne": 1, "masc": 1, "oanc_911": 2, "oanc_gov": 3, "oanc_plos": 2, "oanc_travel": 3,
        "oanc_nonfiction": 2, "wikipedia_dump": 2, "wikitext": 2, "openstax_history": 3,
        "openstax_sociology": 2, "casino_chat": 2, "scifi_gutenberg": 4, "opensource_guide": 1,
    },
}  # fmt: skip


def labelled(texts: Callable[[], Iterable[Document]], teacher: str, folder: Path) -> list[Document]:
    """The labels are kept in the folder, so that an interruption loses little."""
    label(texts, teacher, folder)
    if not (folder / "done").exists():
        raise click.ClickException(f"another process is still labelling in {folder}.")
    answers = (each for path in sorted(folder.glob("*.jsonl")) for each in corefkit.read(path))
    return [replace(each, corpus=CORPUS) for each in answers]


def label(texts: Callable[[], Iterable[Document]], teacher: str, folder: Path) -> None:
    if (folder / "done").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    model, paths = corefkit.load(teacher), []
    for number, part in zip(count(), batches(texts(), lambda each: len(each.tokens))):
        paths.append(path := folder / f"{number:04}.jsonl")
        with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
            if not path.exists():
                corefkit.write(list(_answers(model, part)), path)
                note(f"Labelled part {number}, of {part[-1].corpus}.")
    if all(path.exists() for path in paths):
        (folder / "done").touch()


def _answers(model: TrainedModel, texts: Sequence[Document]) -> Iterator[Document]:
    """Label texts in each of their schemes. The encoder, which knows of none, runs only once."""
    graphs, outputs = model._model.predictor.network._graphs, dict[bytes, Any]()
    encoder = graphs["encoder"]

    def remembering(window: Any) -> Any:
        if (key := window.tobytes()) not in outputs:
            outputs[key] = encoder(window)
        return outputs[key]

    graphs["encoder"] = remembering
    for scheme in "gum", *_ALSO:
        one_in = _ALSO.get(scheme, {each.corpus: 1 for each in texts})
        own = [d for n, d in enumerate(texts) if d.corpus in one_in and n % one_in[d.corpus] == 0]
        yield from (_lesson(each, scheme) for each in in_scheme(model, scheme).predict(own))
    graphs["encoder"] = encoder


def _lesson(answer: Document, scheme: str) -> Document:
    """Without split antecedents, of which the teacher finds too few, and the text as typed."""

    def bare(m: Mention) -> Mention:
        return Mention(m.spans, head=m.head, extra=m.extra, non_referring_type=m.non_referring_type)

    return Document(
        f"{answer.name}.{scheme}", answer.tokens, answer.sentences,
        tuple(Entity(map(bare, entity)) for entity in answer.entities),
        tuple(map(bare, answer.non_referring)), answer.speakers, "en", scheme=scheme,
        unmarked=Unmarked(),
    )  # fmt: skip


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--teacher", default="en-large", show_default=True)
def main(folder: Path, teacher: str) -> None:
    from pipelines.ready_recipes import english_raw

    with terminal.reporting():
        label(english_raw, teacher, folder)


if __name__ == "__main__":
    main()
