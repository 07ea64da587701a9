"""Corpora × back-ends × seeds. All is checked before the first run, and no run is done twice."""

import os
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from corefkit import corpora
from corefkit.backends.card import seen_in
from corefkit.backends.registry import Backend, find_backend
from corefkit.backends.trained import TrainedModel
from corefkit.corpora.references import Named
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, unknown
from corefkit.experiments import results
from corefkit.experiments.results import Result, Row
from corefkit.experiments.training import Data, Training, fingerprint
from corefkit.files import StrPath, digest
from corefkit.formats import Output, ReadOptions
from corefkit.given import Given
from corefkit.progress import note, track
from corefkit.scoring import score

# One split for every seed, so that seeds differ in the model alone.
_SPLIT_SEED = 0


@dataclass(frozen=True)
class Benchmark:
    """A corpus, split and checked."""

    name: str
    named: Named | None
    reading: ReadOptions
    data: Data
    test: Sequence[Document]
    fingerprint: str

    @classmethod
    def read(cls, reference: StrPath, reading: ReadOptions, given: Given) -> "Benchmark":
        train, dev, test = corpora.read_splits(reference, reading, _SPLIT_SEED, test=True)
        data = Data.checked(train, dev, given, _SPLIT_SEED)
        if leaked := seen_in(data.record, test):
            raise CorefkitError(
                f"{reference}: the text of {counted(len(leaked), 'test document')} is also among "
                f"the training or dev documents: {some(leaked)}.\nRemove the copies."
            )
        name = os.fspath(reference)
        return cls(
            name,
            corpora.named(reference),
            reading,
            data,
            test,
            digest([name, data.fingerprint, fingerprint(test)]),
        )

    @property
    def notes(self) -> list[str]:
        sizes = (
            f"{len(self.data.train):,} training, {len(self.data.dev):,} dev and {len(self.test):,}"
        )
        notes = [f"{sizes} test documents."]
        for corpus in self.data.sources:
            if corpus.credit:
                notes.append(f"Credit: {corpus.credit}. Licence: {corpus.licence}.")
            if corpus.caveat and self.named and corpus.name == self.named.corpus.name:
                notes.append(corpus.caveat)
        return notes


@dataclass(frozen=True)
class Run:
    benchmark: Benchmark
    training: Training
    device: str

    @property
    def name(self) -> str:
        parts = [self.training.run, self.benchmark.fingerprint, self.device]
        return f"{self.training.backend.name}-{digest(parts)[:12]}"

    @property
    def command(self) -> str:
        training, reading = self.training, self.benchmark.reading
        flags = {
            "--corpus": self.benchmark.name,
            "--from": reading.format,
            "--language": reading.language,
            "--given": ",".join(training.data.given.layers),
            "--backend": training.backend.name,
            "--seeds": str(training.seed + 1) if training.seed else None,
        }
        pairs = [*flags.items(), *(("--set", setting) for setting in training.settings)]
        pairs += [("--reader", f"{key}={value}") for key, value in reading.reader.items()]
        words = [word for flag, value in pairs if value for word in (flag, value)]
        return shlex.join(["corefkit", "bench", *words, *["--skip-invalid"] * reading.skip_invalid])

    def execute(self, out: Path) -> Result:
        """A failure becomes a row with its reason, so that the other runs finish."""
        row, benchmark = self._setting(), self.benchmark
        note(f"Training {row['backend']} on {row['corpus']}, seed {row['seed']}")
        try:
            row |= {"status": "ok", **self._measure(results.run_folder(out, self.name))}
        except Exception as error:
            cause = str(error) if isinstance(error, CorefkitError) else repr(error)
            row |= {"status": "failed", "reason": " ".join(cause.split())}
        finished = datetime.now(UTC).isoformat(timespec="microseconds")
        result = Result(
            results.VERSION, row, benchmark.fingerprint, benchmark.notes, self.command, finished
        )
        results.store(result, out)
        return result

    def _setting(self) -> Row:
        training = self.training
        return {
            "run": self.name,
            "corpus": self.benchmark.name,
            "split": "test",
            "fold": self.benchmark.named.fold if self.benchmark.named else 0,
            "train_corpus": self.benchmark.name,
            "backend": training.backend.name,
            "variant": ",".join(training.settings) or "default",
            "given": str(training.data.given),
            "seed": training.seed,
            "device": self.device,
            "match": "exact",
            "singletons": training.data.singletons,
        }

    def _measure(self, folder: Path) -> Row:
        test = self.benchmark.test
        started = time.perf_counter()
        model = self.training.fit(self.device)
        trained = time.perf_counter()
        response = list(track(model.stream(test), "Predicting", len(test)))
        predicted = time.perf_counter()
        model.save(folder / "model", force=True)
        Output.checked(folder / "predictions.jsonl", None, force=True).write(response)
        return self._scores(model, response) | {
            "train_seconds": round(trained - started, 2),
            "words_per_second": round(sum(len(d.tokens) for d in test) / (predicted - trained)),
        }

    def _scores(self, model: TrainedModel, response: Sequence[Document]) -> Row:
        data, test = self.training.data, self.benchmark.test
        scores = score(test, response, data.singletons)
        row: Row = {
            "conll": scores.conll,
            "conll_no_singletons": score(test, response, "drop").conll,
            "dev_conll": model.dev_scores["conll"],
            "signature": scores.signature,
        }
        metrics = dict(scores.metrics)
        # Given attributes mark the expletives, so finding them would be no achievement.
        if scores.weighted is None or data.given.attributes:
            del metrics["non_referring"]
        else:
            row["weighted"] = scores.weighted
        return row | {
            f"{name}_{part}": value
            for name in metrics
            for part, value in metrics[name]._asdict().items()
        }


def plan(
    references: Sequence[StrPath],
    backend_names: Sequence[str],
    options: Mapping[str, object],
    *,
    given: Given,
    seeds: int,
    device: str,
    reading: ReadOptions,
) -> list[Run]:
    """The runs, with every corpus read and every encoder fetched: what can be refused has been."""
    if seeds < 1 or not references or not backend_names:
        raise CorefkitError(
            "there is nothing to run.\nGive at least one corpus, back-end and seed."
        )
    systems = _share_out(options, [find_backend(name) for name in dict.fromkeys(backend_names)])
    benchmarks = [Benchmark.read(each, reading, given) for each in dict.fromkeys(references)]
    runs = []
    for benchmark in benchmarks:
        for backend, parsed in systems:
            trainings = [Training(backend, parsed, benchmark.data, seed) for seed in range(seeds)]
            chosen = trainings[0].prepared(device).device
            runs += [Run(benchmark, training, chosen) for training in trainings]
    return runs


def execute(runs: Sequence[Run], out: Path, *, force: bool) -> list[Result]:
    done = []
    for run in runs:
        result = None if force else results.stored(results.run_folder(out, run.name))
        done.append(result if result and result.row.get("status") == "ok" else run.execute(out))
    return done


def _share_out(options: Mapping[str, object], backends: list[Backend]) -> list[tuple[Backend, Any]]:
    """Each option goes to the back-ends that have it."""
    keys = {backend: [each.name for each in fields(backend.options_class)] for backend in backends}
    known = [key for listed in keys.values() for key in listed]
    if strangers := [key for key in options if key not in known]:
        raise unknown("option", strangers[0], known)
    return [(b, b.parse({k: v for k, v in options.items() if k in keys[b]})) for b in backends]
