"""Documents wait on disk, and go to the workers in batches, as lines of `jsonl`."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from corefkit._util.files import Packed, digest, filling_scratch, packed_digest, unpacked
from corefkit._util.parallel import Cluster, Lost, Pool
from corefkit._util.progress import note, track
from corefkit._version import __version__
from corefkit.backends.batching import batches
from corefkit.bulk.journal import journal_for
from corefkit.document import Document
from corefkit.errors import counted, reason
from corefkit.formats.json import jsonl
from corefkit.models.card import Card
from corefkit.models.trained import TrainedModel, answers, restore


class Failure(NamedTuple):
    document: str
    reason: str


class Predictor(NamedTuple):
    """All that a worker needs of a model."""

    origin: Path  # its folder, for messages
    files: Packed
    card: Card
    device: str
    explain: bool

    def load(self) -> TrainedModel:
        with unpacked(self.files) as folder:
            return restore(folder, self.card, self.device, self.origin)

    @property
    def key(self) -> str:
        return digest([__version__, packed_digest(self.files), self.card.run, self.explain])


class _Entry(NamedTuple):
    tokens: int
    line: str


class Spool:
    """Every document is read before any is predicted, so that bad input wastes no work."""

    def __init__(self, file: IO[str], count: int) -> None:
        self._file, self._count = file, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[_Entry]:
        self._file.seek(0)
        return (_Entry(int(size), line) for size, line in (row.split(" ", 1) for row in self._file))


@contextmanager
def spooled(documents: Iterable[Document]) -> Iterator[Spool]:
    file, count = tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"), 0  # noqa: SIM115
    try:
        for document in documents:
            with filling_scratch():
                print(len(document.tokens), jsonl.dumps(document), end="", file=file, flush=True)
            count += 1
        yield Spool(file, count)
    finally:
        with suppress(OSError):  # a full disk has been reported
            file.close()


_Outcome = str | Failure  # a line with its entities, or why there is none
_Pool = Pool[Sequence[_Entry], tuple[str, list[_Outcome]]]  # with the device that it ran on


@contextmanager
def predicted(
    spool: Spool,
    predictor: Predictor,
    cluster: Cluster,
    output: Path | None,
    report: Callable[[Failure], None],
) -> Iterator[Iterator[Document]]:
    """The documents that did not fail, to be written within the block.

    With an `output`, they are kept beside it as they are made, and not made again after a kill.
    """
    with cluster.pool(predictor.load, partial(_work, predictor.explain)) as pool:

        def finished(entries: Iterable[_Entry], count: int) -> Iterator[tuple[_Entry, str]]:
            outcomes = _outcomes(pool, entries)
            for entry, outcome in track(outcomes, "Predicting", count):
                if isinstance(outcome, Failure):
                    report(outcome)
                else:
                    yield entry, outcome

        if output is None:
            yield (jsonl.loads(line) for _, line in finished(spool, len(spool)))
            return
        with journal_for(output) as journal:
            key = partial(_key, predictor.key)
            if done := sum(bool(journal.get(key(entry))) for entry in spool):
                note(f"Going on from an earlier run, which did {counted(done, 'document')}.")
            remaining = (entry for entry in spool if not journal.get(key(entry)))
            for entry, line in finished(remaining, len(spool) - done):
                journal.add(key(entry), line)
                done += 1
            journal.is_complete = done == len(spool)
            yield map(jsonl.loads, filter(None, (journal.get(key(entry)) for entry in spool)))


def _key(model: str, entry: _Entry) -> str:
    return hashlib.sha256((model + entry.line).encode()).hexdigest()[:32]


def _outcomes(pool: _Pool, entries: Iterable[_Entry]) -> Iterator[tuple[_Entry, _Outcome]]:
    device = "cpu"  # until a worker says otherwise
    grouped = batches(entries, lambda entry: entry.tokens, lambda: device)
    for batch, result in pool.map(grouped):
        if not isinstance(result, Lost):
            device, outcomes = result
            yield from zip(batch, outcomes, strict=True)
        elif len(batch) == 1:
            yield batch[0], Failure(jsonl.loads(batch[0].line).name, result.reason)
        else:
            for half in batch[: len(batch) // 2], batch[len(batch) // 2 :]:
                yield from _outcomes(pool, half)


def _work(
    explain: bool, model: TrainedModel, batch: Sequence[_Entry]
) -> tuple[str, list[_Outcome]]:
    return model.device, _answered(model, [jsonl.loads(entry.line) for entry in batch], explain)


def _answered(model: TrainedModel, documents: list[Document], explain: bool) -> list[_Outcome]:
    try:
        return list(map(jsonl.dumps, answers(model, documents, explain=explain)))
    except Exception as error:
        if len(documents) == 1:
            return [Failure(documents[0].name, reason(error))]
    return [outcome for each in documents for outcome in _answered(model, [each], explain)]
