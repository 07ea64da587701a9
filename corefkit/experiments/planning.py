"""From experiments to runs. All that can be refused is refused here, before the first run."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from corefkit import corpora
from corefkit.backends.card import token_hash
from corefkit.backends.options import settings
from corefkit.backends.registry import Backend, find_backend
from corefkit.corpora import Shelf, Splits
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, unknown
from corefkit.experiments.recipe import Experiment
from corefkit.experiments.runs import Run
from corefkit.experiments.start import Start
from corefkit.experiments.training import Data, Training, fingerprint, official_singletons, sources
from corefkit.files import digest
from corefkit.formats import ReadOptions
from corefkit.given import Given, missing_layers

# One split for every seed, so that seeds differ in the model alone.
_SPLIT_SEED = 0
_SCORED_SPLITS = ("dev", "test")


class _Benchmark(NamedTuple):
    """What a model learns from and is scored on, checked."""

    corpus: str
    train: tuple[str, ...]
    split: str
    fold: int
    data: Data
    test: Sequence[Document]


class _System(NamedTuple):
    backend: Backend
    options: Any
    start: Start | None


def plan(
    experiments: Sequence[Experiment], device: str, reading: ReadOptions, *, here: bool = True
) -> list[Run]:
    """The runs, each once, with every corpus read. If they run `here`, every encoder is fetched."""
    checked = [(each, _systems(each), list(map(Given.parse, each.given))) for each in experiments]
    planner = _Planner(reading)
    runs: dict[str, Run] = {}
    devices: dict[object, str] = {}
    for experiment, systems, layers in checked:
        for benchmark in planner.benchmarks(experiment, layers):
            corpus, train, split, fold, data, test = benchmark
            tested = digest([corpus, fingerprint(test)])
            for (backend, options, start), seed in product(systems, range(experiment.seeds)):
                training = Training(backend, options, data, seed, start)
                _check_unseen(benchmark, start)
                if (kind := (backend, options, data.language, data.annotator)) not in devices:
                    devices[kind] = training.prepared(device).device if here else device
                setting = {
                    "corpus": corpus,
                    "split": split,
                    "fold": fold,
                    "train_corpus": "+".join(train) or corpus,
                    "singletons": official_singletons(test) if train else data.singletons,
                }
                command = _command(benchmark, training, experiment.folds, reading)
                run = Run(
                    training, test, tested, devices[kind], setting, _notes(benchmark), command
                )
                runs.setdefault(run.name, run)
    return list(runs.values())


def _systems(experiment: Experiment) -> list[_System]:
    """Each option and preset goes to the back-ends that have it, and `init` to its own."""
    axes = (experiment.corpus, experiment.split, experiment.given, experiment.backend)
    if min(experiment.seeds, experiment.folds) < 1 or not all(
        (*axes, experiment.preset, *experiment.set.values())
    ):
        raise CorefkitError(
            "there is nothing to run.\nGive at least one corpus, back-end, fold and seed."
        )
    backends = list(map(find_backend, dict.fromkeys(experiment.backend)))
    keys = {backend: [each.name for each in fields(backend.options_class)] for backend in backends}
    for kind, asked, known in (
        ("split to score", experiment.split, _SCORED_SPLITS),
        ("option", experiment.set, [key for listed in keys.values() for key in listed]),
        ("preset", experiment.preset, [name for backend in backends for name in backend.presets]),
    ):
        if strangers := [name for name in asked if name not in known]:
            raise unknown(kind, strangers[0], known)
    init = Start.read(experiment.init) if experiment.init else None
    if init and init.card.backend not in experiment.backend:
        init.options(backends[0], {}, None)  # which says why not
    systems = []
    for backend, asked_preset in product(backends, experiment.preset):
        own = {key: values for key, values in experiment.set.items() if key in keys[backend]}
        preset = asked_preset if asked_preset in backend.presets else None
        start = init if init and init.card.backend == backend.name else None
        for values in product(*own.values()):
            chosen = dict(zip(own, values, strict=True))
            parse = partial(start.options, backend) if start else backend.parse
            systems.append(_System(backend, parse(chosen, preset), start))
    return systems


class _Planner:
    def __init__(self, reading: ReadOptions) -> None:
        self._shelf = Shelf(reading)
        self._data: dict[object, Data] = {}

    def benchmarks(self, experiment: Experiment, layers: Sequence[Given]) -> Iterator[_Benchmark]:
        for corpus in dict.fromkeys(experiment.corpus):
            train = () if experiment.train == (corpus,) else experiment.train
            folds = self._folds(corpus, train, experiment.folds)
            for (fold, (learned, own)), given, split in product(
                folds.items(), layers, experiment.split
            ):
                data = self._checked(learned, given, experiment.annotator)
                test = getattr(own, split) or (() if own.dev or own.test else own.train)
                benchmark = _Benchmark(corpus, train, split, fold, data, test)
                _check(benchmark)
                yield benchmark

    def _folds(
        self, corpus: str, train: Sequence[str], count: int
    ) -> dict[int, tuple[Splits, Splits]]:
        """For each fold, what is learned from, and the splits of the corpus that is scored."""
        shelf, found = self._shelf, corpora.named(corpus)
        if not train:
            return {n: (each, each) for n, each in shelf.folds(corpus, count, _SPLIT_SEED).items()}
        numbers = [found.fold or 0] if found else [0]
        if found and found.fold is None:
            numbers = list(range(min(count, found.corpus.folds)))
        folds = {}
        for number in numbers:
            parts = [
                shelf.for_training(each, number if _same_corpus(each, corpus) else 0)
                for each in train
            ]
            joined = Splits(
                *([d for part in split for d in part] for split in zip(*parts, strict=True))
            )
            folds[number] = joined, shelf.own(corpus, number)
        return folds

    def _checked(self, splits: Splits, given: Given, annotator: str | None) -> Data:
        """Runs on the same documents share one, with its hash and its parses."""
        key = (tuple(map(id, splits.train)), tuple(map(id, splits.dev)), given, annotator)
        if key not in self._data:
            self._data[key] = Data.checked(splits.train, splits.dev, given, annotator, _SPLIT_SEED)
        return self._data[key]


def _same_corpus(first: str, second: str) -> bool:
    one, other = corpora.named(first), corpora.named(second)
    return bool(one and other and one.corpus.name == other.corpus.name)


def _check(benchmark: _Benchmark) -> None:
    corpus, _, split, _, data, test = benchmark
    if not any(document.entities for document in test):
        raise CorefkitError(
            f"{corpus} has no annotated {split} documents.\nScore another split or corpus."
        )
    if (missing := missing_layers(test, data.given)).layers:
        raise CorefkitError(
            f"--given names {missing}, but the {split} documents of {corpus} have none.\n"
            "Leave that out of --given."
        )
    learned = set(map(token_hash, data.train if split == "dev" else (*data.train, *data.dev)))
    if leaked := [d.name for d in test if d.tokens and token_hash(d) in learned]:
        raise CorefkitError(
            f"{corpus}: the text of {counted(len(leaked), f'{split} document')} is also among "
            f"the training or dev documents: {some(leaked)}.\nRemove the copies."
        )


def _check_unseen(benchmark: _Benchmark, start: Start | None) -> None:
    seen = {tokens for _, tokens in start.card.training_data.documents} if start else ()
    if start and (leaked := [d.name for d in benchmark.test if d.tokens and token_hash(d) in seen]):
        raise CorefkitError(
            f"{start.folder} was trained or tuned on "
            f"{counted(len(leaked), f'{benchmark.split} document')} of {benchmark.corpus}: "
            f"{some(leaked)}.\nStart from a model that has not seen them."
        )


def _notes(benchmark: _Benchmark) -> list[str]:
    data, found = benchmark.data, corpora.named(benchmark.corpus)
    notes = []
    if benchmark.split == "dev":
        notes.append("Models are tuned on dev, so their scores on it are a little high.")
    for corpus in sources([*benchmark.test, *data.train]):
        if corpus.credit:
            notes.append(f"Credit for {corpus.name}: {corpus.credit}. Licence: {corpus.licence}.")
        if corpus.caveat and found and corpus.name == found.corpus.name:
            notes.append(corpus.caveat)
    return notes


def _command(benchmark: _Benchmark, training: Training, folds: int, reading: ReadOptions) -> str:
    preset, options = settings(training.options)
    pairs = [
        ("--corpus", benchmark.corpus),
        *(("--train", each) for each in benchmark.train),
        ("--split", benchmark.split if benchmark.split != "test" else None),
        ("--folds", str(folds) if folds > 1 else None),
        ("--from", reading.format),
        ("--language", reading.language),
        *(("--reader", f"{key}={value}") for key, value in reading.reader.items()),
        ("--given", ",".join(training.data.given.layers)),
        ("--annotator", training.data.annotator),
        ("--backend", training.backend.name),
        ("--init", training.start and str(training.start.folder)),
        ("--preset", preset),
        *(("--set", each) for each in options),
        ("--seeds", str(training.seed + 1) if training.seed else None),
    ]
    words = [word for flag, value in pairs if value for word in (flag, value)]
    return shlex.join(["corefkit", "bench", *words, *["--skip-invalid"] * reading.skip_invalid])
