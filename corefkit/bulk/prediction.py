"""Documents wait on disk, and go to the workers in batches, as lines of `jsonl`."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from corefkit._util import digest, filling_scratch, note, track
from corefkit._util.parallel.pool import Lost, Pool, Workers
from corefkit.backends.batching import batches
from corefkit.bulk.journal import journal_for
from corefkit.document import Document
from corefkit.errors import counted, reason
from corefkit.formats.json import jsonl
from corefkit.models import SavedModel, TrainedModel, answers


class Failure(NamedTuple):
    document: str
    reason: str

    def __str__(self) -> str:
        return f'the document "{self.document}" failed: {self.reason}'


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
    model: SavedModel,
    device: str,
    explain: bool,
    workers: Workers,
    output: Path | None,
    report: Callable[[Failure], None],
) -> Iterator[Iterator[Document]]:
    """The documents that did not fail, to be written within the block.

    With an `output`, they are kept beside it as they are made, and not made again after a kill.
    """
    set_up = partial((model if workers == Workers() else model.portable()).load, device)
    with workers.pool(set_up, partial(_work, explain)) as pool:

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
            key = partial(_key, digest([model.key, explain]))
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
    for batch, result in pool(grouped):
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
