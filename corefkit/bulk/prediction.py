"""Documents go to the workers in batches, and one that fails takes no other with it."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corefkit._util import digest, note, track
from corefkit._util.parallel.pool import Lost, Pool, Workers
from corefkit.backends.batching import batches
from corefkit.bulk.journal import Journal, journal_for
from corefkit.bulk.spool import Spool, spooled
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, reason
from corefkit.formats.json import jsonl
from corefkit.formats.raw.typed_fields import with_fields
from corefkit.given import Prediction, graft
from corefkit.models import SavedModel, TrainedModel
from corefkit.models.choice import answers_of


class Failure(NamedTuple):
    document: str
    reason: str

    def __str__(self) -> str:
        return f'the document "{self.document}" failed: {self.reason}'


class Entry(NamedTuple):
    """A document that waits for its model. It stays packed until that has a use for it."""

    model: str
    name: str
    tokens: int
    packed: bytes

    @classmethod
    def of(cls, model: str, document: Document) -> "Entry":
        try:
            return cls(model, document.name, len(document.tokens), pickle.dumps(document))
        except RecursionError:
            cause = f'a field of "{document.name}" is nested too deeply.'
            raise CorefkitError(f"{cause}\nFlatten it, or take it out.") from None


Outcome = Document | Failure
_Loaded = Mapping[str, TrainedModel]
_Pool = Pool[Sequence[Entry], tuple[str, list[Outcome]]]  # with the device that it ran on


@contextmanager
def predicted(
    entries: Spool[Entry],
    models: Mapping[str, SavedModel],
    device: str,
    explain: bool,
    workers: Workers,
    output: Path | None,
    report: Callable[[Failure], None],
) -> Iterator[Iterable[Document]]:
    """Give the documents that did not fail, to be written within the block.

    With an `output`, they are kept beside it as they are made, and not made again after a kill.
    """
    sent = {name: m if workers == Workers() else m.portable() for name, m in models.items()}
    with workers.pool(partial(_load, sent, device), partial(_work, explain)) as pool:

        def finished(waiting: Iterable[Entry], count: int) -> Iterator[tuple[Entry, Document]]:
            for entry, outcome in track(_outcomes(pool, waiting), "Predicting", count):
                if isinstance(outcome, Failure):
                    report(outcome)
                else:
                    yield entry, outcome

        if output is None:
            yield (document for _, document in finished(entries, len(entries)))
            return
        with journal_for(output) as journal:
            key = partial(_key, {name: digest([m.key, explain]) for name, m in models.items()})
            kept = [bool(journal.get(key(entry))) for entry in entries]
            if any(kept):
                note(f"Going on from an earlier run, which did {counted(sum(kept), 'document')}.")
            waiting = (entry for entry, is_kept in zip(entries, kept, strict=True) if not is_kept)
            with spooled(_noted(finished(waiting, kept.count(False)), journal, key)) as new:
                journal.is_complete = sum(kept) + len(new) == len(entries)
                yield _recalled(entries, journal, key) if any(kept) else new


def _key(models: Mapping[str, str], entry: Entry) -> str:
    return hashlib.sha256(models[entry.model].encode() + entry.packed).hexdigest()[:32]


def _noted(
    finished: Iterable[tuple[Entry, Document]], journal: Journal, key: Callable[[Entry], str]
) -> Iterator[Document]:
    """Add each document to the journal as JSON, since a pickle left on disk could run any code."""
    for entry, document in finished:
        journal.add(key(entry), jsonl.dumps(replace(document, fields={})))
        yield document


def _recalled(
    entries: Iterable[Entry], journal: Journal, key: Callable[[Entry], str]
) -> Iterator[Document]:
    """Yield the journal's documents, with the input's fields, whose types JSON would not keep."""
    for entry in entries:
        if line := journal.get(key(entry)):
            original = pickle.loads(entry.packed)
            fields = graft(original, Prediction()).fields
            yield with_fields(jsonl.loads(line), fields, like=original)


def _outcomes(pool: _Pool, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Outcome]]:
    device = "cpu"  # until a worker says otherwise
    grouped = batches(entries, lambda entry: entry.tokens, lambda: device)
    for batch, result in pool(grouped):
        if not isinstance(result, Lost):
            device, outcomes = result
            yield from zip(batch, outcomes, strict=True)
        elif len(batch) == 1:
            yield batch[0], Failure(batch[0].name, result.reason)
        else:
            for half in batch[: len(batch) // 2], batch[len(batch) // 2 :]:
                yield from _outcomes(pool, half)


def _load(models: Mapping[str, SavedModel], device: str) -> _Loaded:
    return {name: model.load(device) for name, model in models.items()}


def _work(explain: bool, models: _Loaded, batch: Sequence[Entry]) -> tuple[str, list[Outcome]]:
    assigned = [(entry.model, pickle.loads(entry.packed)) for entry in batch]
    return models[batch[0].model].device, outcomes_of(models, assigned, explain=explain)


def outcomes_of(
    models: _Loaded, assigned: Sequence[tuple[str, Document]], *, explain: bool = False
) -> list[Outcome]:
    """Answer the documents together, or each alone if that fails."""
    try:
        return list(answers_of(models, assigned, explain=explain))
    except Exception as error:
        if len(assigned) == 1:
            return [Failure(assigned[0][1].name, reason(error))]
    return [each for one in assigned for each in outcomes_of(models, [one], explain=explain)]
